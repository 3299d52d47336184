/** Counts by key. A key whose count is zero is not kept. */
export class Tally<Key> {
  readonly #counts = new Map<Key, number>();

  get size(): number {
    return this.#counts.size;
  }

  get(key: Key): number {
    return this.#counts.get(key) ?? 0;
  }

  add(key: Key, amount: number): void {
    const count = this.get(key) + amount;
    if (count === 0) this.#counts.delete(key);
    else this.#counts.set(key, count);
  }

  [Symbol.iterator](): IterableIterator<[Key, number]> {
    return this.#counts.entries();
  }
}
