import { getOwn, SlipwayError } from "@slipway/core";
import { type Amount, type AmountInput, Columns, componentAt, normalize } from "./amount.js";
import { type NamedSteps, Steps, StepsBuilder } from "./steps.js";
import {
  checkBound,
  checkInteger,
  checkInterval,
  checkLength,
  type Interval,
  offsetTime,
} from "./time.js";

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

/** Where the demand would not fit if it were booked in all the windows, which may overlap. */
export function findShortfalls(
  { columns, steps }: NamedSteps,
  windows: readonly Interval[],
  request: Demand,
): Shortfall[] {
  const needs = needsOf(columns, request);
  const overlaps = new Steps();
  for (const window of windows) {
    checkInterval(window);
    if (window.start < window.end) overlaps.add(window.start, window.end, [1n]);
  }

  // Kept as steps, so that neighbouring runs which lack the same are joined.
  const missing = new StepsBuilder();
  for (const {
    start,
    end,
    vector: [count = 0n],
  } of overlaps.runs(-Infinity, Infinity)) {
    if (count === 0n) {
      missing.append(start, []);
      continue;
    }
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
  }
  const names = new Columns(needs.map(({ name }) => name));
  return missing
    .build()
    .runs(-Infinity, Infinity)
    .filter(({ vector }) => vector.some((value) => value > 0n))
    .map(({ start, end, vector }) => ({ start, end, missing: names.toAmount(vector) }));
}

function needsOf(columns: Columns, request: Demand): Need[] {
  const capacities = normalize(request.capacity);
  return Object.entries(checkedDemand(request.demand)).map(([name, demand]) => {
    const capacity = getOwn(capacities, name) ?? 0n;
    return { name, position: columns.names.indexOf(name), demand, capacity };
  });
}

export function checkedDemand(input: AmountInput): Amount {
  const amount = normalize(input);
  for (const [name, demand] of Object.entries(amount)) {
    if (demand >= 0n) continue;
    const message = `The demand for ${JSON.stringify(name)} must not be negative, got ${demand}.`;
    throw new SlipwayError("INVALID_AMOUNT", message);
  }
  return amount;
}
