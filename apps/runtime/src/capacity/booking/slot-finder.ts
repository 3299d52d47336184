import { getOwn } from "@slipway/core";
import type { Amount, Interval } from "@slipway/rle-alloc";
import { nextWholeSecond } from "./times.js";

/** Enough that one of them usually asks for less than the next search does. */
const REMEMBERED = 128;

type Search = Readonly<{ demand: Amount; duration: number; notBefore: number; deadline?: number }>;

/** Gives the first slot that one limit allows. It must allow all that asks for less there. */
export type Find = (search: Search) => Interval | undefined;

type Found = Readonly<{ search: Search; start: number }>;

/**
 * Finds the first slot that several limits allow. It spares each request of a burst the search through
 * all that the others have filled: while use only grows, no slot can start before the one that was
 * found for a smaller request.
 */
export class SlotFinder {
  readonly #finds: readonly Find[];
  readonly #found: Found[] = [];

  constructor(finds: readonly Find[]) {
    this.#finds = finds;
  }

  earliest(search: Search): Interval | undefined {
    let { notBefore } = search;
    for (const { search: other, start } of this.#found) {
      if (start > notBefore && asksNoMore(other, search)) notBefore = start;
    }
    const slot = this.#agree(search, notBefore);
    if (slot) this.#found.push({ search, start: slot.start });
    if (this.#found.length > REMEMBERED) this.#found.shift();
    return slot;
  }

  /** Must be called when capacity is freed. */
  forget(): void {
    this.#found.length = 0;
  }

  /** Each limit puts the start off as far as it must. The cheap ones come first, and are asked again first. */
  #agree({ demand, duration, deadline }: Search, from: number): Interval | undefined {
    let notBefore = from;
    let satisfied: Find | undefined;
    for (let index = 0; index < this.#finds.length; index++) {
      const find = this.#finds[index] as Find;
      if (find === satisfied) continue;
      const slot = find({ demand, duration, notBefore, deadline });
      if (!slot) return undefined;
      if (slot.start === notBefore) continue;
      notBefore = nextWholeSecond(slot.start);
      satisfied = notBefore === slot.start ? find : undefined;
      index = -1;
    }
    return { start: notBefore, end: notBefore + duration };
  }
}

function asksNoMore(a: Search, b: Search): boolean {
  return (
    a.duration <= b.duration &&
    a.notBefore <= b.notBefore &&
    Object.entries(a.demand).every(([name, amount]) => amount <= (getOwn(b.demand, name) ?? 0n))
  );
}
