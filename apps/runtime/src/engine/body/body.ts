import { isJsonObject, type JsonObject, type JsonValue, messageOf } from "@slipway/core";
import { badRequest } from "../../conventions/api-errors.js";
import { MAX_DEPTH } from "../../conventions/limits.js";
import type { Body, Encoding } from "../write/write-request.js";
import { checkLimits } from "./check-limits.js";
import { strayFields } from "./stray-fields.js";

type ParsedBody<Value = JsonValue> = Readonly<{
  value: Value;
  /** A complaint for each key that the body repeats. Finding them costs a second pass. */
  duplicates(): string[];
  /** For JSON text: those complaints and the ones about these unknown fields, in its order. */
  inOrder?(unknownFields: string[]): string[];
}>;

const decoder = new TextDecoder();

export function textOf(body: Body): string {
  return typeof body === "string" ? body : decoder.decode(body);
}

/** Rejects with a `BadRequest`. */
export async function parseBody(body: Body, encoding: Encoding): Promise<ParsedBody> {
  const parsed = await parse(body, encoding).catch((error) => {
    throw badRequest(`error decoding ${encoding.toUpperCase()}: ${messageOf(error)}`);
  });
  checkLimits(parsed.value, 0, false);
  return parsed;
}

export async function parseObject(body: Body, encoding: Encoding): Promise<ParsedBody<JsonObject>> {
  const { value, duplicates, inOrder } = await parseBody(body, encoding);
  if (!isJsonObject(value)) throw badRequest("the body of the request must be an object");
  return { value, duplicates, inOrder: encoding === "json" ? inOrder : undefined };
}

async function parse(body: Body, encoding: Encoding): Promise<ParsedBody> {
  if (encoding === "protobuf") {
    const { decodeProtobuf } = await import("../../structs/protobuf.js");
    return { value: decodeProtobuf(Buffer.from(body)), duplicates: () => [] };
  }
  const text = textOf(body);
  try {
    const inOrder = (unknownFields: string[]) => strayFields(text, unknownFields);
    return { value: JSON.parse(text), duplicates: () => inOrder([]), inOrder };
  } catch (error) {
    // The parser's own message quotes the text, which may be a Secret's.
    const position = /at position \d+/.exec(messageOf(error)) ?? "";
    if (encoding === "json") throw new SyntaxError(`invalid JSON ${position}`.trim());
  }
  const { readYaml } = await import("../../manifests/yaml/read-yaml.js");
  // The parser's bound is a loose one, since `checkLimits` follows.
  const [{ value, notices } = { value: null, notices: [] }] = readYaml(text, 2 * MAX_DEPTH);
  const repeats = notices.filter(({ type }) => type === "duplicate-key");
  const complaints = repeats.map(
    ({ line, text }) => `line ${line}: key "${text}" already set in map`,
  );
  return { value, duplicates: () => complaints };
}
