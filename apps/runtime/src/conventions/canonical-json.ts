import { isJsonObject } from "@slipway/core";

/** JSON that is the same for equal values: its keys are sorted, as Go sorts those of a map. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, part) => {
    if (!isJsonObject(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}
