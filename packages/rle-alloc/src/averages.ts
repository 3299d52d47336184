// Limits on the average over a sliding stretch of time. Only stretches that a booking overlaps are
// held against it, so use that is over a limit elsewhere stands in nobody's way.
import { getOwn, setOwn } from "@slipway/core";
import { type AmountInput, normalize } from "./amount.js";
import { checkedDemand, checkRequest, type SlotQuery } from "./booking.js";
import { partAbove, type SlidingSum, someRamp, sumAt } from "./sliding-sum.js";
import type { NamedSteps } from "./steps.js";
import { checkBound, checkInteger, checkLength, type Interval, offsetTime } from "./time.js";

/** An interval, and the amount × time of one resource in it. */
export type Stretch = Interval & Readonly<{ sum: bigint }>;

export type AverageQuery = Omit<SlotQuery, "capacity"> &
  Readonly<{
    /** A resource that is not named here has no limit. */
    average: AmountInput;
    /** The length of the stretches over which the average is taken. */
    period: number;
  }>;

/** One resource of a search. `budget` is the greatest sum that a stretch may have. */
type Need = SlidingSum & Readonly<{ demand: bigint; budget: bigint }>;

/** For each resource, the stretch with the greatest sum that overlaps a window. The last wins a tie. */
export function findBusiest(
  { columns, steps }: NamedSteps,
  windows: readonly Interval[],
  period: number,
): Record<string, Stretch> {
  checkLength("period", period);
  const ranges = startsOverlapping(windows, period);
  const busiest: Record<string, Stretch> = {};
  for (const [position, name] of columns.names.entries()) {
    let best = { start: 0, sum: 0n };
    for (const range of ranges) {
      someRamp({ steps, position, period }, range.start, (ramp) => {
        const start = ramp.slope < 0n ? ramp.first : Math.min(ramp.last, range.end - 1);
        const sum = sumAt(ramp, start);
        if (sum >= best.sum) best = { start, sum };
        return ramp.last >= range.end - 1;
      });
    }
    const { start, sum } = best;
    if (sum > 0n) setOwn(busiest, name, { start, end: offsetTime(start, period), sum });
  }
  return busiest;
}

/** Where the stretches start that overlap any of the windows: ascending, and apart from one another. */
function startsOverlapping(windows: readonly Interval[], period: number): Interval[] {
  for (const { start, end } of windows) {
    checkInteger("start", start);
    checkInteger("end", end);
  }
  const ranges: Interval[] = [];
  for (const window of windows.toSorted((a, b) => a.start - b.start)) {
    if (window.start === window.end) continue;
    const start = offsetTime(window.start, 1 - period);
    const joined = start <= (ranges.at(-1)?.end ?? -Infinity) ? ranges.pop() : undefined;
    const end = Math.max(window.end, joined?.end ?? -Infinity);
    ranges.push({ start: joined?.start ?? start, end });
  }
  return ranges;
}

/** Each resource in turn puts the start off as far as it must, until all agree. */
export function findEarliestWithinAverage(
  { columns, steps }: NamedSteps,
  query: AverageQuery,
): Interval | undefined {
  checkRequest(query);
  const { period, duration, notBefore, deadline = Infinity } = query;
  checkLength("period", period);
  checkLength("duration", duration);
  checkInteger("notBefore", notBefore);
  checkBound("deadline", deadline);
  const averages = normalize(query.average, "average");
  const needs = Object.entries(checkedDemand(query.demand))
    .filter(([name]) => Object.hasOwn(query.average, name))
    .map(([name, demand]): Need => {
      const budget = (getOwn(averages, name) ?? 0n) * BigInt(period);
      return { steps, position: columns.names.indexOf(name), period, demand, budget };
    });

  const latest = deadline - duration;
  const isInTime = (start: number) => start <= latest && start !== Infinity;
  let start = notBefore;
  for (let turn = 0, agreed = 0; agreed < needs.length && isInTime(start); turn++) {
    const next = earliestStart(needs[turn % needs.length] as Need, duration, start, latest);
    agreed = next === start ? agreed + 1 : 1;
    start = next;
  }
  return isInTime(start) ? { start, end: offsetTime(start, duration) } : undefined;
}

/**
 * A stretch at `t` that has room for `k` instants of the demand, fewer than a booking could put into
 * it, rules out the starts in `(t − duration + k, t + period − k)`. Those of a later stretch never lie
 * wholly before those of an earlier one. So once the start is ruled out at all, it can move to where
 * the furthest so far ends, and one sweep is enough.
 */
function earliestStart(need: Need, duration: number, notBefore: number, latest: number): number {
  const { period, demand, budget } = need;
  const tightAbove = budget - demand * BigInt(Math.min(duration, period));
  let start = notBefore;
  let furthestEnd = -Infinity;
  someRamp(need, offsetTime(notBefore, 1 - period), (ramp) => {
    const tight = partAbove(ramp, tightAbove);
    if (tight) {
      // The room falls or rises evenly but stops at zero, so the extremes lie at these starts.
      const full = partAbove(tight, budget - demand) ?? tight;
      const corners = [full.first - 1, full.first, full.last, full.last + 1];
      let after = Infinity;
      for (const at of [tight.first, tight.last, ...corners]) {
        if (at < tight.first || at > tight.last) continue;
        const room = Math.max(0, Number((budget - sumAt(tight, at)) / demand));
        after = Math.min(after, at - duration + room);
        furthestEnd = Math.max(furthestEnd, at + period - room);
      }
      if (after < start) start = Math.max(start, furthestEnd);
    }
    return start > latest || ramp.last >= start + duration - 1;
  });
  return start;
}
