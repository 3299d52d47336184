import { nameOf, timestamp } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type { Amount, Timeline } from "@slipway/rle-alloc";
import type { CapacityPool, Entry, Quantities, Reservation } from "../api/kinds.js";
import { type Ledger, readLedger } from "../api/ledger.js";
import { oldestFirst } from "../api/reservation.js";
import { openWindow } from "../api/windows.js";
import type { Booker } from "../booker.js";
import { amountOf, bookedUse, readSupply, type Supply } from "../booking/supply.js";
import { toWindow, wholeSeconds } from "../booking/times.js";
import type { Decision } from "../decide.js";
import { foresee, type Snapshot } from "../snapshot.js";
import type {
  BookingSummary,
  Measure,
  Overview,
  PoolOverview,
  RefusalSummary,
  ResourceUse,
  Share,
} from "./data.js";
import { measureOf } from "./measure.js";
import { describeTeams } from "./teams.js";

export type OverviewOptions = Readonly<{
  booker: Booker;
  now: number;
  /** Only this pool. By default, all. */
  pool?: string;
}>;

/**
 * The bookings from now on. Stored statuses are as old as the controller's last run, which for a
 * state folder may be long ago, so this shows what the controller would make of them now.
 */
export async function overviewOf(snapshot: Snapshot, options: OverviewOptions): Promise<Overview> {
  const now = wholeSeconds(options.now);
  const stored = new Map(snapshot.pools.map((pool) => [nameOf(pool).name, pool]));
  const asked = snapshot.reservations.map(({ spec }) => spec.pool);
  const names = options.pool ? [options.pool] : [...new Set([...stored.keys(), ...asked])].sort();
  const pools: PoolOverview[] = [];
  const refused: [Reservation, RefusalSummary][] = [];
  for (const name of names) {
    const decision = await foresee(snapshot, name, options);
    const pool = stored.get(name);
    if (pool) pools.push(describePool(pool, decision, now));
    for (const [reservation, { conditions }] of decision.statuses) {
      const { status, reason = "", message = "" } = conditions[0] ?? {};
      if (status !== "False" || reservation.spec.pool !== name) continue;
      refused.push([reservation, { ...nameOf(reservation), pool: name, reason, message }]);
    }
  }
  refused.sort(([a], [b]) => oldestFirst(a, b));
  return { now: timestamp(now), pools, refused: refused.map(([, summary]) => summary) };
}

function describePool(pool: CapacityPool, { ledger, result }: Decision, now: number): PoolOverview {
  const { name } = nameOf(pool);
  const bookings = describeBookings(ledger, readLedger(pool), timestamp(now));
  if (result?.problem) {
    return { name, problem: result.problem, resources: [], maintenance: [], bookings };
  }
  const supply = readSupply(pool.spec);
  const booked = bookedUse(ledger.values());
  // A resource that was taken out of the pool may still be booked.
  const held = bookings.flatMap(({ resources }) => resources.map(({ resource }) => resource));
  const resources = [...new Set([...Object.keys(supply.capacity), ...held])].sort();
  const outages = supply.outages.filter(({ end }) => end > now).sort((a, b) => a.start - b.start);
  const teams = describeTeams(supply, { ledger, past: result?.past, now });
  const { unguardedPods } = pool.status ?? {};
  return {
    name,
    ...(result?.overcommit && { overcommitted: result.overcommit }),
    resources: resources.map((resource) => describeUse(resource, supply, booked, now)),
    maintenance: outages.map((outage) => {
      return { ...toWindow(outage), resources: sharesOf(outage.amount, pool.spec.capacity) };
    }),
    bookings,
    ...(teams.length > 0 && { teams }),
    ...(unguardedPods && { unguardedPods }),
  };
}

function describeBookings(ledger: Ledger, stored: Ledger, time: string): BookingSummary[] {
  const bookings = [...ledger.values()].flatMap((entry: Entry): BookingSummary[] => {
    const { namespace, name } = entry;
    const windows = entry.windows.filter(({ end }) => time < end);
    if (windows.length === 0) return [];
    const phase = openWindow(windows, time) ? "Active" : "Booked";
    const resources = sharesOf(amountOf(entry), entry.resources);
    const isStored = stored.get(entry.uid)?.request === entry.request;
    return [{ namespace, name, phase, resources, windows, ...(!isStored && { predicted: true }) }];
  });
  const startOf = ({ windows }: BookingSummary): number => Date.parse(windows[0]?.start ?? "");
  return bookings.sort((a, b) => startOf(a) - startOf(b));
}

function describeUse(name: string, supply: Supply, booked: Timeline, now: number): ResourceUse {
  const model = getOwn(supply.spec.capacity, name);
  const measure = (amount: Amount): Measure => measureOf(getOwn(amount, name) ?? 0n, model);
  const changes = [...booked, ...supply.unavailable].map(({ at }) => Math.max(at, now));
  const steps = [...new Set(changes)]
    .sort((a, b) => a - b)
    .map((at) => ({
      at: timestamp(at),
      booked: measure(booked.at(at)),
      maintenance: measure(supply.unavailable.at(at)),
    }));
  const differs = (step: (typeof steps)[number], index: number): boolean => {
    const before = steps[index - 1] ?? { booked: measure({}), maintenance: measure({}) };
    return (
      step.booked.text !== before.booked.text || step.maintenance.text !== before.maintenance.text
    );
  };
  return { name, capacity: measure(supply.capacity), steps: steps.filter(differs) };
}

function sharesOf(amount: Amount, models: Quantities): Share[] {
  return Object.keys(amount)
    .sort()
    .map((resource) => {
      return { resource, ...measureOf(amount[resource] ?? 0n, getOwn(models, resource)) };
    });
}
