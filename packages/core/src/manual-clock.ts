import { checkMilliseconds, checkTimer } from "./arguments.js";
import type { Clock } from "./clock.js";

type Timer = Readonly<{ dueAt: number; callback: () => void }>;

/** A clock for tests, which moves only when told to. */
export class ManualClock implements Clock {
  #now: number;
  readonly #timers = new Set<Timer>();

  constructor(now = 0) {
    checkMilliseconds("now", now);
    this.#now = now;
  }

  now(): number {
    return this.#now;
  }

  setTimer(delayMs: number, callback: () => void): () => void {
    checkTimer(delayMs, callback);
    const timer = { dueAt: this.#now + Math.max(0, delayMs), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /**
   * Moves time forward. Timers fire in order, each seeing the time at which it was due.
   * No promise goes on meanwhile, so for code that awaits its timers use `advanceAsync`.
   */
  advance(elapsedMs: number): void {
    checkMilliseconds("elapsedMs", elapsedMs);
    const end = this.#now + elapsedMs;
    while (this.#fireFirstDueBy(end));
    this.#now = end;
  }

  /** Like `advance`, but lets promises run before and after each timer, so that they can set the next. */
  async advanceAsync(elapsedMs: number): Promise<void> {
    checkMilliseconds("elapsedMs", elapsedMs);
    const end = this.#now + elapsedMs;
    do await nextTurn();
    while (this.#fireFirstDueBy(end));
    // Another call may have gone further meanwhile.
    this.#now = Math.max(this.#now, end);
  }

  #fireFirstDueBy(time: number): boolean {
    const timer = this.#firstDueBy(time);
    if (!timer) return false;
    this.#timers.delete(timer);
    this.#now = timer.dueAt;
    timer.callback();
    return true;
  }

  #firstDueBy(time: number): Timer | undefined {
    let first: Timer | undefined;
    for (const timer of this.#timers) {
      if (timer.dueAt <= time && (!first || timer.dueAt < first.dueAt)) first = timer;
    }
    return first;
  }
}

/** Waits until no promise can go on. A message does so in browsers too, and under fake timers. */
function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(undefined);
  });
}
