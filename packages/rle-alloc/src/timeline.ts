import { checkIterable, checkOptions, invalidArgument, SlipwayError } from "@slipway/core";
import {
  type Amount,
  type AmountInput,
  Columns,
  formatAmount,
  greatest,
  minus,
  normalize,
  type Vector,
  vectorsEqual,
  ZERO,
} from "./amount.js";
import {
  type AverageQuery,
  findBusiest,
  findEarliestWithinAverage,
  type Stretch,
} from "./averages.js";
import {
  type Booking,
  coverOf,
  type Demand,
  findEarliestSlot,
  findShortfalls,
  type Shortfall,
  type SlotQuery,
} from "./booking.js";
import { type Calculator, memoryCalculator } from "./calculators.js";
import { decodeSteps, encodeSteps } from "./encoding.js";
import { Extremes } from "./extremes.js";
import { type MergeOperator, mergeSteps } from "./merge.js";
import { type NamedSteps, StepsBuilder } from "./steps.js";
import {
  ALL_TIME,
  checkBound,
  checkedWindows,
  checkInteger,
  checkInterval,
  checkLength,
  type Interval,
  invalidTime,
  offsetTime,
} from "./time.js";

/** The amount holds from `at` until the next step. The last one holds for ever. */
export type Step = Readonly<{ at: number; amount: Amount }>;

export type TimelineOptions = Readonly<{
  /** Orders amounts for `min` and `max` merges. Default `memoryCalculator`. */
  calculator?: Calculator;
}>;

export type MergeOptions = TimelineOptions &
  Readonly<{
    /** The result is zero outside it. All of time by default. */
    window?: Interval;
    /** The cluster's total, for the calculator. */
    total?: AmountInput;
  }>;

const MAX_PRINTED_STEPS = 100;

/** Amounts of named resources over integer time, stored only where they change. Zero by default. */
export class Timeline {
  readonly calculator: Calculator;
  #data: NamedSteps;
  #extremes: Extremes | undefined;

  /** The steps must ascend in time. Equal neighbours are joined. */
  constructor(
    steps: Iterable<Readonly<{ at: number; amount: AmountInput }>> = [],
    options: TimelineOptions = {},
  ) {
    checkIterable("steps", steps);
    checkOptions(options, { calculator: "function" });
    this.calculator = options.calculator ?? memoryCalculator;
    const columns = new Columns();
    const builder = new StepsBuilder();
    let previous: number | undefined;
    for (const step of steps) {
      if (!step) throw invalidArgument("A step", "{ at, amount }", step);
      const { at, amount } = step;
      if (at !== -Infinity) checkInteger("at", at);
      if (previous !== undefined && at <= previous) {
        throw invalidTime(`Steps must ascend in time, but ${at} follows ${previous}.`);
      }
      builder.append(at, columns.toVector(amount));
      previous = at;
    }
    this.#data = { columns, steps: builder.build() };
  }

  /** Reads what `encode` wrote. */
  static decode(text: string, options?: TimelineOptions): Timeline {
    return Timeline.#from(decodeSteps(text), options);
  }

  static #from(data: NamedSteps, options?: TimelineOptions): Timeline {
    const timeline = new Timeline([], options);
    timeline.#data = data;
    return timeline;
  }

  /** The number of steps. */
  get size(): number {
    return this.#data.steps.size;
  }

  get isEmpty(): boolean {
    return this.size === 0;
  }

  /** Where the amount first leaves zero. */
  get earliestTime(): number | undefined {
    return this.#data.steps.firstTime;
  }

  /** Where the amount changes for the last time. */
  get latestTime(): number | undefined {
    return this.#data.steps.lastTime;
  }

  add(interval: Interval, amount: AmountInput): void {
    this.#add(interval, this.#data.columns.toVector(amount));
  }

  /** Subtracts, unchecked: the result may be negative. */
  remove(interval: Interval, amount: AmountInput): void {
    this.#add(interval, minus(ZERO, this.#data.columns.toVector(amount)));
  }

  /** Moves every step by a signed offset, in place. */
  shift(offset: number): void {
    checkInteger("offset", offset);
    const steps = new StepsBuilder();
    for (const [time, vector] of this.#data.steps.toArray()) {
      steps.append(offsetTime(time, offset), vector);
    }
    this.#data = { ...this.#data, steps: steps.build() };
    this.#extremes = undefined;
  }

  at(time: number): Amount {
    checkBound("time", time);
    return this.#data.columns.toAmount(this.#data.steps.at(time));
  }

  /** The least value of each resource, taken separately. The window must not be empty. */
  min(window: Interval): Amount {
    return this.#extreme(window, "min");
  }

  /** The greatest value of each resource, taken separately. The window must not be empty. */
  max(window: Interval): Amount {
    return this.#extreme(window, "max");
  }

  /** The greatest value of each resource at `tick + k × period` for k ≥ 0, and at least zero. */
  periodicMax(tick: number, period: number): Amount {
    checkInteger("tick", tick);
    checkLength("period", period);
    let max = ZERO;
    for (const { start, end, vector } of this.#data.steps.runs(tick, Infinity)) {
      // In bigints, because the distance between two safe integers may not be one.
      const periods = (BigInt(start) - BigInt(tick) + BigInt(period - 1)) / BigInt(period);
      if (BigInt(tick) + periods * BigInt(period) < end) max = greatest(max, vector);
    }
    return this.#data.columns.toAmount(max);
  }

  /** Taking this timeline as use: the first interval in which the demand fits throughout. */
  earliestSlot(query: SlotQuery): Interval | undefined {
    return findEarliestSlot(this.#data, query);
  }

  /** Where, and by how much, the demand would not fit if it were booked in all the windows. */
  shortfalls(windows: Iterable<Interval>, request: Demand): Shortfall[] {
    return findShortfalls(this.#data, coverOf(checkedWindows(windows)), request);
  }

  /** Adds the demand in all the windows if it fits in all of them, and otherwise in none. */
  book(windows: Iterable<Interval>, request: Demand): Booking {
    const covered = coverOf(checkedWindows(windows));
    const shortfalls = findShortfalls(this.#data, covered, request);
    if (shortfalls.length > 0) return { booked: false, shortfalls };
    // No sum passes the capacity, so none overflows half way through.
    const demand = this.#data.columns.toVector(request.demand);
    for (const cover of covered)
      this.#add(
        cover,
        demand.map((value) => value * cover.count),
      );
    return { booked: true };
  }

  /**
   * For each resource: of the stretches of length `period` that overlap any of the windows, the one
   * with the greatest amount × time, if that is above zero. The windows must be bounded.
   */
  busiest(windows: Iterable<Interval>, period: number): Record<string, Stretch> {
    return findBusiest(this.#data, checkedWindows(windows), period);
  }

  /** Taking this timeline as use: the first interval that leaves each stretch that it overlaps within an average. */
  earliestWithinAverage(query: AverageQuery): Interval | undefined {
    return findEarliestWithinAverage(this.#data, query);
  }

  /** A new timeline: `this op other` at each instant of the window. */
  merge(other: Timeline, operator: MergeOperator, options: MergeOptions = {}): Timeline {
    checkMerge(other, options);
    const { window = ALL_TIME, calculator = this.calculator } = options;
    checkInterval(window);
    const total = normalize(options.total ?? {}, "total");
    const compare = (a: Amount, b: Amount): number => {
      const order = calculator(a, b, total);
      if (typeof order === "bigint" || (typeof order === "number" && !Number.isNaN(order)))
        return order;
      throw invalidArgument("What a calculator returns", "a number", order);
    };
    const merged = mergeSteps(this.#data, other.#data, { operator, window, compare });
    return Timeline.#from(merged, { calculator });
  }

  /** A new timeline, equal to this one inside the window and zero outside. By default, a copy. */
  range(window: Interval = ALL_TIME): Timeline {
    return this.merge(new Timeline(), "add", { window });
  }

  /** A snapshot of the steps, ascending. */
  steps(): Step[] {
    const { columns, steps } = this.#data;
    return steps.toArray().map(([at, vector]) => ({ at, amount: columns.toAmount(vector) }));
  }

  [Symbol.iterator](): IterableIterator<Step> {
    return this.steps().values();
  }

  /** What holds between each two consecutive steps, gaps at zero included. */
  intervals(): (Interval & Readonly<{ amount: Amount }>)[] {
    const { columns, steps } = this.#data;
    const runs = steps.runs(steps.firstTime ?? 0, steps.lastTime ?? 0);
    return runs.map(({ start, end, vector }) => ({
      start,
      end,
      amount: columns.toAmount(vector),
    }));
  }

  /** Compact, versioned text, for storage or for another thread. It leaves out the calculator. */
  encode(): string {
    return encodeSteps(this.#data);
  }

  toString(): string {
    if (this.size > MAX_PRINTED_STEPS) {
      return `${this.size} steps from ${this.earliestTime} to ${this.latestTime}`;
    }
    return this.steps()
      .map(({ at, amount }) => `${at}: ${formatAmount(amount)}`)
      .join("\n");
  }

  #add(interval: Interval, change: Vector): void {
    checkInterval(interval);
    const { start, end } = interval;
    if (start === end || vectorsEqual(change, ZERO)) return;
    this.#data.steps.add(start, end, change);
    this.#extremes?.invalidate(start, end);
  }

  #extreme(window: Interval, side: "min" | "max"): Amount {
    checkInterval(window);
    const { start, end } = window;
    if (start === end)
      throw invalidTime(`The window [${start}, ${end}) is empty, so it has no extremes.`);
    this.#extremes ??= new Extremes(this.#data.steps);
    return this.#data.columns.toAmount(this.#extremes.over(start, end, side));
  }
}

function checkMerge(other: Timeline, options: MergeOptions): void {
  if (!(other instanceof Timeline)) throw invalidArgument("other", "a Timeline", other);
  checkOptions(options, { calculator: "function" });
  // Every other method takes its window bare. Ignored, it would give a merge over all of time.
  if ("start" in options && "end" in options && !options.window) {
    throw new SlipwayError("INVALID_ARGUMENT", "Pass the window of a merge as { window }.");
  }
}
