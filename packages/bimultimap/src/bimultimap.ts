import { checkKey, type Key } from "./key.js";
import { bagSize } from "./matching/bag.js";
import { itemsOf, link, type MatchChanges } from "./matching/group.js";
import { type LabelGroup, LabelTable } from "./matching/label-table.js";
import { type SelectorGroup, SelectorTable } from "./matching/selector-table.js";
import { Side } from "./matching/side.js";
import type { Labels, Selector } from "./selector/selector.js";

type Namespace<L, S> = Readonly<{ labels: LabelTable<L, S>; selectors: SelectorTable<S, L> }>;

/**
 * A two-way index between labelled items (pods) and selecting items (services, watches).
 * An item is any object with a `namespace` and a `name`; reads give back the one last put.
 */
export class BiMultimap<Labelled extends Key = Key, Selecting extends Key = Key> {
  readonly #namespaces = new Map<string, Namespace<Labelled, Selecting>>();
  readonly #spanning = new SelectorTable<Selecting, Labelled>();

  readonly #labelled = new Side<Labelled, Selecting, LabelGroup<Labelled, Selecting>>(
    (group, namespace) => {
      this.#namespaces.get(namespace)?.labels.remove(group);
      this.#dropIfEmpty(namespace);
    },
  );
  readonly #selecting = new Side<Selecting, Labelled, SelectorGroup<Selecting, Labelled>>(
    (group, namespace) => {
      group.table.remove(group);
      this.#dropIfEmpty(namespace);
    },
  );

  /** The number of labelled items. */
  get size(): number {
    return this.#labelled.size;
  }

  /** The number of selecting items. */
  get selectorCount(): number {
    return this.#selecting.size;
  }

  /** Inserts or replaces a labelled item, and says what that did to the selectors matching it. */
  put(item: Labelled, labels?: Labels | null): MatchChanges<Selecting> {
    checkKey(item);
    const namespace = this.#namespace(item.namespace);
    const group = namespace.labels.intern(labels ?? {});
    if (bagSize(group.members) === 0) {
      for (const table of [namespace.selectors, this.#spanning]) {
        if (table.isEmpty) continue;
        for (const match of table.matching(group)) link(group, match);
      }
    }
    return this.#labelled.put(item, group);
  }

  /**
   * Inserts or replaces a selecting item, and says what that did to its matches.
   * It selects in its own namespace, unless `allNamespaces` is set.
   */
  putSelector(
    item: Selecting,
    selector: Selector,
    { allNamespaces = false }: { allNamespaces?: boolean } = {},
  ): MatchChanges<Labelled> {
    checkKey(item);
    const table = allNamespaces ? this.#spanning : this.#namespace(item.namespace).selectors;
    const group = table.intern(selector);
    if (bagSize(group.members) === 0) {
      const matches = this.#matching(group.selector, allNamespaces ? undefined : item.namespace);
      for (const match of matches) link(group, match);
    }
    return this.#selecting.put(item, group);
  }

  /** Removes a labelled item, if it is there. Returns the selecting items that matched it. */
  delete(key: Key): Selecting[] {
    return this.#labelled.delete(key);
  }

  /** Removes a selecting item, if it is there. Returns the labelled items that it matched. */
  deleteSelector(key: Key): Labelled[] {
    return this.#selecting.delete(key);
  }

  /** Removes every other labelled item, in all namespaces. Returns the pairs that vanished. */
  keepOnly(keys: Iterable<Key>): [Labelled, Selecting][] {
    return this.#labelled.keepOnly(keys);
  }

  /** Removes every other selecting item, in all namespaces. Returns the pairs that vanished. */
  keepOnlySelectors(keys: Iterable<Key>): [Selecting, Labelled][] {
    return this.#selecting.keepOnly(keys);
  }

  has(key: Key): boolean {
    return this.#labelled.get(key) !== undefined;
  }

  hasSelector(key: Key): boolean {
    return this.#selecting.get(key) !== undefined;
  }

  get(key: Key): Labelled | undefined {
    return this.#labelled.get(key)?.item;
  }

  getSelector(key: Key): Selecting | undefined {
    return this.#selecting.get(key)?.item;
  }

  /** What a selecting key matches, or undefined if the key is unknown. Takes O(result). */
  select(key: Key): Labelled[] | undefined {
    return this.#selecting.matchesOf(key);
  }

  /** What selects a labelled key, or undefined if the key is unknown. Takes O(result). */
  reverseSelect(key: Key): Selecting[] | undefined {
    return this.#labelled.matchesOf(key);
  }

  /** What a selector matches now, in one namespace or else in all. Stores nothing. */
  query(selector: Selector, { namespace }: { namespace?: string } = {}): Labelled[] {
    return itemsOf(this.#matching(selector, namespace));
  }

  /** The labelled items. */
  [Symbol.iterator](): IterableIterator<Labelled> {
    return this.#labelled.items();
  }

  /** The selecting items. */
  selectors(): IterableIterator<Selecting> {
    return this.#selecting.items();
  }

  #matching(selector: Selector, namespace: string | undefined): LabelGroup<Labelled, Selecting>[] {
    if (namespace !== undefined) {
      return this.#namespaces.get(namespace)?.labels.matching(selector) ?? [];
    }
    return [...this.#namespaces.values()].flatMap(({ labels }) => labels.matching(selector));
  }

  #namespace(name: string): Namespace<Labelled, Selecting> {
    let namespace = this.#namespaces.get(name);
    if (!namespace) {
      namespace = { labels: new LabelTable(), selectors: new SelectorTable() };
      this.#namespaces.set(name, namespace);
    }
    return namespace;
  }

  #dropIfEmpty(name: string): void {
    const namespace = this.#namespaces.get(name);
    if (namespace?.labels.isEmpty && namespace.selectors.isEmpty) this.#namespaces.delete(name);
  }
}
