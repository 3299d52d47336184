import { getOwn } from "@slipway/core";
import type { Amount, Interval, Timeline } from "@slipway/rle-alloc";

/** Enough that one of them usually asks for less than the next search does. */
const REMEMBERED = 128;

type Search = Readonly<{ demand: Amount; duration: number; notBefore: number; deadline?: number }>;

type Found = Readonly<{ search: Search; start: number }>;

/**
 * Spares each request of a burst the search through all that the others have filled: while use only
 * grows, no slot can start before the one that was found for a smaller request.
 */
export class SlotFinder {
  readonly #use: Timeline;
  readonly #capacity: Amount;
  readonly #found: Found[] = [];

  constructor(use: Timeline, capacity: Amount) {
    this.#use = use;
    this.#capacity = capacity;
  }

  earliest(search: Search): Interval | undefined {
    const { demand, duration, deadline } = search;
    let { notBefore } = search;
    for (const { search: other, start } of this.#found) {
      if (start > notBefore && asksNoMore(other, search)) notBefore = start;
    }
    const capacity = this.#capacity;
    const slot = this.#use.earliestSlot({ demand, capacity, duration, notBefore, deadline });
    if (slot) this.#found.push({ search, start: slot.start });
    if (this.#found.length > REMEMBERED) this.#found.shift();
    return slot;
  }

  /** Must be called when capacity is freed. */
  forget(): void {
    this.#found.length = 0;
  }
}

function asksNoMore(a: Search, b: Search): boolean {
  return (
    a.duration <= b.duration &&
    a.notBefore <= b.notBefore &&
    Object.entries(a.demand).every(([name, amount]) => amount <= (getOwn(b.demand, name) ?? 0n))
  );
}
