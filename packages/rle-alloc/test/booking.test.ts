import fc from "fast-check";
import { expect, test } from "vitest";
import { Timeline } from "../src/index.js";
import {
  amountOf,
  build,
  changes,
  contains,
  INSTANTS,
  range,
  stepsOf,
  windowIn,
  withCode,
} from "./model.js";

const small = fc.tuple(fc.nat(2), fc.nat(2));
const request = fc.record({ demand: small, capacity: fc.tuple(fc.nat(5), fc.nat(5)) });
const toRequest = ({ demand, capacity }) => ({
  demand: amountOf(demand),
  capacity: amountOf(capacity),
});

/** What is lacking when `count` copies of the demand come on top of the use. */
function lacking(use, { demand, capacity }, count) {
  return [0, 1].map((at) =>
    count * demand[at] > 0 ? Math.max(0, use[at] + count * demand[at] - capacity[at]) : 0,
  );
}

test("the earliest slot is the first start at which every instant fits", () => {
  const agrees = fc.property(
    changes,
    request,
    windowIn(-12, 20),
    fc.integer({ min: 1, max: 6 }),
    (list, wanted, window, duration) => {
      const { timeline, model } = build(list);
      const fits = (time) =>
        time < window.end && Math.max(...lacking(model(time), wanted, 1)) === 0;
      const start = range(window.start, window.end).find((time) =>
        range(time, time + duration).every(fits),
      );
      const slot = timeline.earliestSlot({
        ...toRequest(wanted),
        duration,
        notBefore: window.start,
        deadline: window.end,
      });
      expect(slot).toEqual(start === undefined ? undefined : { start, end: start + duration });
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 1000 });
});

test("a booking takes all of its windows, or none and says what is short", () => {
  const agrees = fc.property(
    changes,
    request,
    fc.array(windowIn(-10, 10), { maxLength: 3 }),
    (list, wanted, windows) => {
      const { timeline, model } = build(list);
      const missing = (time) =>
        lacking(model(time), wanted, windows.filter((each) => contains(each, time)).length);
      const shortfalls = stepsOf(missing)
        .map(({ at, amount }, index, steps) => ({
          start: at,
          end: steps[index + 1]?.at,
          missing: amount,
        }))
        .filter((each) => Object.keys(each.missing).length > 0);
      const booked = INSTANTS.every((time) => Math.max(...missing(time)) === 0);

      expect(timeline.book(windows, toRequest(wanted))).toEqual(
        booked ? { booked } : { booked, shortfalls },
      );
      const added = booked ? windows.map((window) => [window, wanted.demand]) : [];
      expect(timeline.steps()).toEqual(stepsOf(build([...list, ...added]).model));
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 500 });
});

test("one thousandth of a byte decides a booking of hundreds of tebibytes", () => {
  const capacity = { memory: 512n * 2n ** 40n * 1000n };
  const window = { start: 1_900_000_000_000, end: 1_900_003_600_000 };
  const use = new Timeline();
  use.add(window, { memory: 1 });
  expect(use.shortfalls([window], { demand: capacity, capacity })).toEqual([
    { ...window, missing: { memory: 1n } },
  ]);
  expect(
    use.earliestSlot({ demand: capacity, capacity, duration: 5, notBefore: window.start }).start,
  ).toBe(window.end);
});

test("with no deadline, a demand that can never fit has no slot", () => {
  const query = { demand: { constructor: 1 }, capacity: {}, duration: 1, notBefore: 0 };
  expect(new Timeline().earliestSlot(query)).toBeUndefined();
});

test.each([
  ["INVALID_AMOUNT", { demand: { gpu: -1 } }],
  ["INVALID_TIME", { duration: 0 }],
  ["OVERFLOW", { notBefore: Number.MAX_SAFE_INTEGER }],
])("a bad search fails with %s", (code, change) => {
  const query = { demand: {}, capacity: {}, duration: 1, notBefore: 0, ...change };
  expect(() => new Timeline().earliestSlot(query)).toThrow(withCode(code));
});
