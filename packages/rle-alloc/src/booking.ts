import { getOwn, invalidArgument, isJsonObject, SlipwayError } from "@slipway/core";
import { type Amount, type AmountInput, Columns, componentAt, normalize } from "./amount.js";
import { type NamedSteps, StepsBuilder } from "./steps.js";
import { checkBound, checkInteger, checkLength, type Interval, offsetTime } from "./time.js";

/** A demand fits at an instant if use plus demand is within capacity for each resource demanded. */
export type Demand = Readonly<{
  demand: AmountInput;
  /** A resource that is not named here has no capacity. */
  capacity: AmountInput;
}>;

export type SlotQuery = Demand &
  Readonly<{
    duration: number;
    notBefore: number;
    /** The slot must end by then. Unbounded by default. */
    deadline?: number;
  }>;

/** A stretch of time in which a demand does not fit, and how much more it would take. */
export type Shortfall = Interval & Readonly<{ missing: Amount }>;

export type Booking = Readonly<{ booked: true } | { booked: false; shortfalls: Shortfall[] }>;

/** One resource that is demanded. `position` is -1 if it was never used. */
type Need = Readonly<{ name: string; position: number; demand: bigint; capacity: bigint }>;

/** Goes once through the steps from `notBefore`, and stops at the first gap that is long enough. */
export function findEarliestSlot(
  { columns, steps }: NamedSteps,
  query: SlotQuery,
): Interval | undefined {
  checkRequest(query);
  const { duration, notBefore, deadline = Infinity } = query;
  checkLength("duration", duration);
  checkInteger("notBefore", notBefore);
  checkBound("deadline", deadline);
  const limits = needsOf(columns, query).map(({ position, demand, capacity }) => ({
    position,
    mostUse: capacity - demand,
  }));

  let start = notBefore;
  let slot: Interval | undefined;
  steps.someRun(notBefore, deadline, (_, end, vector) => {
    if (limits.some(({ position, mostUse }) => componentAt(vector, position) > mostUse))
      start = end;
    else if (end - start >= duration) slot = { start, end: offsetTime(start, duration) };
    return slot !== undefined;
  });
  return slot;
}

/** A stretch of time, and how many windows cover it. */
export type Cover = Interval & Readonly<{ count: bigint }>;

/** What the windows cover, ascending and without overlaps. One sweep, however they overlap. */
export function coverOf(windows: readonly Interval[]): Cover[] {
  const changes = new Map<number, bigint>();
  for (const { start, end } of windows) {
    changes.set(start, (changes.get(start) ?? 0n) + 1n);
    changes.set(end, (changes.get(end) ?? 0n) - 1n);
  }
  const covered: Cover[] = [];
  let start = -Infinity;
  let count = 0n;
  for (const [time, change] of [...changes].sort(([a], [b]) => a - b)) {
    if (count > 0n) covered.push({ start, end: time, count });
    start = time;
    count += change;
  }
  return covered;
}

/** Where the demand would not fit if it were booked once for each window. */
export function findShortfalls(
  { columns, steps }: NamedSteps,
  covered: readonly Cover[],
  request: Demand,
): Shortfall[] {
  checkRequest(request);
  const needs = needsOf(columns, request);
  // Kept as steps, so that neighbouring runs which lack the same are joined.
  const missing = new StepsBuilder();
  for (const [at, { start, end, count }] of covered.entries()) {
    for (const run of steps.runs(start, end)) {
      const excess = needs.map(
        ({ position, demand, capacity }) =>
          componentAt(run.vector, position) + count * demand - capacity,
      );
      missing.append(
        run.start,
        excess.map((value) => (value > 0n ? value : 0n)),
      );
    }
    if (covered[at + 1]?.start !== end) missing.append(end, []);
  }
  const names = new Columns(needs.map(({ name }) => name));
  return missing
    .build()
    .runs(-Infinity, Infinity)
    .filter(({ vector }) => vector.some((value) => value > 0n))
    .map(({ start, end, vector }) => ({ start, end, missing: names.toAmount(vector) }));
}

function needsOf(columns: Columns, request: Demand): Need[] {
  const capacities = normalize(request.capacity, "capacity");
  return Object.entries(checkedDemand(request.demand)).map(([name, demand]) => {
    const capacity = getOwn(capacities, name) ?? 0n;
    return { name, position: columns.names.indexOf(name), demand, capacity };
  });
}

export function checkRequest(request: object): void {
  if (!isJsonObject(request))
    throw invalidArgument("The request", "an object with a demand", request);
}

export function checkedDemand(input: AmountInput): Amount {
  const amount = normalize(input, "demand");
  for (const [name, demand] of Object.entries(amount)) {
    if (demand >= 0n) continue;
    const message = `The demand for ${JSON.stringify(name)} must not be negative, got ${demand}.`;
    throw new SlipwayError("INVALID_AMOUNT", message);
  }
  return amount;
}
