import type { StoredObject } from "../stored-object.js";

function count(counts: Map<string, number>, key: string, step: number): void {
  const total = (counts.get(key) ?? 0) + step;
  if (total === 0) counts.delete(key);
  else counts.set(key, total);
}

/** What is left in a terminating namespace. It follows each change, so that none costs a scan. */
export class NamespaceContents {
  /** How many objects there are, by storage. */
  readonly resources = new Map<string, number>();
  /** How many objects each finalizer holds. */
  readonly finalizers = new Map<string, number>();
  /** By storage and name: those whose deletion has not begun. */
  readonly #standing = new Map<string, Map<string, StoredObject>>();

  add(storage: string, object: StoredObject): void {
    this.#count(storage, object, 1);
    if (object.isDeleting) return;
    const objects = this.#standing.get(storage) ?? new Map();
    this.#standing.set(storage, objects.set(object.name, object));
  }

  remove(storage: string, object: StoredObject): void {
    this.#count(storage, object, -1);
    this.#standing.get(storage)?.delete(object.name);
  }

  standing(storage: string): StoredObject[] {
    return [...(this.#standing.get(storage)?.values() ?? [])];
  }

  #count(storage: string, { finalizers = [] }: StoredObject, step: number): void {
    count(this.resources, storage, step);
    for (const finalizer of finalizers) count(this.finalizers, finalizer, step);
  }
}
