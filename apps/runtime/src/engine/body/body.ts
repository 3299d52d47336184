import { isJsonObject, type JsonObject, type JsonValue, messageOf } from "@slipway/core";
import { badRequest } from "../../conventions/api-errors.js";
import { MAX_DEPTH, MAX_MANAGED_DEPTH } from "../../conventions/limits.js";
import type { Body, Encoding } from "../write/write-request.js";
import { strayFields } from "./stray-fields.js";

type ParsedBody<Value = JsonValue> = Readonly<{
  value: Value;
  /** A complaint for each key that the body repeats. Finding them costs a second pass. */
  duplicates(): string[];
  /** For JSON text: those complaints and the ones about these unknown fields, in its order. */
  inOrder?(unknownFields: string[]): string[];
}>;

export function textOf(body: Body): string {
  return typeof body === "string" ? body : new TextDecoder().decode(body);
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

/** A schema's bounds are doubles in Kubernetes too, and are often the limits of an int64. */
const SCHEMA_BOUNDS = new Set(["minimum", "maximum"]);

/** Where `metadata.managedFields[n]` lies. */
const ENTRY_DEPTH = 3;

export function checkLimits(
  value: JsonValue,
  depth: number,
  mayRound: boolean,
  maxDepth = MAX_DEPTH,
): void {
  if (typeof value === "number") {
    const size = Math.abs(value);
    const isRounded = size > Number.MAX_SAFE_INTEGER && size <= 2 ** 63;
    if ((isRounded && !mayRound) || size === Number.POSITIVE_INFINITY) {
      throw badRequest(
        `the number ${value} is beyond 2^53 and cannot be kept exactly: use a string`,
      );
    }
  }
  if (typeof value !== "object" || value === null) return;
  if (depth >= maxDepth) throw badRequest(`the object nests more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) {
    for (const item of value) checkLimits(item, depth + 1, false, maxDepth);
    return;
  }
  for (const key in value) {
    const item = value[key] as JsonValue;
    if (typeof item === "string") continue;
    const isOwnership = depth === ENTRY_DEPTH && key === "fieldsV1";
    checkLimits(
      item,
      depth + 1,
      SCHEMA_BOUNDS.has(key),
      isOwnership ? MAX_MANAGED_DEPTH : maxDepth,
    );
  }
}
