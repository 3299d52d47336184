import type { JsonValue } from "@slipway/core";
import { padExponent } from "./go-json.js";
import { checkPath, type Path, type PathElement, sortedFields } from "./path.js";

/** A path as Kubernetes prints it: `.spec.containers[name="web"].image`. */
export function formatPath(path: Path): string {
  checkPath(path);
  return path.map(formatElement).join("");
}

export function formatElement(element: PathElement): string {
  if (typeof element === "string") return `.${element}`;
  if (typeof element === "number") return `[${element}]`;
  if ("value" in element) return `[=${formatValue(element.value)}]`;
  return `[${element.key.map(({ name, value }) => `${name}=${formatValue(value)}`).join()}]`;
}

function formatValue(value: JsonValue): string {
  if (typeof value === "string") return goQuote(value);
  if (typeof value === "number") return formatNumber(value);
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(formatValue).join()}]`;
  const fields = sortedFields(value).map((field) => `${field.name}=${formatValue(field.value)}`);
  return fields.join("");
}

/** Go's `%v`, taking a whole number for an integer. */
function formatNumber(number: number): string {
  const size = Math.abs(number);
  const isPlain = Number.isSafeInteger(number) || (size >= 1e-4 && size < 1e6);
  return isPlain ? String(number) : padExponent(number.toExponential());
}

const NAMED_ESCAPES: Readonly<Record<string, string>> = {
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
  '"': '"',
  "\\": "\\",
};

/** Go's `%q`: quoted, with everything unprintable escaped. */
export function goQuote(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    return `\\${NAMED_ESCAPES[character] ?? numericEscape(character.codePointAt(0) ?? 0)}`;
  });
  return `"${escaped}"`;
}

function numericEscape(codePoint: number): string {
  const digits = codePoint.toString(16);
  if (codePoint < 0x80) return `x${digits.padStart(2, "0")}`;
  return codePoint < 0x10000 ? `u${digits.padStart(4, "0")}` : `U${digits.padStart(8, "0")}`;
}
