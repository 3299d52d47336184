import { describeType, isJsonObject, type JsonValue } from "@slipway/core";
import type { Problem } from "../errors.js";
import { formatElement, goQuote } from "../fields/format.js";
import { type PathElement, sortedFields } from "../fields/path.js";
import { type ListShape, type Type, UNDECLARED } from "../schema/type.js";

// Clients match on the messages of a Kubernetes server, so these keep its wording, Go syntax and all.

function problem(reason: Problem["reason"], message: string): Problem {
  return { path: "", elements: [], reason, message };
}

/** The same problem, as seen from one level up. */
export function below(element: PathElement, step: string | number, inner: Problem): Problem {
  const path = formatElement(element) + inner.path;
  return { ...inner, path, elements: [step, ...inner.elements] };
}

export function mismatch(value: unknown, type: Type): Problem {
  if (type.fault !== undefined) {
    return problem(type === UNDECLARED ? "undeclared" : "schema", type.fault);
  }
  const expected = type.map ? "map" : (type.scalar ?? "list");
  const advice = type.scalar && describeType(value) === "a Date" ? DATE_ADVICE : "";
  return { ...problem("type", `expected ${describeMismatch(expected, value)}${advice}`), expected };
}

const DATE_ADVICE = ". Give a time as RFC 3339 text, as JSON.parse(JSON.stringify(object)) does";

function isJson(value: unknown): boolean {
  if (typeof value === "object")
    return value === null || Array.isArray(value) || isJsonObject(value);
  return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

function describeMismatch(expected: string, value: unknown): string {
  if (!isJson(value)) {
    const got =
      typeof value === "object" || typeof value === "number" ? describeType(value) : typeof value;
    return `a JSON value, got ${got}`;
  }
  const json = value as JsonValue;
  if (expected === "numeric") return `numeric (int or float), got ${goType(json)}`;
  if (expected === "string") return `string, got &value.valueUnstructured{Value:${goValue(json)}}`;
  return `${expected === "untyped" ? "any scalar" : expected}, got &{${goValue(json)}}`;
}

function goType(value: JsonValue): string {
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "bool";
  return Array.isArray(value) ? "[]interface {}" : "map[string]interface {}";
}

/** The value has not been checked for depth, so only its top levels are shown. */
function goValue(value: JsonValue, levels = 4): string {
  if (value === null) return "<nil>";
  if (typeof value !== "object") return String(value);
  if (levels === 0) return "...";
  const show = (child: JsonValue): string => goValue(child, levels - 1);
  if (Array.isArray(value)) return `[${value.map(show).join(" ")}]`;
  const entries = sortedFields(value).map((field) => `${field.name}:${show(field.value)}`);
  return `map[${entries.join(" ")}]`;
}

export function duplicateItem(element: PathElement, index: number): Problem {
  const message = `duplicate entries for key ${formatElement(element)}`;
  return { ...problem("duplicate", message), elements: [index] };
}

export function keylessItem(list: ListShape, item: JsonValue, index: number): Problem {
  const why = list.keys.length > 0 ? whyNoKey(list, item) : whyNotInSet(item);
  return { ...problem("key", `element ${index}: ${why}`), elements: [index] };
}

function whyNoKey(list: ListShape, item: JsonValue): string {
  const subject = "associative list with keys";
  if (item === null) return `${subject} may not have a null element`;
  if (!isJsonObject(item)) return `${subject} may not have non-map elements`;
  const names = list.keys.map(({ name }) => goQuote(name)).join(" ");
  return `${subject} has an element that omits all key fields [${names}] (and doesn't have default values for any key fields)`;
}

function whyNotInSet(item: JsonValue): string {
  if (Array.isArray(item)) return "not supported: associative list with lists as elements";
  const what = item === null ? "an explicit null" : "a map type";
  return `associative list without keys has an element that's ${what}`;
}
