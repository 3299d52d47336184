/** How many spent places may be left over, so that a short queue is not rebuilt all the time. */
const SLACK = 256;

/**
 * Distinct keys in order of arrival, with every operation amortised O(1).
 *
 * Deleting from a large `Map` costs more than the rest of a key's passage, so `shift` only empties
 * the key's place. Spent places, and the index entries that point at them, are dropped in bulk.
 */
export class KeyQueue<Key> {
  #places: (Key | undefined)[] = [];
  /** Where each key was last put. It is queued if that place is still filled. */
  #index = new Map<Key, number>();
  #head = 0;
  size = 0;

  has(key: Key): boolean {
    const place = this.#index.get(key);
    return place !== undefined && this.#places[place] !== undefined;
  }

  /** A key that is queued already keeps its place. */
  push(key: Key): void {
    if (this.has(key)) return;
    if (this.#places.length > 2 * this.size + SLACK) this.#compact();
    this.#index.set(key, this.#places.push(key) - 1);
    this.size++;
  }

  shift(): Key | undefined {
    if (this.size === 0) return undefined;
    while (this.#places[this.#head] === undefined) this.#head++;
    const key = this.#places[this.#head];
    this.#vacate(this.#head++);
    return key;
  }

  delete(key: Key): void {
    const place = this.#index.get(key);
    if (place !== undefined && this.#places[place] !== undefined) this.#vacate(place);
  }

  #vacate(place: number): void {
    this.#places[place] = undefined;
    this.size--;
    if (this.size === 0 && this.#places.length > SLACK) this.#compact();
  }

  #compact(): void {
    const keys = this.#places.slice(this.#head).filter((key) => key !== undefined);
    this.#places = keys;
    this.#index = new Map(keys.map((key, place) => [key, place]));
    this.#head = 0;
  }
}
