// Time that passes even when a test runner has faked the global timers and `Date`. Runners leave
// these imports alone, provided that they are bound before the faking, as they are at the top of a test.
import { performance } from "node:perf_hooks";
import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { type Clock, systemClock } from "@slipway/core";

const real = { setTimeout, clearTimeout, setImmediate };

/** `setTimeout` fires at once for any delay above this, which is about 25 days. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** It falls behind while the machine sleeps, so it is not for a server's timestamps. */
export const realClock: Clock = {
  now: () => Math.floor(performance.timeOrigin + performance.now()),
  setTimer(delayMs, callback) {
    // No test waits this long, so it does not matter whether such a timer is faked.
    if (delayMs > MAX_TIMEOUT_MS) return systemClock.setTimer(delayMs, callback);
    const timeout = real.setTimeout(callback, Math.max(0, delayMs));
    return () => real.clearTimeout(timeout);
  },
};

/** Resolves once the event loop has come round. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => real.setImmediate(resolve));
}
