import { type JsonObject, type JsonValue, setOwn } from "@slipway/core";
import { checkDepth } from "../depth.js";

/** A copy without the properties that are undefined, as `JSON.stringify` would send it. */
export function withoutUndefined(value: JsonValue, depth = 1): JsonValue {
  if (typeof value !== "object" || value === null) return value;
  checkDepth(depth);
  if (Array.isArray(value)) return value.map((item) => withoutUndefined(item, depth + 1));
  const copy: JsonObject = {};
  for (const [name, entry] of Object.entries(value)) {
    if (entry !== undefined) setOwn(copy, name, withoutUndefined(entry, depth + 1));
  }
  return copy;
}
