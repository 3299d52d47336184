/**
 * Distinct items, where there are mostly very few. The index has several bags for each object,
 * and a short array takes a quarter of the memory of a `Set`.
 */
export type Bag<T> = readonly T[] | Set<T>;

export const EMPTY_BAG: Bag<never> = [];

const MAX_ARRAY_LENGTH = 8;

/** The bag to use from now on. It must not hold the item yet. */
export function bagWith<T>(bag: Bag<T>, item: T): Bag<T> {
  if (bag instanceof Set) return bag.add(item);
  // Unlike `push`, this leaves no spare capacity.
  return bag.length < MAX_ARRAY_LENGTH
    ? bag.toSpliced(bag.length, 0, item)
    : new Set(bag).add(item);
}

/** The bag to use from now on. It must hold the item. */
export function bagWithout<T>(bag: Bag<T>, item: T): Bag<T> {
  if (bagSize(bag) === 1) return EMPTY_BAG;
  if (!(bag instanceof Set)) return bag.toSpliced(bag.indexOf(item), 1);
  bag.delete(item);
  return bag;
}

export function bagHas<T>(bag: Bag<T>, item: T): boolean {
  return bag instanceof Set ? bag.has(item) : bag.includes(item);
}

export function bagSize(bag: Bag<unknown>): number {
  return bag instanceof Set ? bag.size : bag.length;
}
