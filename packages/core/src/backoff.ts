import { checkMilliseconds, invalidArgument } from "./arguments.js";

const FIRST_DELAY_MS = 100;

/** Doubles with each setback, from the first. The jitter keeps callers from returning in step. */
export function backoffMs(setbacks: number, maxMs: number): number {
  if (!Number.isInteger(setbacks)) throw invalidArgument("setbacks", "an integer", setbacks);
  checkMilliseconds("maxMs", maxMs);
  const ceiling = Math.min(maxMs, FIRST_DELAY_MS * 2 ** (setbacks - 1));
  return ceiling * (0.5 + Math.random() / 2);
}
