import { checkOptions } from "@slipway/core";
import { type Key, keyOf, type Named, ownLabels } from "./key.js";
import { bagSize } from "./matching/bag.js";
import { itemsOf, link, type MatchChanges } from "./matching/group.js";
import { type LabelGroup, LabelTable } from "./matching/label-table.js";
import { type SelectorGroup, SelectorTable } from "./matching/selector-table.js";
import { Side } from "./matching/side.js";
import { checkLabels, checkSelector } from "./selector/checks.js";
import type { Labels, Selector } from "./selector/selector.js";

type Namespace<L, S> = Readonly<{ labels: LabelTable<L, S>; selectors: SelectorTable<S, L> }>;

/**
 * A two-way index between labelled items (pods) and selecting items (services, watches).
 * An item has a `namespace` and a `name`, or is a Kubernetes object. Reads give back the one last put.
 */
export class BiMultimap<Labelled extends Named = Key, Selecting extends Named = Key> {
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

  /**
   * Inserts or replaces a labelled item, and says what that did to the selectors matching it.
   * A Kubernetes object has its own labels, unless others are given.
   */
  put(item: Labelled, labels?: Labels | null): MatchChanges<Selecting> {
    const key = keyOf(item);
    const source = (labels === undefined ? ownLabels(item) : labels) ?? {};
    checkLabels(source);
    const namespace = this.#namespace(key.namespace);
    const group = namespace.labels.intern(source);
    if (bagSize(group.members) === 0) {
      for (const table of [namespace.selectors, this.#spanning]) {
        if (table.isEmpty) continue;
        for (const match of table.matching(group)) link(group, match);
      }
    }
    return this.#labelled.put(key, item, group);
  }

  /**
   * Inserts or replaces a selecting item, and says what that did to its matches.
   * It selects in its own namespace, unless `allNamespaces` is set.
   */
  putSelector(
    item: Selecting,
    selector: Selector,
    options: { allNamespaces?: boolean } = {},
  ): MatchChanges<Labelled> {
    const key = keyOf(item);
    checkSelector(selector);
    checkOptions(options, { allNamespaces: "boolean" });
    const { allNamespaces } = options;
    const table = allNamespaces ? this.#spanning : this.#namespace(key.namespace).selectors;
    const group = table.intern(selector);
    if (bagSize(group.members) === 0) {
      const matches = this.#matching(group.selector, allNamespaces ? undefined : key.namespace);
      for (const match of matches) link(group, match);
    }
    return this.#selecting.put(key, item, group);
  }

  /** Removes a labelled item, if it is there. Returns the selecting items that matched it. */
  delete(key: Named): Selecting[] {
    return this.#labelled.delete(key);
  }

  /** Removes a selecting item, if it is there. Returns the labelled items that it matched. */
  deleteSelector(key: Named): Labelled[] {
    return this.#selecting.delete(key);
  }

  /** Removes every other labelled item, in all namespaces. Returns the pairs that vanished. */
  keepOnly(keys: Iterable<Named>): [Labelled, Selecting][] {
    return this.#labelled.keepOnly(keys);
  }

  /** Removes every other selecting item, in all namespaces. Returns the pairs that vanished. */
  keepOnlySelectors(keys: Iterable<Named>): [Selecting, Labelled][] {
    return this.#selecting.keepOnly(keys);
  }

  has(key: Named): boolean {
    return this.#labelled.get(key) !== undefined;
  }

  hasSelector(key: Named): boolean {
    return this.#selecting.get(key) !== undefined;
  }

  get(key: Named): Labelled | undefined {
    return this.#labelled.get(key)?.item;
  }

  getSelector(key: Named): Selecting | undefined {
    return this.#selecting.get(key)?.item;
  }

  /** What a selecting key matches, or undefined if the key is unknown. Takes O(result). */
  select(key: Named): Labelled[] | undefined {
    return this.#selecting.matchesOf(key);
  }

  /** What selects a labelled key, or undefined if the key is unknown. Takes O(result). */
  reverseSelect(key: Named): Selecting[] | undefined {
    return this.#labelled.matchesOf(key);
  }

  /** What a selector matches now, in one namespace or else in all. Stores nothing. */
  query(selector: Selector, options: { namespace?: string } = {}): Labelled[] {
    checkSelector(selector);
    checkOptions(options, { namespace: "string" });
    return itemsOf(this.#matching(selector, options.namespace));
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
