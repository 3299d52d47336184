import type { Interval, Shortfall, Timeline } from "@slipway/rle-alloc";
import { type Breach, horizonBreach, type Limit } from "../policy/limits.js";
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
  { rules, countedFrom, now }: Situation,
): Breach | undefined {
  const proposal = { demand, duration, windows: remainder(windows, countedFrom) };
  for (const limit of rules.limits) {
    const breach = limit.breachBy(proposal);
    if (breach) return breach;
  }
  return horizonBreach(proposal, rules.horizon, now);
}
