import type { JsonValue } from "@slipway/core";

/** Every scalar of a value, by its path, such as `.spec.ports[0].name`. */
export function leavesOf(
  value: JsonValue | undefined,
  path = "",
  leaves = new Map<string, JsonValue>(),
) {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) leavesOf(item, `${path}[${index}]`, leaves);
  } else if (typeof value === "object" && value !== null) {
    for (const [key, item] of Object.entries(value)) leavesOf(item, `${path}.${key}`, leaves);
  } else if (value !== undefined) leaves.set(path, value);
  return leaves;
}

export function differingKeys(
  a: ReadonlyMap<string, unknown>,
  b: ReadonlyMap<string, unknown>,
): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((key) => a.get(key) !== b.get(key));
}

export function differingPaths(a: JsonValue, b: JsonValue): string[] {
  return differingKeys(leavesOf(a), leavesOf(b));
}
