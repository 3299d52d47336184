/**
 * Distinct items, where there are mostly very few: one item stands for itself, several are an array,
 * and many are a `Set`. The index has several bags for each object, and a `Set` for each would more
 * than double its memory. An item must not itself be an array or a `Set`.
 */
export type Bag<T> = T | T[] | Set<T>;

export const EMPTY_BAG: never[] = [];

const MAX_ARRAY_LENGTH = 8;

/** The bag to use from now on. It must not hold the item yet. */
export function bagWith<T>(bag: Bag<T>, item: T): Bag<T> {
  if (bag === EMPTY_BAG) return item;
  if (bag instanceof Set) return bag.add(item);
  if (!Array.isArray(bag)) return [bag, item];
  // Unlike `push`, this leaves no spare capacity.
  return bag.length < MAX_ARRAY_LENGTH
    ? bag.toSpliced(bag.length, 0, item)
    : new Set(bag).add(item);
}

/** The bag to use from now on. It must hold the item. */
export function bagWithout<T>(bag: Bag<T>, item: T): Bag<T> {
  if (bagSize(bag) === 1) return EMPTY_BAG;
  if (Array.isArray(bag)) return bag.toSpliced(bag.indexOf(item), 1);
  if (bag instanceof Set) bag.delete(item);
  return bag;
}

/** Whether the bag is an item that stands for itself. */
export function isLone<T>(bag: Bag<T>): bag is T {
  return !Array.isArray(bag) && !(bag instanceof Set);
}

export function bagHas<T>(bag: Bag<T>, item: T): boolean {
  if (Array.isArray(bag)) return bag.includes(item);
  return bag instanceof Set ? bag.has(item) : bag === item;
}

export function bagSize(bag: Bag<unknown>): number {
  if (Array.isArray(bag)) return bag.length;
  return bag instanceof Set ? bag.size : 1;
}

export function forEachIn<T>(bag: Bag<T>, visit: (item: T) => void): void {
  if (Array.isArray(bag)) for (const item of bag) visit(item);
  else if (bag instanceof Set) for (const item of bag) visit(item);
  else visit(bag);
}
