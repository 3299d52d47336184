import { getOwn } from "@slipway/core";
import { type Amount, type Interval, type Step, Timeline } from "@slipway/rle-alloc";
import type { Entry, Maintenance, PoolSpec } from "../api/kinds.js";
import { invalidSpec } from "../errors.js";
import { formatLike, readAmount } from "./amounts.js";
import { readTime, toInterval } from "./times.js";

export type Outage = Interval & Readonly<{ amount: Amount }>;

/** What a pool has to give. */
export type Supply = Readonly<{
  spec: PoolSpec;
  capacity: Amount;
  outages: readonly Outage[];
  /** The outages added up, though never to more than there is. */
  unavailable: Timeline;
}>;

/** Throws a `SpecError` for a spec that cannot be used. */
export function readSupply(spec: PoolSpec): Supply {
  const capacity = readAmount(spec.capacity, "spec.capacity");
  const outages = (spec.maintenance ?? []).map((maintenance, index) => {
    return readOutage(maintenance, capacity, `spec.maintenance[${index}]`);
  });
  const sum = new Timeline();
  for (const outage of outages) sum.add(outage, outage.amount);
  const steps = sum.steps().map(({ at, amount }) => ({ at, amount: atMost(amount, capacity) }));
  return { spec, capacity, outages, unavailable: new Timeline(steps) };
}

export function amountOf(entry: Entry): Amount {
  return readAmount(entry.resources, `status.ledger: ${entry.namespace}/${entry.name}`);
}

/** The sum of the bookings over time, in one sweep: adding each would cost all the steps it covers. */
export function bookedUse(
  entries: Iterable<Entry>,
  windowsOf = (entry: Entry): Interval[] => entry.windows.map(toInterval),
): Timeline {
  const edges: { at: number; sign: bigint; amount: Amount }[] = [];
  for (const entry of entries) {
    const amount = amountOf(entry);
    for (const { start, end } of windowsOf(entry)) {
      edges.push({ at: start, sign: 1n, amount }, { at: end, sign: -1n, amount });
    }
  }
  edges.sort((a, b) => a.at - b.at);
  const total = new Map<string, bigint>();
  const steps: Step[] = [];
  for (const [index, { at, sign, amount }] of edges.entries()) {
    for (const [name, value] of Object.entries(amount)) {
      total.set(name, (total.get(name) ?? 0n) + sign * value);
    }
    if (edges[index + 1]?.at !== at) steps.push({ at, amount: Object.fromEntries(total) });
  }
  return new Timeline(steps);
}

export function shortOf(missing: Amount, { spec }: Supply): string {
  const parts = Object.entries(missing).map(([name, amount]) => {
    return `${name} is short by ${formatLike(amount, getOwn(spec.capacity, name))}`;
  });
  return parts.sort().join(" and ");
}

function readOutage(maintenance: Maintenance, capacity: Amount, field: string): Outage {
  const start = readTime(maintenance.start, `${field}.start`);
  const end = readTime(maintenance.end, `${field}.end`);
  if (end <= start) throw invalidSpec(`${field}.end`, "must be after the start.");
  if (!maintenance.resources) return { start, end, amount: capacity };
  const amount = readAmount(maintenance.resources, `${field}.resources`);
  checkResources(Object.keys(amount), capacity, `${field}.resources`);
  return { start, end, amount };
}

export function checkResources(names: readonly string[], capacity: Amount, field: string): void {
  const unknown = names.find((name) => !Object.hasOwn(capacity, name));
  if (unknown !== undefined) throw invalidSpec(field, `${unknown} is not in spec.capacity.`);
}

function atMost(amount: Amount, limits: Amount): Amount {
  const entries = Object.entries(amount).map(([name, value]) => {
    const limit = getOwn(limits, name) ?? 0n;
    return [name, value < limit ? value : limit];
  });
  return Object.fromEntries(entries);
}
