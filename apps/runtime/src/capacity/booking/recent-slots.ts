import { getOwn } from "@slipway/core";
import type { Request } from "./request.js";

/** Enough that one of them usually asks for less than the next request does. */
const REMEMBERED = 64;

type Found = Readonly<{ request: Request; start: number }>;

/**
 * Spares each request of a burst the search through all that the others have filled: until capacity
 * is freed, none can start before one that asked for less and was given its earliest slot.
 */
export class RecentSlots {
  readonly #found: Found[] = [];

  add(request: Request, start: number): void {
    if (this.#found.push({ request, start }) > REMEMBERED) this.#found.shift();
  }

  /** Must be called when capacity is freed. */
  clear(): void {
    this.#found.length = 0;
  }

  /** Where the search for the request's slot may begin. */
  notBefore(request: Request): number {
    let time = request.notBefore;
    for (const { request: other, start } of this.#found) {
      if (start > time && asksNoMore(other, request)) time = start;
    }
    return time;
  }
}

function asksNoMore(a: Request, b: Request): boolean {
  return (
    a.duration <= b.duration &&
    a.notBefore <= b.notBefore &&
    Object.entries(a.demand).every(([name, amount]) => amount <= (getOwn(b.demand, name) ?? 0n))
  );
}
