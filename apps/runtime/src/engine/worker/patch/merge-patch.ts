import { getOwn, isJsonObject, type JsonObject, type JsonValue, setOwn } from "@slipway/core";

/** RFC 7386. Neither input is changed. */
export function mergePatch(target: JsonValue | undefined, patch: JsonValue): JsonValue {
  if (!isJsonObject(patch)) return patch;
  const merged: JsonObject = isJsonObject(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else setOwn(merged, key, mergePatch(getOwn(merged, key), value));
  }
  return merged;
}
