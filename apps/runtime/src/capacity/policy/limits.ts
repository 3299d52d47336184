// Each limit of a policy, as two questions: do these windows pass it, and what is the first slot that does not?
import { timestamp } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type { Amount, Interval } from "@slipway/rle-alloc";
import type { Refusal } from "../api/kinds.js";
import { formatAbout, formatLike, only } from "../booking/amounts.js";
import type { Find } from "../booking/slot-finder.js";
import { during, formatDuration, remainder, SECOND, wholeSeconds } from "../booking/times.js";
import type { Account } from "./accounts.js";
import type { Policy } from "./policy.js";

/** An amount that is held in each of some windows. */
export type Load = Readonly<{ demand: Amount; windows: readonly Interval[] }>;

/**
 * A booking that is being considered. `windows` are those that would count toward a share.
 * `replaces` is what is left of the booking that stands while an edit is refused.
 */
export type Proposal = Load & Readonly<{ duration: number; replaces?: Load }>;

/** Times are in epoch ms. */
export type Breach = Readonly<{
  message: string;
  /** The windows that end by this time play no part in it. Infinite if no other time would do better. */
  from: number;
  /** The soonest that the rest of the same windows could be allowed. It may take a search. */
  until(): number;
}>;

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

export function horizonBreach(
  { windows }: Proposal,
  horizon: number,
  now: number,
): Breach | undefined {
  const end = windows.at(-1)?.end ?? now;
  if (end <= now + horizon) return undefined;
  const excess = formatDuration(end - now - horizon);
  const limit = `the pool's horizon of ${formatDuration(horizon)}`;
  const message = `It would end at ${timestamp(end)}, which passes ${limit} by ${excess}.`;
  return { message, from: Infinity, until: () => end - horizon };
}

/** Whether two refusals differ only in how far the horizon is passed, which falls with every second. */
export function isSameButForClock(a: Refusal, b: Refusal): boolean {
  const gistOf = ({ message }: Refusal) => message.replace(/(horizon of \w+) by \w+/, "$1");
  return a.reason === b.reason && gistOf(a) === gistOf(b);
}

function durationLimit(longest: number): Limit {
  return {
    breachBy({ duration }) {
      if (duration <= longest) return undefined;
      const limit = `the pool's maxDuration of ${formatDuration(longest)}`;
      const message = `Its duration passes ${limit} by ${formatDuration(duration - longest)}.`;
      return { message, from: Infinity, until: () => Infinity };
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
      const shortfalls = use.shortfalls(remainder(windows, now), query(demand));
      const [first, last] = [shortfalls[0], shortfalls.at(-1)];
      if (!first || !last) return undefined;
      const excesses = Object.entries(first.missing).map(([name, excess]) => {
        const limit = getOwn(share.spec.peak ?? {}, name);
        return `its peak of ${limit} ${name} by ${formatLike(excess, limit)}`;
      });
      const message = `${passing(namespaces, excesses)} ${during(first, now)}.`;
      return { message, from: last.start, until: () => first.end };
    },
    earliest: (search) => use.earliestSlot({ ...search, ...query(search.demand) }),
  };
}

function averageLimit(account: Account, now: number): Limit {
  const { namespaces, share, use } = account;
  const { average, window: period } = share;
  return {
    breachBy(proposal) {
      const overrun = overrunBy(proposal, account);
      if (!overrun) return undefined;
      const { name, stretch, excess } = overrun;
      const limit = getOwn(share.spec.average ?? {}, name);
      const amount = formatAbout(excess, BigInt(period), limit);
      const passed = `its average of ${limit} ${name} over ${formatDuration(period)} by ${amount}`;
      const when = `from ${timestamp(stretch.start)} to ${timestamp(stretch.end)}`;
      const message = `${passing(namespaces, [passed])}, ${when}.`;
      return { message, from: stretch.start, until: () => reliefOf(proposal, account, now) };
    },
    earliest: (search) => use.earliestWithinAverage({ ...search, average, period }),
  };
}

/** The busiest stretch of the first resource whose average a load would pass. `excess` is amount × ms. */
function overrunBy(load: Load, account: Account) {
  const { average, window: period } = account.share;
  const busiest = withLoad(account, load, () => account.use.busiest(load.windows, period));
  for (const name of Object.keys(average).sort()) {
    const stretch = getOwn(load.demand, name) ? getOwn(busiest, name) : undefined;
    const excess = (stretch?.sum ?? 0n) - (getOwn(average, name) ?? 0n) * BigInt(period);
    if (stretch && excess > 0n) return { name, stretch, excess };
  }
  return undefined;
}

/**
 * A window that is left waiting loses its start, while the booking that it would replace is used up.
 * This bisects the first window for the second from which its rest is within the average, or else its end.
 */
function reliefOf({ demand, windows, replaces }: Proposal, account: Account, now: number): number {
  const [{ start, end }] = windows as [Interval];
  if (start > now) return start;
  function overrunsAt(time: number): boolean {
    const begun = replaces?.windows.filter((it) => it.start < time) ?? [];
    const spent = begun.map((it) => ({ start: it.start, end: Math.min(it.end, time) }));
    const look = () => overrunBy({ demand, windows: remainder(windows, time) }, account);
    return (
      withLoad(account, { demand: replaces?.demand ?? {}, windows: spent }, look) !== undefined
    );
  }
  let [refusedAt, allowedAt] = [now, end];
  while (allowedAt - refusedAt > SECOND) {
    const middle = wholeSeconds((refusedAt + allowedAt) / 2);
    if (overrunsAt(middle)) refusedAt = middle;
    else allowedAt = middle;
  }
  return allowedAt;
}

function withLoad<Result>({ use, resources }: Account, load: Load, look: () => Result): Result {
  const amount = only(load.demand, resources);
  for (const window of load.windows) use.add(window, amount);
  const result = look();
  for (const window of load.windows) use.remove(window, amount);
  return result;
}

function passing(namespaces: readonly string[], excesses: readonly string[]): string {
  return `The share of ${namespaces.join(", ")} would pass ${excesses.toSorted().join(" and ")}`;
}
