// No message holds the present time. One that did would be out of date, and so be written again,
// at every look.

import { timestamp } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type { Amount, Interval, Shortfall, Timeline } from "@slipway/rle-alloc";
import { MAX_SPAN_YEARS } from "../api/limits.js";
import { formatLike } from "./amounts.js";
import type { Request } from "./request.js";
import type { SlotFinder } from "./slot-finder.js";
import type { Supply } from "./supply.js";
import { MAX_SPAN_MS, remainder, SECOND } from "./times.js";

/** How many occurrences later a series may begin before the search for a start is given up. */
const MAX_POSTPONEMENT = 100;

/** `use` includes maintenance. */
export type Situation = Readonly<{ supply: Supply; use: Timeline; slots: SlotFinder; now: number }>;

/** `until` is when the mere passing of time may change the answer. */
export type Explanation = Readonly<{ message: string; until: number }>;

/** Says what a request that does not fit is short of, and when it would fit. */
export function explainShortage(request: Request, situation: Situation): Explanation {
  const { supply, use, now } = situation;
  const { demand, duration, notBefore, deadline, windows } = request;
  const excess = excessOver(supply.capacity, demand);
  if (Object.keys(excess).length > 0) {
    const advice = "Ask for less, or enlarge the pool.";
    const message = `${shortOf(excess, supply)} even with the whole pool free. ${advice}`;
    return { message, until: Infinity };
  }

  // A slot that would open now moves with the clock, so only its first shortfall can be told.
  const isSliding = !windows && notBefore <= now;
  const wanted = remainder(windows ?? [{ start: notBefore, end: notBefore + duration }], now);
  const shortfalls = use.shortfalls(wanted, { demand, capacity: supply.capacity });
  const [first] = shortfalls as [Shortfall];
  const isDown = ({ start, end }: Interval) => start <= first.start && first.start < end;
  const cause = supply.outages.some(isDown) ? ", during maintenance" : "";
  const when = isSliding ? since(first.start, now) : during(first, now);
  const others = !isSliding && shortfalls.length > 1 ? ", and later too" : "";
  const start = earliestStart(request, wanted, situation);
  const sentences = [
    `${shortOf(first.missing, supply)} ${when}${cause}${others}.`,
    ...(windows ? [] : [`No slot ends by the deadline, ${timestamp(deadline)}.`]),
    start === undefined
      ? `No start within ${MAX_POSTPONEMENT} occurrences and ${MAX_SPAN_YEARS} years would fit.`
      : `The earliest start that would fit is ${timestamp(start)}.`,
  ];
  return { message: sentences.join(" "), until: nextChange(request, first, now) };
}

/** Says how far the bookings exceed what the pool has at worst, from now on, and for how long. */
export function explainOvercommit({ supply, use, now }: Situation): Explanation | undefined {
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

/** From what was asked for on, and past any deadline. */
function earliestStart(request: Request, wanted: Interval[], situation: Situation) {
  const { supply, use, slots, now } = situation;
  const { demand, duration, schedule, windows = [] } = request;
  const notBefore = wanted[0]?.start ?? now;
  if (!schedule) return slots.earliest({ demand, duration, notBefore })?.start;
  const query = { demand, capacity: supply.capacity };
  const horizon = schedule(0) + MAX_SPAN_MS;
  for (let skipped = 1; skipped <= MAX_POSTPONEMENT && schedule(skipped) <= horizon; ) {
    const series = windows.map((_, index) => {
      const start = schedule(skipped + index);
      return { start, end: start + duration };
    });
    const last = use.shortfalls(series, query).at(-1);
    if (!last) return schedule(skipped);
    // A later series is just as short there, until it leaves out an occurrence that is open then.
    skipped += series.findIndex(({ end }) => end > last.start) + 1;
  }
  return undefined;
}

function nextChange(request: Request, first: Shortfall, now: number): number {
  const { windows, schedule, deadline, duration } = request;
  if (!windows) return deadline - duration + SECOND;
  // A series moves on as each occurrence passes, and a fixed window shrinks.
  return schedule && schedule(0) >= now ? schedule(0) + SECOND : first.end;
}

function excessOver(capacity: Amount, amount: Amount): Amount {
  const differences = Object.entries(amount).map(([name, value]) => {
    return [name, value - (getOwn(capacity, name) ?? 0n)] as const;
  });
  return Object.fromEntries(differences.filter(([, difference]) => difference > 0n));
}

function shortOf(missing: Amount, { spec }: Supply): string {
  const parts = Object.entries(missing).map(([name, amount]) => {
    return `${name} is short by ${formatLike(amount, getOwn(spec.capacity, name))}`;
  });
  return parts.sort().join(" and ");
}

function since(start: number, now: number): string {
  return start <= now ? "from now" : `from ${timestamp(start)}`;
}

function during({ start, end }: Interval, now: number): string {
  return `${since(start, now)} to ${timestamp(end)}`;
}
