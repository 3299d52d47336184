import { checkOptions } from "@slipway/core";
import { checkRange } from "./options.js";

export type BackoffOptions = Readonly<{
  /** The delay after a first failure. It doubles with each further one. Default 5. */
  baseMs?: number;
  /** The longest delay. Default 1,000,000, as in client-go. */
  maxMs?: number;
  /** The share of a delay, from 0 to 1, that may be cut off at random. Default 0.1. */
  jitter?: number;
  /** Gives a number in `[0, 1)`. Default `Math.random`. */
  random?: () => number;
}>;

/** Beyond this, a power of two is `Infinity`, and `0 × Infinity` is not a number. */
const MAX_DOUBLINGS = 1023;

/** Returns the function that gives the delay, in ms, after a number of earlier failures. */
export function createBackoff(options: BackoffOptions = {}): (earlierFailures: number) => number {
  checkOptions(options, { random: "function" });
  const { baseMs = 5, maxMs = 1_000_000, jitter = 0.1, random = Math.random } = options;
  checkRange("backoff.baseMs", baseMs, 0);
  checkRange("backoff.maxMs", maxMs, 0);
  checkRange("backoff.jitter", jitter, 0, 1);
  return (earlierFailures) => {
    const full = Math.min(maxMs, baseMs * 2 ** Math.min(earlierFailures, MAX_DOUBLINGS));
    // Jitter only shortens, so that keys at the cap still spread out and the cap still holds.
    return full * (1 - jitter * random());
  };
}
