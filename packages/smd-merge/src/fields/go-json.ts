import type { JsonValue } from "@slipway/core";
import { checkDepth } from "../depth.js";
import { type KeyField, sortedFields } from "./path.js";

// JSON as Go writes it, which FieldsV1 keys must match to the byte: names sorted, exponents of
// two digits, and whatever is special in HTML escaped.

const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  '"': '\\"',
  "\\": "\\\\",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
};
const SPECIAL_IN_NAME = /["\\]|[^ -\uffff]/g;
const SPECIAL_IN_VALUE = /["\\<>&\u2028\u2029]|[^ -\uffff]/g;

function escapeCharacter(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function quote(text: string, special: RegExp): string {
  // Looking first is quicker than a replacement that finds nothing, which is the usual case.
  return `"${text.search(special) < 0 ? text : text.replace(special, escapeCharacter)}"`;
}

export function padExponent(number: string): string {
  return number.replace(/(?<=e[+-])\d$/, "0$&");
}

export function encodeJson(value: JsonValue, depth = 1): string {
  if (typeof value === "string") return quote(value, SPECIAL_IN_VALUE);
  if (typeof value === "number" && !Number.isInteger(value)) return padExponent(String(value));
  if (typeof value !== "object" || value === null) return String(value);
  checkDepth(depth);
  if (Array.isArray(value)) return `[${value.map((item) => encodeJson(item, depth + 1)).join()}]`;
  const members = sortedFields(value).map(
    (field) => `${encodeJson(field.name)}:${encodeJson(field.value, depth + 1)}`,
  );
  return `{${members.join()}}`;
}

/** Unlike the names inside values, those of key fields keep their `<`, `>` and `&`. */
export function encodeKey(key: readonly KeyField[]): string {
  let members = "";
  for (const { name, value } of key) {
    if (members !== "") members += ",";
    members += `${quote(name, SPECIAL_IN_NAME)}:${encodeJson(value)}`;
  }
  return `{${members}}`;
}
