import type { Interval, Timeline } from "@slipway/rle-alloc";
import { excessOver } from "./amounts.js";
import { type Supply, shortOf } from "./supply.js";
import { during } from "./times.js";

/** `until` is when the mere passing of time changes the message. */
type Overcommit = Readonly<{ message: string; until: number }>;

/** Says how far the bookings exceed what the pool has at worst, from now on, and for how long. */
export function explainOvercommit(
  supply: Supply,
  use: Timeline,
  now: number,
): Overcommit | undefined {
  const stretches: Interval[] = [];
  /** By resource: its largest excess, where that first occurs. */
  const worst = new Map<string, { start: number; end: number; excess: bigint }>();
  let until: number | undefined;
  for (const { start, end, amount } of use.range({ start: now, end: Infinity }).intervals()) {
    const excesses = Object.entries(excessOver(supply.capacity, amount));
    if (excesses.length === 0) continue;
    until ??= end;
    const joined = stretches.at(-1)?.end === start ? stretches.pop() : undefined;
    stretches.push({ start: joined?.start ?? start, end });
    for (const [name, excess] of excesses) {
      const known = worst.get(name);
      if (!known || excess > known.excess) worst.set(name, { start, end, excess });
      else if (excess === known.excess && known.end === start) known.end = end;
    }
  }
  const [first, last] = [stretches[0], stretches.at(-1)];
  if (!first || !last || until === undefined) return undefined;

  const whole = during({ start: first.start, end: last.end }, now);
  const peaks = [...worst].map(
    ([name, peak]) => `${shortOf({ [name]: peak.excess }, supply)} ${during(peak, now)}`,
  );
  const times = stretches.length > 1 ? `${stretches.length} times ` : "";
  const isEven = peaks.every((peak) => peak.endsWith(whole));
  const extent = isEven ? "" : `, at worst. The pool is exceeded ${times}${whole}`;
  const advice = "Nothing is evicted: delete or edit Reservations.";
  return { message: `${peaks.sort().join(", and ")}${extent}. ${advice}`, until };
}
