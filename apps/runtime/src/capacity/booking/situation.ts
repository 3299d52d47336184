import type { Interval, Shortfall, Timeline } from "@slipway/rle-alloc";
import { type Breach, horizonBreach, type Limit, type Load } from "../policy/limits.js";
import { excessOver } from "./amounts.js";
import type { Request } from "./request.js";
import type { SlotFinder } from "./slot-finder.js";
import type { Supply } from "./supply.js";
import { remainder } from "./times.js";

/** What the policy asks of one team. `slots` respects the capacity and `limits`, but no horizon. */
export type Rules = Readonly<{ limits: readonly Limit[]; slots: SlotFinder; horizon: number }>;

/** All that the answer to one request depends on. */
export type Situation = Readonly<{
  supply: Supply;
  /** The pool's, with maintenance. */
  use: Timeline;
  /** Finds slots by capacity alone. */
  freeSlots: SlotFinder;
  rules: Rules;
  /** Before this time, the team's account has the booking that the request would replace. */
  countedFrom: number;
  /** What is left of that booking. */
  replaces: Load | undefined;
  now: number;
}>;

export function shortfallsOf(
  { demand }: Request,
  windows: readonly Interval[],
  { supply, use, now }: Situation,
): Shortfall[] {
  return use.shortfalls(remainder(windows, now), { demand, capacity: supply.capacity });
}

/** The first limit of the policy that a booking of these windows would pass. */
export function breachBy(
  { demand, duration }: Request,
  windows: readonly Interval[],
  { rules, countedFrom, replaces, now }: Situation,
): Breach | undefined {
  // A team that a tighter policy has left over its share must still be able to give some back.
  if (replaces && isWithin({ demand, windows: remainder(windows, now) }, replaces))
    return undefined;
  const proposal = { demand, duration, replaces, windows: remainder(windows, countedFrom) };
  for (const limit of rules.limits) {
    const breach = limit.breachBy(proposal);
    if (breach) return breach;
  }
  return horizonBreach(proposal, rules.horizon, now);
}

function isWithin(inner: Load, outer: Load): boolean {
  if (Object.keys(excessOver(outer.demand, inner.demand)).length > 0) return false;
  return inner.windows.every(({ start, end }, index) => {
    const held = outer.windows[index];
    return held !== undefined && held.start <= start && end <= held.end;
  });
}
