import { getOwn, isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import type { OpenApiSchema } from "./openapi.js";

/** The value as the server stores it: without nulls that the schema does not allow, and with defaults. */
export function withDefaults(value: JsonValue, schema: OpenApiSchema | undefined): JsonValue {
  return filled(value, schema, {});
}

/** As `withDefaults`, and a required field that is missing is empty or zero, as it would be in Go. */
export function completed(value: JsonValue, schema: OpenApiSchema): JsonValue {
  return filled(value, schema, {
    object: {},
    array: [],
    string: "",
    integer: 0,
    number: 0,
    boolean: false,
  });
}

function filled(value: JsonValue, schema: OpenApiSchema | undefined, zeros: JsonObject): JsonValue {
  if (!schema) return value;
  if (Array.isArray(value)) return value.map((item) => filled(item, schema.items, zeros));
  if (!isJsonObject(value)) return value;
  const { properties = {}, additionalProperties } = schema;
  const names = new Set([...Object.keys(value), ...Object.keys(properties)]);
  const entries = [...names].flatMap((name) => {
    const field = getOwn(properties, name) ?? additionalProperties;
    const given = getOwn(value, name);
    const isAbsent = given === undefined || (given === null && field && !field.nullable);
    const zero = schema.required?.includes(name) ? zeros[field?.type ?? ""] : undefined;
    const stored = isAbsent ? (field?.default ?? zero) : given;
    return stored === undefined ? [] : [[name, filled(stored, field, zeros)]];
  });
  return Object.fromEntries(entries);
}
