import { createHash } from "node:crypto";

/** Chance that repeats: the same seed gives the same choices. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** A whole number from 0 to just below `limit`. */
  below(limit: number): number {
    return (
      createHash("sha1")
        .update(`${this.#seed} ${this.#draws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T;
  }
}
