import { isJsonObject, type JsonObject, type JsonValue, messageOf } from "@slipway/core";
import { badRequest } from "../../conventions/api-errors.js";
import { MAX_DEPTH } from "../../conventions/limits.js";
import type { Body, Encoding } from "./request.js";

export type ParsedBody<Value = JsonValue> = Readonly<{
  value: Value;
  /** A complaint for each key that the body repeats. Finding them costs a second pass. */
  duplicates(): string[];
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
  const { value, duplicates } = await parseBody(body, encoding);
  if (!isJsonObject(value)) throw badRequest("the body of the request must be an object");
  return { value, duplicates };
}

async function parse(body: Body, encoding: Encoding): Promise<ParsedBody> {
  if (encoding === "protobuf") {
    const { decodeProtobuf } = await import("../../kinds/protobuf.js");
    return { value: decodeProtobuf(Buffer.from(body)), duplicates: () => [] };
  }
  const text = textOf(body);
  try {
    return { value: JSON.parse(text), duplicates: () => duplicateFields(text) };
  } catch (error) {
    // The parser's own message quotes the text, which may be a Secret's.
    const position = /at position \d+/.exec(messageOf(error)) ?? "";
    if (encoding === "json") throw new SyntaxError(`invalid JSON ${position}`.trim());
  }
  const { readYaml } = await import("../../manifests/yaml/read-yaml.js");
  const [{ value, notices } = { value: null, notices: [] }] = readYaml(text);
  const repeats = notices.filter(({ type }) => type === "duplicate-key");
  const complaints = repeats.map(
    ({ line, text }) => `line ${line}: key "${text}" already set in map`,
  );
  return { value, duplicates: () => complaints };
}

/** A schema's bounds are doubles in Kubernetes too, and are often the limits of an int64. */
const SCHEMA_BOUNDS = new Set(["minimum", "maximum"]);

export function checkLimits(value: JsonValue, depth: number, mayRound: boolean): void {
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
  if (depth >= MAX_DEPTH) throw badRequest(`the object nests more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) {
    for (const item of value) checkLimits(item, depth + 1, false);
    return;
  }
  for (const key in value) {
    const item = value[key] as JsonValue;
    if (typeof item !== "string") checkLimits(item, depth + 1, SCHEMA_BOUNDS.has(key));
  }
}

const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{},]/g;
const MAX_COMPLAINTS = 100;

/** `JSON.parse` keeps the last of two equal keys in silence. The text must be valid JSON. */
function duplicateFields(text: string): string[] {
  const found = new Set<string>();
  const open: { keys: Set<string> | undefined; at: string | number }[] = [];
  for (const [token, string = "", colon] of text.matchAll(TOKEN)) {
    const top = open.at(-1);
    if (token === "{") open.push({ keys: new Set(), at: "" });
    else if (token === "[") open.push({ keys: undefined, at: 0 });
    else if (token === "}" || token === "]") open.pop();
    else if (token === "," && typeof top?.at === "number") top.at++;
    else if (colon && top?.keys) {
      const key: string = string.includes("\\") ? JSON.parse(string) : string.slice(1, -1);
      top.at = key;
      if (top.keys.has(key) && found.size < MAX_COMPLAINTS) {
        const steps = open.map(({ at }) => (typeof at === "number" ? `[${at}]` : `.${at}`));
        found.add(`duplicate field ${JSON.stringify(steps.join("").replace(/^\./, ""))}`);
      }
      top.keys.add(key);
    }
  }
  return [...found];
}
