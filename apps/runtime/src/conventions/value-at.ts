import { getOwn, isJsonObject, type JsonValue } from "@slipway/core";

/** The value at a path of map keys, or undefined if the path leaves the object. */
export function valueAt(value: JsonValue | undefined, ...path: string[]): JsonValue | undefined {
  let found = value;
  for (const key of path) found = isJsonObject(found) ? getOwn(found, key) : undefined;
  return found;
}
