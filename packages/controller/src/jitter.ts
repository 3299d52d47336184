import { createHash } from "node:crypto";

/** A number in `[0, 1)` for an occasion, such as a key's third failure. */
export type Jitter = (occasion: string) => number;

/** With a seed it follows from the occasion alone, and so not from the order of concurrent work. */
export function jitterOf(seed: string | undefined): Jitter {
  if (seed === undefined) return () => Math.random();
  return (occasion) =>
    createHash("sha1").update(`${seed} ${occasion}`).digest().readUInt32BE() / 2 ** 32;
}
