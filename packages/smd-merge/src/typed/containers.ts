import { getOwn, type JsonObject, type JsonValue } from "@slipway/core";
import { encodeKey } from "../fields/go-json.js";
import type { KeyField, PathElement } from "../fields/path.js";
import type { ListKey, ListShape } from "../schema/type.js";

const NO_ENTRIES: JsonObject = {};
const NO_ITEMS: JsonValue[] = [];

/** Quicker than `isJsonObject`, and the same for a value that has been validated. */
export function isMap(value: JsonValue | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Where a walk expects a map, anything else counts as an empty one. */
export function asMap(value: JsonValue): JsonObject {
  return isMap(value) ? value : NO_ENTRIES;
}

export function asList(value: JsonValue): JsonValue[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

export function hasEntries(map: JsonObject): boolean {
  for (const _ in map) return true;
  return false;
}

/** Equal for two items of an associative list exactly when their path elements are equal. */
export type ItemId = string | number | boolean;

/** Undefined if the item cannot be in such a list: it has no key, or is no scalar in a set. */
export function itemId(list: ListShape, item: JsonValue): ItemId | undefined {
  const { keys } = list;
  if (keys.length === 0) return typeof item === "object" ? undefined : item;
  if (!isMap(item)) return undefined;
  if (keys.length === 1) {
    // A lone scalar is its own id, unless it could be mistaken for an encoded key.
    const value = keyValue(item, keys[0] as ListKey);
    if (typeof value === "string" ? value[0] !== "{" : typeof value === "number") {
      return value as ItemId;
    }
  }
  const key = keyFields(keys, item);
  return key.length > 0 ? encodeKey(key) : undefined;
}

/** Stands for items that lost their key on the way through pruning. It matches no real item. */
const KEYLESS: PathElement = -1;

export function itemElement(list: ListShape, item: JsonValue): PathElement {
  if (list.keys.length === 0) return typeof item === "object" ? KEYLESS : { value: item };
  if (!isMap(item)) return KEYLESS;
  const key = keyFields(list.keys, item);
  return key.length > 0 ? { key } : KEYLESS;
}

function keyFields(keys: readonly ListKey[], item: JsonObject): KeyField[] {
  if (keys.length === 1) {
    // Nearly every list has one key, and a first `push` would reserve room for seventeen.
    const key = keys[0] as ListKey;
    const value = keyValue(item, key);
    return value === undefined ? [] : [{ name: key.name, value }];
  }
  const fields: KeyField[] = [];
  for (const key of keys) {
    const value = keyValue(item, key);
    if (value !== undefined) fields.push({ name: key.name, value });
  }
  return fields;
}

function keyValue(item: JsonObject, { name, fallback }: ListKey): JsonValue | undefined {
  const value = getOwn(item, name);
  return value === undefined ? fallback : value;
}
