import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { checkDepth, MAX_DEPTH } from "../depth.js";
import { MergeError } from "../errors.js";
import { encodeJson, encodeKey } from "./go-json.js";
import { NO_NODES, type Node, type Nodes, newNode, sortAndJoin, unite } from "./nodes.js";
import { type PathElement, sortedFields } from "./path.js";

// FieldsV1 is a tree of JSON objects with one key for each path element. A member is an empty
// object or, if it has children too, one with the key ".".

export function formatFieldsV1Key(element: PathElement): string {
  if (typeof element === "string") return `f:${element}`;
  if (typeof element === "number") return `i:${element}`;
  return "key" in element ? `k:${encodeKey(element.key)}` : `v:${encodeJson(element.value)}`;
}

/** Gives undefined for a prefix other than `f:`, `k:`, `v:` and `i:`, which readers must skip. */
export function parseFieldsV1Key(key: string): PathElement | undefined {
  if (key[1] !== ":") throw invalidKey(key, 'a prefix such as "f:"');
  const text = key.slice(2);
  switch (key[0]) {
    case "f":
      return text;
    case "k": {
      const fields = parseJson(key, text);
      if (!isJsonObject(fields)) throw invalidKey(key, "a JSON object");
      return { key: sortedFields(fields) };
    }
    case "v":
      return { value: parseJson(key, text) };
    case "i":
      if (!/^[+-]?\d+$/.test(text)) throw invalidKey(key, "an integer");
      return Number(text);
    default:
      return undefined;
  }
}

function parseJson(key: string, text: string): JsonValue {
  let value: JsonValue;
  try {
    value = JSON.parse(text);
  } catch {
    throw invalidKey(key, "JSON");
  }
  if (text.length > MAX_DEPTH) checkNesting(value, 1);
  return value;
}

function checkNesting(value: JsonValue, depth: number): void {
  if (typeof value !== "object" || value === null) return;
  checkDepth(depth);
  for (const child of Object.values(value)) checkNesting(child, depth + 1);
}

function invalidKey(key: string, expected: string): MergeError {
  const message = `Expected ${expected} in the FieldsV1 key ${JSON.stringify(key)}.`;
  return new MergeError("INVALID_FIELDS", message);
}

export function decodeFieldsV1(fields: JsonValue, depth = 0): Nodes {
  if (fields === null) return NO_NODES;
  if (!isJsonObject(fields)) {
    throw new MergeError("INVALID_FIELDS", "Expected FieldsV1 to hold nothing but JSON objects.");
  }
  checkDepth(depth);
  let nodes: Node[] | undefined;
  for (const key in fields) {
    const element = key === "." ? undefined : parseFieldsV1Key(key);
    if (element === undefined) continue;
    const below = fields[key] as JsonObject;
    const children = decodeFieldsV1(below, depth + 1);
    nodes ??= [];
    nodes.push(newNode(element, children.length === 0 || "." in below, children));
  }
  return nodes === undefined ? NO_NODES : sortAndJoin(nodes, unite);
}

export function encodeFieldsV1(nodes: Nodes, fields: JsonObject = {}): JsonObject {
  for (const { element, member, children } of nodes) {
    const below = member && children.length > 0 ? { ".": {} } : {};
    fields[formatFieldsV1Key(element)] = encodeFieldsV1(children, below as JsonObject);
  }
  return fields;
}

/** The JSON text of `encodeFieldsV1`, without the cost of building its many small objects. */
export function stringifyFieldsV1(nodes: Nodes, isMember = false): string {
  if (nodes.length === 0) return "{}";
  let text = isMember ? '{".":{},' : "{";
  let separator = "";
  for (const { element, member, children } of nodes) {
    const isPlain = typeof element === "string" && PLAIN_NAME.test(element);
    text += isPlain ? `${separator}"f:${element}":` : `${separator}${quotedKey(element)}:`;
    text += stringifyFieldsV1(children, member);
    separator = ",";
  }
  return `${text}}`;
}

/** A name that JSON writes as it is. */
const PLAIN_NAME = /^[\w./-]*$/;

function quotedKey(element: PathElement): string {
  return JSON.stringify(formatFieldsV1Key(element));
}
