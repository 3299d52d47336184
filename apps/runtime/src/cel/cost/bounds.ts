// How large Kubernetes takes a value to be at worst, judged by its schema.
import { MAX_BODY_BYTES } from "../../conventions/limits.js";
import { itemsOf, propertyOf, type Schema, valuesOf } from "../../validation/schema.js";

/** What its schema does not bound may fill a request, but for its brackets or quotes. */
const MOST_BYTES = MAX_BODY_BYTES - 2;
const BYTES_PER_CHARACTER = 4;
/** Of a time's JSON, by its format. */
const TIME_BYTES = new Map([
  ["duration", { least: 3, most: 32 }],
  ["date", { least: 12, most: 12 }],
  ["date-time", { least: 21, most: 32 }],
]);

/** How many such values fit into a request, with `overhead` bytes beside each. */
export function mostInRequest(schema: Schema | undefined, overhead = 1): number {
  return Math.floor(MOST_BYTES / (fewestBytes(schema) + overhead));
}

/** In items or bytes. Objects, numbers and booleans count as nothing. */
export function maxSize(schema: Schema): number {
  if (schema.type === "array") return schema.maxItems ?? mostInRequest(itemsOf(schema));
  if (valuesOf(schema)) return schema.maxProperties ?? mostInRequest(valuesOf(schema), 6);
  if (schema.type !== "string" && !schema["x-kubernetes-int-or-string"]) return 0;

  const { format = "", maxLength } = schema;
  const time = TIME_BYTES.get(format);
  if (time) return time.most;
  if (maxLength !== undefined) return maxLength * (format === "byte" ? 1 : BYTES_PER_CHARACTER);
  if (!schema.enum || schema.type !== "string" || format === "byte") return MOST_BYTES;
  return schema.enum.reduce<number>(
    (most, it) => Math.max(most, Buffer.byteLength(`${it ?? ""}`)),
    0,
  );
}

/** Of the value's JSON. */
function fewestBytes(schema: Schema | undefined): number {
  if (schema?.type === "boolean") return "true".length;
  if (schema?.type === "integer" || schema?.type === "number") return 1;
  if (schema?.["x-kubernetes-int-or-string"]) return 1;
  if (schema?.type === "string") return TIME_BYTES.get(schema.format ?? "")?.least ?? 2;
  const fields = (schema?.required ?? []).map((name) => {
    const property = propertyOf(schema, name);
    const isNeeded = property && property.default === undefined;
    return isNeeded ? `"${name}":,`.length + fewestBytes(property) : 0;
  });
  return fields.reduce((sum, bytes) => sum + bytes, 2);
}
