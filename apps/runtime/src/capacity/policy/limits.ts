// Each limit of a policy, as two questions: do these windows pass it, and what is the first slot that does not?
import { timestamp } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type { Amount, Interval } from "@slipway/rle-alloc";
import { formatAbout, formatLike, only } from "../booking/amounts.js";
import type { Find } from "../booking/slot-finder.js";
import { during, formatDuration, nextWholeSecond, remainder } from "../booking/times.js";
import type { Account } from "./accounts.js";
import type { Policy } from "./policy.js";

/** A booking that is being considered. `windows` are those that would count toward a share. */
export type Proposal = Readonly<{ demand: Amount; duration: number; windows: readonly Interval[] }>;

/** `until` is the soonest that the rest of the same windows could be allowed, in epoch ms. */
export type Breach = Readonly<{ message: string; until: number }>;

export type Limit = Readonly<{ breachBy(proposal: Proposal): Breach | undefined; earliest: Find }>;

/** All but the horizon, which puts off the answer and never the start. */
export function limitsOf(policy: Policy, account: Account | undefined, now: number): Limit[] {
  const { peak, average } = account?.share.spec ?? {};
  return [
    ...(policy.maxDuration < Infinity ? [durationLimit(policy.maxDuration)] : []),
    ...(account && peak ? [peakLimit(account, now)] : []),
    ...(account && average ? [averageLimit(account, now)] : []),
  ];
}

export function horizonBreach({ windows }: Proposal, horizon: number, now: number) {
  const end = windows.at(-1)?.end ?? now;
  if (end <= now + horizon) return undefined;
  const excess = formatDuration(end - now - horizon);
  const limit = `the pool's horizon of ${formatDuration(horizon)}`;
  const message = `It would end at ${timestamp(end)}, which passes ${limit} by ${excess}.`;
  return { message, until: end - horizon };
}

function durationLimit(longest: number): Limit {
  return {
    breachBy({ duration }) {
      if (duration <= longest) return undefined;
      const limit = `the pool's maxDuration of ${formatDuration(longest)}`;
      const message = `Its duration passes ${limit} by ${formatDuration(duration - longest)}.`;
      return { message, until: Infinity };
    },
    earliest: ({ duration, notBefore: start }) =>
      duration <= longest ? { start, end: start + duration } : undefined,
  };
}

function peakLimit({ namespaces, share, use }: Account, now: number): Limit {
  const names = Object.keys(share.peak);
  const query = (demand: Amount) => ({ demand: only(demand, names), capacity: share.peak });
  return {
    breachBy({ demand, windows }) {
      const [first] = use.shortfalls(remainder(windows, now), query(demand));
      if (!first) return undefined;
      const excesses = Object.entries(first.missing).map(([name, excess]) => {
        const limit = getOwn(share.spec.peak ?? {}, name);
        return `its peak of ${limit} ${name} by ${formatLike(excess, limit)}`;
      });
      const message = `${passing(namespaces, excesses)} ${during(first, now)}.`;
      return { message, until: first.end };
    },
    earliest: (search) => use.earliestSlot({ ...search, ...query(search.demand) }),
  };
}

function averageLimit({ namespaces, share, use }: Account, now: number): Limit {
  const { average, window: period } = share;
  const names = Object.keys(average).sort();
  return {
    breachBy(proposal) {
      const demand = only(proposal.demand, names);
      const { windows } = proposal;
      for (const window of windows) use.add(window, demand);
      const busiest = use.busiest(windows, period);
      for (const window of windows) use.remove(window, demand);

      for (const [name, asked] of Object.entries(demand)) {
        const stretch = getOwn(busiest, name);
        const excess = (stretch?.sum ?? 0n) - (getOwn(average, name) ?? 0n) * BigInt(period);
        if (!stretch || asked === 0n || excess <= 0n) continue;
        const limit = getOwn(share.spec.average ?? {}, name);
        const amount = formatAbout(excess, BigInt(period), limit);
        const passed = `its average of ${limit} ${name} over ${formatDuration(period)} by ${amount}`;
        const when = `from ${timestamp(stretch.start)} to ${timestamp(stretch.end)}`;
        // A window that is left waiting loses its start, and with it this much of its weight.
        const [{ start, end }] = windows as [Interval];
        const relief = Math.max(start, stretch.start) + Number(excess / asked);
        const until = nextWholeSecond(Math.max(now + 1, Math.min(relief, stretch.end, end)));
        return { message: `${passing(namespaces, [passed])}, ${when}.`, until };
      }
      return undefined;
    },
    earliest: (search) => use.earliestWithinAverage({ ...search, average, period }),
  };
}

function passing(namespaces: readonly string[], excesses: readonly string[]): string {
  return `The share of ${namespaces.join(", ")} would pass ${excesses.toSorted().join(" and ")}`;
}
