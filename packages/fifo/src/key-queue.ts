/** So that a short queue is not rebuilt all the time. */
const SLACK = 256;

/**
 * Distinct keys in order of arrival, with every operation amortised O(1).
 *
 * A `Set` keeps that order. One lasting iterator marks the front, because a fresh one would have to
 * step over every deleted slot. Shifted keys stay in the set until someone looks into it, so a
 * backlog that is worked off in one go is dropped whole, instead of key by key.
 */
export class KeyQueue<Key> {
  #keys = new Set<Key>();
  #front: Iterator<Key> | undefined;
  /** Still in `#keys`, but no longer queued. */
  #shifted: Key[] = [];
  #deletedSinceShift = 0;

  get size(): number {
    return this.#keys.size - this.#shifted.length;
  }

  has(key: Key): boolean {
    return this.#queued().has(key);
  }

  /** A key that is queued already keeps its place. */
  push(key: Key): void {
    this.#queued().add(key);
  }

  shift(): Key | undefined {
    // An iterator that has reached the end is finished for good, so it must never get there.
    if (this.size === 0) return undefined;
    this.#front ??= this.#keys.values();
    const key: Key = this.#front.next().value;
    this.#shifted.push(key);
    this.#deletedSinceShift = 0;
    if (this.size === 0 && this.#shifted.length > SLACK) {
      this.#keys = new Set();
      this.#front = undefined;
      this.#shifted = [];
    }
    return key;
  }

  delete(key: Key): void {
    if (!this.#queued().delete(key)) return;
    // An iterator that stands still keeps alive every table that the set has outgrown since.
    if (++this.#deletedSinceShift > this.size) this.#front = undefined;
  }

  #queued(): Set<Key> {
    while (this.#shifted.length > 0) this.#keys.delete(this.#shifted.pop() as Key);
    return this.#keys;
  }
}
