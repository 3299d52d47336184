import { type Bag, bagHas, bagWith, bagWithout, EMPTY_BAG, forEachIn, isLone } from "./bag.js";

/**
 * Items with equal labels, or with equal selectors. Matches are kept between groups, in both
 * directions. A group lives only while it has members, so reading matches costs O(result).
 */
export interface Group<Own, Other> {
  members: Bag<Member<Own>>;
  matches: Bag<Group<Other, Own>>;
}

export interface Member<Item> {
  item: Item;
}

/** What a write did to the matches of one key, as items of the other side. */
export type MatchChanges<Item> = Readonly<{
  /** Match now, and did not before. */
  added: Item[];
  /** Matched before, and no longer do. */
  removed: Item[];
  /** Match both before and after. */
  kept: Item[];
}>;

export function link<A, B>(a: Group<A, B>, b: Group<B, A>): void {
  a.matches = bagWith(a.matches, b);
  b.matches = bagWith(b.matches, a);
}

export function unlinkAll<Own, Other>(group: Group<Own, Other>): void {
  forEachIn(group.matches, (other) => {
    other.matches = bagWithout(other.matches, group);
  });
  group.matches = EMPTY_BAG;
}

export function itemsOf<Item, Other>(groups: Bag<Group<Item, Other>>): Item[] {
  // A pod mostly has one selector. An array that is grown to hold it takes room for seventeen.
  if (isLone(groups) && isLone(groups.members)) return [groups.members.item];
  const items: Item[] = [];
  const push = (member: Member<Item>): void => void items.push(member.item);
  forEachIn(groups, (group) => forEachIn(group.members, push));
  return items;
}

/** What changes for an item that moves between groups. A new item has no group before. */
export function changesBetween<Own, Other>(
  before: Group<Own, Other> | undefined,
  after: Group<Own, Other>,
): MatchChanges<Other> {
  if (!before) return { added: itemsOf(after.matches), removed: [], kept: [] };
  const added: Group<Other, Own>[] = [];
  const removed: Group<Other, Own>[] = [];
  const kept: Group<Other, Own>[] = [];
  forEachIn(after.matches, (other) => (bagHas(before.matches, other) ? kept : added).push(other));
  forEachIn(before.matches, (other) => {
    if (!bagHas(after.matches, other)) removed.push(other);
  });
  return { added: itemsOf(added), removed: itemsOf(removed), kept: itemsOf(kept) };
}
