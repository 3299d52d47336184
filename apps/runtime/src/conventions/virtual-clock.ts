import type { Clock } from "@slipway/core";
import sortedBtree from "sorted-btree";

type Slot = readonly [dueAt: number, sequence: number];

/** A clock that is moved from timer to timer, so that what each one causes can settle before the next. */
export class VirtualClock implements Clock {
  readonly #timers = new sortedBtree.default<Slot, () => void>(
    undefined,
    (a, b) => a[0] - b[0] || a[1] - b[1],
  );
  #now: number;
  #sequence = 0;

  constructor(now: number) {
    this.#now = now;
  }

  now(): number {
    return this.#now;
  }

  setTimer(delayMs: number, callback: () => void): () => void {
    const slot: Slot = [this.#now + Math.max(0, delayMs), this.#sequence++];
    if (slot[0] < Infinity) this.#timers.set(slot, callback);
    return () => void this.#timers.delete(slot);
  }

  /** Moves to the next timer's time and fires all that are due then. If none is due by `limit`, it stays. */
  fireNext(limit: number): boolean {
    const [dueAt = Infinity] = this.#timers.minKey() ?? [];
    if (dueAt > limit) return false;
    this.#now = dueAt;
    for (const [slot, callback] of this.#timers.getRange([dueAt, 0], [dueAt, Infinity])) {
      // An earlier one may have cancelled it.
      if (this.#timers.delete(slot)) callback();
    }
    return true;
  }

  /** Fires each timer that is due within that time, in order. `settle` runs before and after each. */
  async advance(durationMs: number, settle: () => Promise<void>): Promise<void> {
    const end = this.#now + durationMs;
    do await settle();
    while (this.fireNext(end));
    this.#now = Math.max(this.#now, end);
  }
}
