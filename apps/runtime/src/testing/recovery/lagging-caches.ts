import type { VirtualClock } from "../../conventions/virtual-clock.js";
import type { Watch } from "../../engine/read/watch.js";

/** For how long after the write the controllers' timers fire while their caches still stand. */
const LAG_MS = 1000;

/**
 * Has the controllers hear of everything as late as can be: only when all else is idle, one kind at a
 * time, and of the kind that changed last first. Kubernetes promises no order between two watches.
 */
export class LaggingCaches {
  readonly #clock: VirtualClock;
  readonly #isRetrying: () => boolean;
  readonly #watches = new Set<Watch>();
  /** Set once the write has come. */
  #catchUpAt: number | undefined;
  /** Until when a conflict that the last delivery caused may be tried again. */
  #retryUntil = -Infinity;
  #hasCaughtUp = false;

  constructor(clock: VirtualClock, isRetrying: () => boolean) {
    this.#clock = clock;
    this.#isRetrying = isRetrying;
  }

  add(watch: Watch): void {
    if (this.#hasCaughtUp) return;
    this.#watches.add(watch);
    watch.hold(this);
  }

  /** Holds every cache across the write that is being made, and lets them catch up for good after it. */
  catchUpSoon(): void {
    this.#catchUpAt = this.#clock.now() + LAG_MS;
    for (const watch of this.#watches) watch.hold(this);
  }

  /** Takes the next step, if there is one. */
  step(): boolean {
    const isLast = this.#catchUpAt !== undefined;
    if (!isLast) for (const watch of this.#watches) watch.hold(this);
    else if (this.#watches.size > 0 && this.#clock.fireNext(this.#catchUpAt as number)) return true;

    const [latest] = [...this.#watches]
      .filter(({ waitingSince }) => waitingSince !== undefined)
      .sort((a, b) => Number(b.waitingSince) - Number(a.waitingSince));
    if (latest) {
      this.#retryUntil = this.#clock.now() + LAG_MS;
      latest.release(this);
      return true;
    }
    if (!isLast) return this.#isRetrying() && this.#clock.fireNext(this.#retryUntil);
    for (const watch of this.#watches) watch.release(this);
    this.#watches.clear();
    this.#hasCaughtUp = true;
    return false;
  }
}
