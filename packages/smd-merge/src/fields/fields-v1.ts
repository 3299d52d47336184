import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { checkDepth, MAX_DEPTH } from "../depth.js";
import { MergeError } from "../errors.js";
import { hasEntries } from "../typed/containers.js";
import { encodeJson, encodeKey } from "./go-json.js";
import { memoized } from "./memo.js";
import { NO_NODES, type Node, type Nodes, newNode, sortAndJoin, unite } from "./nodes.js";
import { checkElement, type PathElement, sortedFields } from "./path.js";

// FieldsV1 is a tree of JSON objects with one key for each path element. A member is an empty
// object or, if it has children too, one with the key ".".

export function formatFieldsV1Key(element: PathElement): string {
  checkElement(element);
  return formatKey(element);
}

// The same few keys come in every object. Made afresh, each would have to be parsed or joined, and
// then looked up in the engine's table of property names, which costs more than the merge does.
const keyOfField = memoized((name) => `f:${name}`);
const elementOfKey = memoized(parseFieldsV1Key);

function formatKey(element: PathElement): string {
  if (typeof element === "string") return keyOfField(element);
  if (typeof element === "number") return `i:${element}`;
  return "key" in element ? `k:${encodeKey(element.key)}` : `v:${encodeJson(element.value)}`;
}

/** Gives undefined for a prefix other than `f:`, `k:`, `v:` and `i:`, which readers must skip. */
export function parseFieldsV1Key(key: string): PathElement | undefined {
  if (typeof key !== "string" || key[1] !== ":") throw invalidKey(key, 'a prefix such as "f:"');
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
    const element = key === "." ? undefined : elementOfKey(key);
    if (element === undefined) continue;
    const below = fields[key] as JsonObject;
    const children = decodeFieldsV1(below, depth + 1);
    nodes ??= [];
    nodes.push(newNode(element, children.length === 0 || "." in below, children));
  }
  return nodes === undefined ? NO_NODES : sortAndJoin(nodes, unite);
}

export function encodeFieldsV1(nodes: Nodes, isMember = false): JsonObject {
  const fields: JsonObject = {};
  if (isMember && nodes.length > 0) fields["."] = {};
  for (const { element, member, children } of nodes) {
    fields[formatKey(element)] = encodeFieldsV1(children, member);
  }
  return fields;
}

/**
 * The same as `encodeFieldsV1`, but every part of `stored` that comes out equal, order included, is
 * returned itself. A write changes few fields, and to compare objects is cheaper than to build them.
 */
export function reencodeFieldsV1(
  nodes: Nodes,
  stored: JsonValue | undefined,
  isMember = false,
): JsonObject {
  if (typeof stored !== "object" || stored === null || Array.isArray(stored))
    return encodeFieldsV1(nodes, isMember);
  if (nodes.length === 0) return hasEntries(stored) ? {} : stored;
  const storedKeys = Object.keys(stored);
  let matched = 0;
  // Undefined for as long as all agrees with what is stored.
  let fields: JsonObject | undefined;
  for (let at = isMember ? -1 : 0; at < nodes.length; at++) {
    const node = at < 0 ? undefined : nodes[at];
    const key = node ? formatKey(node.element) : ".";
    const isInPlace = fields === undefined && storedKeys[matched] === key;
    const before = stored[isInPlace ? (storedKeys[matched] as string) : key];
    const after = reencodeFieldsV1(node?.children ?? NO_NODES, before, node?.member);
    if (isInPlace && after === before) {
      matched++;
    } else {
      fields ??= picked(stored, storedKeys.slice(0, matched));
      fields[key] = after;
    }
  }
  return (
    fields ??
    (matched === storedKeys.length ? stored : picked(stored, storedKeys.slice(0, matched)))
  );
}

function picked(object: JsonObject, keys: readonly string[]): JsonObject {
  const result: JsonObject = {};
  for (const key of keys) result[key] = object[key] as JsonValue;
  return result;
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
  return JSON.stringify(formatKey(element));
}
