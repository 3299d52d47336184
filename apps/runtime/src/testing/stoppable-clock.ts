import type { Clock } from "@slipway/core";

/** Another clock's time, with timers that can all be ended at once, as those of a process are. */
export class StoppableClock implements Clock {
  readonly #clock: Clock;
  readonly #cancels = new Set<() => void>();
  #hasStopped = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  now(): number {
    return this.#clock.now();
  }

  setTimer(delayMs: number, callback: () => void): () => void {
    if (this.#hasStopped) return () => {};
    const cancel = this.#clock.setTimer(delayMs, () => {
      this.#cancels.delete(cancel);
      callback();
    });
    this.#cancels.add(cancel);
    return () => {
      this.#cancels.delete(cancel);
      cancel();
    };
  }

  /** No timer fires after this, even one that is set later. */
  stop(): void {
    this.#hasStopped = true;
    for (const cancel of this.#cancels) cancel();
    this.#cancels.clear();
  }
}
