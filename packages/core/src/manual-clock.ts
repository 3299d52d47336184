import type { Clock } from "./clock.js";

type Timer = Readonly<{ dueAt: number; callback: () => void }>;

/** A clock for tests, which moves only when told to. */
export class ManualClock implements Clock {
  #now: number;
  readonly #timers = new Set<Timer>();

  constructor(now = 0) {
    this.#now = now;
  }

  now(): number {
    return this.#now;
  }

  setTimer(delayMs: number, callback: () => void): () => void {
    const timer = { dueAt: this.#now + Math.max(0, delayMs), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Moves time forward. Timers fire in order, each seeing the time at which it was due. */
  advance(elapsedMs: number): void {
    const end = this.#now + elapsedMs;
    for (let timer = this.#firstDueBy(end); timer; timer = this.#firstDueBy(end)) {
      this.#timers.delete(timer);
      this.#now = timer.dueAt;
      timer.callback();
    }
    this.#now = end;
  }

  #firstDueBy(time: number): Timer | undefined {
    let first: Timer | undefined;
    for (const timer of this.#timers) {
      if (timer.dueAt <= time && (!first || timer.dueAt < first.dueAt)) first = timer;
    }
    return first;
  }
}
