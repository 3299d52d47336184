import type { StoredObject } from "../stored-object.js";
import type { State } from "./state.js";

const objects = new WeakMap<StoredObject, unknown>();

/** For the few objects that configure the server itself. The result is shared: never change it. */
export function parsed<T>(stored: StoredObject): T {
  if (!objects.has(stored)) objects.set(stored, JSON.parse(stored.json));
  return objects.get(stored) as T;
}

/** A value that is computed on first use, and again after a commit to any of the storages. */
export function derived<T extends object>(
  state: State,
  storages: readonly string[],
  compute: () => T,
): () => T {
  let value: T | undefined;
  state.onChange(({ storage }) => {
    if (storages.includes(storage)) value = undefined;
  });
  return () => {
    value ??= compute();
    return value;
  };
}
