import { getOwn, isJsonObject, type JsonValue, setOwn } from "@slipway/core";
import { MAX_BODY_BYTES } from "../../conventions/limits.js";
import { anywhere, itemsOf, memberOf, type Schema } from "../../validation/schema.js";

/** How much JSON text defaults may still add. One default can fill each item of a long list. */
type Room = { bytes: number };

const hasDefaults = anywhere((schema) => schema.default !== undefined);
const defaultedProperties = new WeakMap<Schema, [string, Schema][]>();

/**
 * In place. A default fills an absent field, or a null that the schema does not allow.
 * Stops and returns false once the defaults alone are larger than an object may be.
 */
export function applySchemaDefaults(value: JsonValue, schema: Schema | undefined): boolean {
  const room = { bytes: MAX_BODY_BYTES };
  fill(value, schema, room);
  return room.bytes >= 0;
}

function fill(value: JsonValue, schema: Schema | undefined, room: Room): void {
  if (typeof value !== "object" || value === null || !schema || !hasDefaults(schema)) return;
  if (!isJsonObject(value)) {
    for (const [index, item] of value.entries())
      value[index] = defaulted(item, itemsOf(schema), room);
    return;
  }
  for (const [key, member] of Object.entries(value)) {
    setOwn(value, key, defaulted(member, memberOf(schema, key), room));
  }
  for (const [key, property] of propertiesWithDefaults(schema)) {
    if (room.bytes < 0) return;
    if (getOwn(value, key) !== undefined) continue;
    room.bytes -= key.length;
    setOwn(value, key, defaulted(defaultOf(property, room), property, room));
  }
}

function defaulted(value: JsonValue, schema: Schema | undefined, room: Room): JsonValue {
  if (room.bytes < 0) return value;
  const result = value === null && schema && !schema.nullable ? defaultOf(schema, room) : value;
  fill(result, schema, room);
  return result;
}

function defaultOf(schema: Schema, room: Room): JsonValue {
  const text = JSON.stringify(schema.default ?? null);
  room.bytes -= text.length;
  return JSON.parse(text);
}

function propertiesWithDefaults(schema: Schema): [string, Schema][] {
  let found = defaultedProperties.get(schema);
  if (!found) {
    found = Object.entries(schema.properties ?? {}).filter(([, it]) => it.default !== undefined);
    defaultedProperties.set(schema, found);
  }
  return found;
}
