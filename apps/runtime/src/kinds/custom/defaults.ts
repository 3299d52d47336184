import { getOwn, isJsonObject, type JsonValue, setOwn } from "@slipway/core";
import { cloneJson } from "../structs/decode.js";
import { anywhere, itemsOf, memberOf, type Schema } from "./schema.js";

const hasDefaults = anywhere((schema) => schema.default !== undefined);

/** In place. A default fills an absent field, or a null that the schema does not allow. */
export function applySchemaDefaults(value: JsonValue, schema: Schema | undefined): void {
  if (typeof value !== "object" || value === null || !schema || !hasDefaults(schema)) return;
  if (!isJsonObject(value)) {
    for (const [index, item] of value.entries()) value[index] = defaulted(item, itemsOf(schema));
    return;
  }
  for (const [key, member] of Object.entries(value)) {
    setOwn(value, key, defaulted(member, memberOf(schema, key)));
  }
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    if (property.default === undefined || getOwn(value, key) !== undefined) continue;
    setOwn(value, key, defaulted(cloneJson(property.default), property));
  }
}

function defaulted(value: JsonValue, schema: Schema | undefined): JsonValue {
  const result = value === null && !schema?.nullable ? cloneJson(schema?.default ?? null) : value;
  applySchemaDefaults(result, schema);
  return result;
}
