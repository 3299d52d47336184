import { MergeError } from "./errors.js";

/** Far above any real object, and low enough that every recursive walk fits on the stack. */
export const MAX_DEPTH = 500;

/** Input is checked once, on its way in. The walks that follow rely on that. */
export function checkDepth(depth: number): void {
  if (depth <= MAX_DEPTH) return;
  throw new MergeError(
    "TOO_DEEP",
    `The input is nested more than ${MAX_DEPTH} levels deep, or contains itself.`,
  );
}
