import { BiMultimap, matchesSelector, type Selector } from "@slipway/bimultimap";
import { keyOf, type ObjectName } from "@slipway/client";
import SortedBTree from "sorted-btree";
import type { StoredObject } from "../stored-object.js";

const BTree = SortedBTree.default;

/** One committed write. It has a `previous`, a `current`, or both. */
export type Change = Readonly<{
  storage: string;
  key: string;
  revision: number;
  previous: StoredObject | undefined;
  current: StoredObject | undefined;
}>;

/** Hears of the changes to objects whose labels its selector matches, before or after. */
export interface Subscriber extends ObjectName {
  notify(change: Change, matchedBefore: boolean, matchesNow: boolean): void;
  /** The resource is no longer served as it was. */
  end(): void;
}

/** `namespace` is "" for all of them. */
export type Scope = Readonly<{ namespace: string; labels: Selector }>;

export function isInScope(object: StoredObject | undefined, { namespace, labels }: Scope): boolean {
  if (!object || (namespace !== "" && object.namespace !== namespace)) return false;
  return matchesSelector(labels, object.labels);
}

function compareKeys(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/** The committed objects of one storage, in the order of their keys, as etcd would list them. */
export class Collection {
  readonly #objects = new BTree<string, StoredObject>(undefined, compareKeys);
  readonly #labels = new BiMultimap<StoredObject, Subscriber>();

  get size(): number {
    return this.#objects.size;
  }

  get(key: string): StoredObject | undefined {
    return this.#objects.get(key);
  }

  all(): StoredObject[] {
    return this.#objects.valuesArray();
  }

  inNamespace(namespace: string): StoredObject[] {
    // "0" is the character after "/".
    return this.#objects.getRange(`${namespace}/`, `${namespace}0`).map(([, object]) => object);
  }

  /** For loading, when nobody is listening yet. */
  restore(key: string, object: StoredObject): void {
    this.#objects.set(key, object);
    this.#labels.put(object, object.labels);
  }

  publish(change: Change): void {
    const { key, previous, current } = change;
    if (current) {
      this.#objects.set(key, current);
      const { added, kept, removed } = this.#labels.put(current, current.labels);
      for (const subscriber of added) subscriber.notify(change, false, true);
      for (const subscriber of kept) subscriber.notify(change, true, true);
      for (const subscriber of removed) subscriber.notify(change, true, false);
    } else if (previous) {
      this.#objects.delete(key);
      for (const subscriber of this.#labels.delete(previous))
        subscriber.notify(change, true, false);
    }
  }

  /** Returns a function that ends the subscription. */
  subscribe(subscriber: Subscriber, labels: Selector): () => void {
    this.#labels.putSelector(subscriber, labels, { allNamespaces: subscriber.namespace === "" });
    return () => void this.#labels.deleteSelector(subscriber);
  }

  endSubscriptions(): void {
    for (const subscriber of [...this.#labels.selectors()]) subscriber.end();
  }

  /**
   * The objects in scope whose keys come after `after`, in order, as they were before the changes
   * in `undo` (oldest first). Read it at once: it is not a snapshot.
   */
  *select(scope: Scope, after = "", undo: readonly Change[] = []): Generator<StoredObject> {
    const { namespace, labels } = scope;
    if (labels.requirements.length > 0 && after === "" && undo.length === 0) {
      const matches = this.#labels.query(labels, { namespace: namespace || undefined });
      const keyed = matches.map((object) => ({ key: keyOf(object), object }));
      for (const { object } of keyed.sort((a, b) => compareKeys(a.key, b.key))) yield object;
      return;
    }
    const prefix = namespace === "" ? "" : `${namespace}/`;
    for (const [key, object] of this.#before(undo).entries(after > prefix ? after : prefix)) {
      if (!key.startsWith(prefix)) return;
      if (key !== after && isInScope(object, scope)) yield object;
    }
  }

  #before(undo: readonly Change[]): InstanceType<typeof BTree<string, StoredObject>> {
    if (undo.length === 0) return this.#objects;
    // A clone shares every node until one side writes to it.
    const objects = this.#objects.clone();
    for (const { key, previous } of undo.toReversed()) {
      if (previous) objects.set(key, previous);
      else objects.delete(key);
    }
    return objects;
  }
}
