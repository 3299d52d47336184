import { checkMilliseconds, checkOptions, checkTimer } from "./arguments.js";

/** Time as a dependency, so that tests can move it by hand. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls `callback` once, after `delayMs`. Returns a function that cancels the call. */
  setTimer(delayMs: number, callback: () => void): () => void;
}

/** `setTimeout` fires at once for any delay above this, which is about 25 days. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** The real clock. Its timers may be any length. */
export const systemClock: Clock = {
  now: () => Date.now(),
  setTimer(delayMs, callback) {
    checkTimer(delayMs, callback);
    let timeout: ReturnType<typeof setTimeout>;
    const wait = (remainingMs: number): void => {
      if (remainingMs <= MAX_TIMEOUT_MS) timeout = setTimeout(callback, remainingMs);
      else timeout = setTimeout(wait, MAX_TIMEOUT_MS, remainingMs - MAX_TIMEOUT_MS);
    };
    wait(Math.max(0, delayMs));
    return () => clearTimeout(timeout);
  },
};

/** Resolves after `delayMs` on the clock, or rejects with the signal's reason. */
export function sleep(
  delayMs: number,
  options: { clock?: Clock; signal?: AbortSignal } = {},
): Promise<void> {
  return new Promise((resolve, reject) => {
    checkMilliseconds("delayMs", delayMs);
    checkOptions(options, { clock: "clock", signal: "signal" });
    const { clock = systemClock, signal } = options;
    signal?.throwIfAborted();
    const onAbort = (): void => {
      cancel();
      reject(signal?.reason);
    };
    const cancel = clock.setTimer(delayMs, () => {
      signal?.removeEventListener("abort", onAbort);
      resolve();
    });
    signal?.addEventListener("abort", onAbort, { once: true });
  });
}
