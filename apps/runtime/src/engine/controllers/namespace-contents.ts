import { Tally } from "../../conventions/tally.js";
import type { StoredObject } from "../stored-object.js";

/** What is left in a terminating namespace. It follows each change, so that none costs a scan. */
export class NamespaceContents {
  /** How many objects there are, by storage. */
  readonly resources = new Tally<string>();
  /** How many objects each finalizer holds. */
  readonly finalizers = new Tally<string>();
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
    this.resources.add(storage, step);
    for (const finalizer of finalizers) this.finalizers.add(finalizer, step);
  }
}
