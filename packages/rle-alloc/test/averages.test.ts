import fc from "fast-check";
import { expect, test } from "vitest";
import { Timeline } from "../src/index.js";
import { amountOf, build, contains, range, windowIn, withCode } from "./model.js";

const NAMES = ["memory", "cores"];
const OPTIONS = { seed: 7, numRuns: 3000 };

const level = fc.integer({ min: -1, max: 6 });
const uses = fc.array(fc.tuple(windowIn(-15, 15), fc.tuple(level, level)), { maxLength: 8 });
const length = fc.integer({ min: 1, max: 9 });

/** Every stretch that overlaps a window, with the sum of its instants. */
function stretchesOf(amountAt, windows, period) {
  return range(-40, 60)
    .filter((start) =>
      range(start, start + period).some((t) => windows.some((w) => contains(w, t))),
    )
    .map((start) => {
      const sum = range(start, start + period).reduce((total, time) => total + amountAt(time), 0);
      return { start, end: start + period, sum: BigInt(sum) };
    });
}

test("the busiest stretch is the one that a sum of every instant finds", () => {
  const windows = fc.array(windowIn(-20, 20), { maxLength: 3 });
  const agrees = fc.property(uses, windows, length, (list, wanted, period) => {
    const { timeline, model } = build(list);
    const busiest = NAMES.flatMap((name, at) => {
      const stretches = stretchesOf((time) => model(time)[at], wanted, period);
      const best = stretches.findLast(({ sum }) => stretches.every((other) => other.sum <= sum));
      return best?.sum > 0n ? [[name, best]] : [];
    });
    expect(timeline.busiest(wanted, period)).toEqual(Object.fromEntries(busiest));
  });
  fc.assert(agrees, { ...OPTIONS, numRuns: 500 });
});

test("the earliest slot within an average is the first start that overdraws no stretch", () => {
  const query = fc.record({
    demand: fc.tuple(fc.nat(7), fc.nat(3)),
    average: fc.tuple(fc.nat(7), fc.option(fc.nat(7), { nil: undefined })),
    period: length,
    duration: length,
    bounds: windowIn(-20, 35),
  });
  const agrees = fc.property(uses, query, (list, { demand, average, period, duration, bounds }) => {
    const { timeline, model } = build(list);
    const use = new Map(range(-40, 60).map((time) => [time, model(time)]));
    const fits = (start) => (at) => {
      if (demand[at] === 0 || average[at] === undefined) return true;
      const slot = { start, end: start + duration };
      const amountAt = (time) => use.get(time)[at] + (contains(slot, time) ? demand[at] : 0);
      return range(start - period + 1, slot.end).every((from) => {
        const sum = range(from, from + period).reduce((total, time) => total + amountAt(time), 0);
        return sum <= average[at] * period;
      });
    };
    const start = range(bounds.start, bounds.end).find(
      (time) => time + duration <= bounds.end && [0, 1].every(fits(time)),
    );
    const slot = timeline.earliestWithinAverage({
      demand: amountOf(demand),
      average: { memory: average[0], ...(average[1] !== undefined && { cores: average[1] }) },
      period,
      duration,
      notBefore: bounds.start,
      deadline: bounds.end,
    });
    expect(slot).toEqual(start === undefined ? undefined : { start, end: start + duration });
  });
  fc.assert(agrees, OPTIONS);
});

test("with no deadline, the search ends where no start can ever fit", () => {
  const query = { demand: { gpu: 4 }, average: { gpu: 2 }, period: 10, notBefore: 0 };
  const use = new Timeline();
  expect(use.earliestWithinAverage({ ...query, duration: 5 })).toEqual({ start: 0, end: 5 });
  expect(use.earliestWithinAverage({ ...query, duration: 6 })).toBeUndefined();
  use.add({ start: -Infinity, end: Infinity }, { gpu: 1 });
  expect(use.earliestWithinAverage({ ...query, duration: 3 })).toBeUndefined();
});

test("sums beyond 2^53 are exact to the last instant", () => {
  const [period, gpu] = [604_800_000, 10n ** 20n + 1n];
  const use = new Timeline();
  use.add({ start: 0, end: period / 2 }, { gpu: 2n * gpu });
  const query = { demand: { gpu: 2n * gpu }, average: { gpu }, period, duration: 1, notBefore: 0 };
  expect(use.earliestWithinAverage(query)?.start).toBe(period);
  expect(use.busiest([{ start: 0, end: 1 }], period).gpu.sum).toBe(gpu * BigInt(period));
});

test.each([
  [[{ start: 0, end: Infinity }], 1],
  [[{ start: 2, end: 1 }], 1],
  [[{ start: 0, end: 1 }], 0],
])("busiest refuses the windows %j with the period %d", (windows, period) => {
  expect(() => new Timeline().busiest(windows, period)).toThrow(withCode("INVALID_TIME"));
});
