import type { ObjectHead, Resource, Stored } from "@slipway/client";

/** Any object that came from the cluster. */
export type Live = Stored<ObjectHead>;

/** `deployments.apps` or `pods`: the same for all versions of a kind. */
export function resourceName({ plural, group }: Resource): string {
  return group === "" ? plural : `${plural}.${group}`;
}

/** Two values with the same id are the same kind in the same version. */
export function resourceId({ group, version, plural }: Resource): string {
  return `${group}/${version}/${plural}`;
}

export function distinctBy<Item>(items: Iterable<Item>, idOf: (item: Item) => string): Item[] {
  const byId = new Map<string, Item>();
  for (const item of items) if (!byId.has(idOf(item))) byId.set(idOf(item), item);
  return [...byId.values()];
}

/** `namespace/name`, or `/name` for an object that has no namespace. */
export function objectKey({ metadata }: ObjectHead): string {
  return `${metadata.namespace ?? ""}/${metadata.name}`;
}

/** A deep copy of what is plain JSON already. Several times as fast as `copyOf`. */
export function cloneOf<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(cloneOf) as Value;
  const clone = { ...value };
  for (const key in clone) clone[key] = cloneOf(clone[key]);
  return clone;
}

/** A deep copy as the server would receive it: without undefined fields, and with dates as text. */
export function copyOf<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value));
}

/**
 * An apply that creates ignores its resourceVersion, and one that updates is conditional on it. So
 * with a version that no object has, it cannot take over an object that the cache has yet to see.
 */
export const ONLY_IF_ABSENT = String(Number.MAX_SAFE_INTEGER);
