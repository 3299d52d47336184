import { checkIterable } from "@slipway/core";
import { type Key, keyOf, type Named } from "../key.js";
import { bagSize, bagWith, bagWithout } from "./bag.js";
import {
  changesBetween,
  type Group,
  itemsOf,
  type MatchChanges,
  type Member,
  unlinkAll,
} from "./group.js";

interface Entry<Item, G> extends Member<Item> {
  group: G;
}

/** The keys of one side of the index, each a member of one group. */
export class Side<Own, Other, G extends Group<Own, Other>> {
  readonly #namespaces = new Map<string, Map<string, Entry<Own, G>>>();
  readonly #onGroupEmptied: (group: G, namespace: string) => void;
  size = 0;

  constructor(onGroupEmptied: (group: G, namespace: string) => void) {
    this.#onGroupEmptied = onGroupEmptied;
  }

  get(key: Named): Readonly<Entry<Own, G>> | undefined {
    const { namespace, name } = keyOf(key);
    return this.#namespaces.get(namespace)?.get(name);
  }

  matchesOf(key: Named): Other[] | undefined {
    const entry = this.get(key);
    return entry && itemsOf(entry.group.matches);
  }

  put({ namespace, name }: Key, item: Own, group: G): MatchChanges<Other> {
    let entries = this.#namespaces.get(namespace);
    if (!entries) {
      entries = new Map();
      this.#namespaces.set(namespace, entries);
    }
    const entry = entries.get(name);
    const changes = changesBetween(entry?.group, group);
    if (!entry) {
      const created = { item, group };
      entries.set(name, created);
      group.members = bagWith(group.members, created);
      this.size++;
      return changes;
    }
    entry.item = item;
    if (entry.group !== group) {
      group.members = bagWith(group.members, entry);
      this.#leaveGroup(entry, namespace);
      entry.group = group;
    }
    return changes;
  }

  /** Returns what the key matched. */
  delete(key: Named): Other[] {
    const { namespace, name } = keyOf(key);
    const entries = this.#namespaces.get(namespace);
    const entry = entries?.get(name);
    if (!entries || !entry) return [];
    const matched = itemsOf(entry.group.matches);
    entries.delete(name);
    if (entries.size === 0) this.#namespaces.delete(namespace);
    this.size--;
    this.#leaveGroup(entry, namespace);
    return matched;
  }

  /** Returns the pairs that vanished. */
  keepOnly(keys: Iterable<Named>): [Own, Other][] {
    checkIterable("keys", keys);
    const kept = new Set(Array.from(keys, (key) => this.get(key)));
    const vanished: [Own, Other][] = [];
    for (const [namespace, entries] of this.#namespaces) {
      for (const [name, entry] of entries) {
        if (kept.has(entry)) continue;
        for (const other of this.delete({ namespace, name })) vanished.push([entry.item, other]);
      }
    }
    return vanished;
  }

  *items(): IterableIterator<Own> {
    for (const entries of this.#namespaces.values()) {
      for (const { item } of entries.values()) yield item;
    }
  }

  #leaveGroup(entry: Entry<Own, G>, namespace: string): void {
    const { group } = entry;
    group.members = bagWithout(group.members, entry);
    if (bagSize(group.members) > 0) return;
    unlinkAll(group);
    this.#onGroupEmptied(group, namespace);
  }
}
