import fc from "fast-check";
import { expect, test } from "vitest";
import { dominantCalculator, memoryCalculator, Timeline } from "../src/index.js";
import { amountOf, build, changes, contains, range, stepsOf, windowIn, withCode } from "./model.js";

const ORDERS = new Map([
  [memoryCalculator, (a, b) => a[0] - b[0]],
  [
    dominantCalculator,
    (a, b) => {
      const [x, y] = [a, b].map(([memory, cores]) => [memory / 4, cores / 2].sort((p, q) => q - p));
      return x[0] - y[0] || x[1] - y[1];
    },
  ],
]);

const OPERATORS = {
  add: (a, b) => [a[0] + b[0], a[1] + b[1]],
  subtract: (a, b) => [a[0] - b[0], a[1] - b[1]],
  min: (a, b, order) => (order(a, b) <= 0 ? a : b),
  max: (a, b, order) => (order(a, b) >= 0 ? a : b),
};

test("a merge is its operator at each instant of the window, and zero outside", () => {
  const operators = fc.constantFrom(...Object.entries(OPERATORS));
  const agrees = fc.property(
    changes,
    changes,
    windowIn(-11, 11),
    operators,
    fc.constantFrom(...ORDERS),
    (first, second, window, [operator, combine], [calculator, order]) => {
      const [a, b] = [build(first), build(second)];
      const merged = a.timeline.merge(b.timeline, operator, {
        window,
        calculator,
        total: { memory: 4, cores: 2 },
      });
      const model = (time) =>
        contains(window, time) ? combine(a.model(time), b.model(time), order) : [0, 0];
      expect(merged.steps()).toEqual(stepsOf(model));
      expect(merged.calculator).toBe(calculator);

      merged.add({ start: -5, end: 5 }, { memory: 1, gpu: 1 });
      expect([a.timeline.steps(), b.timeline.steps()]).toEqual([
        stepsOf(a.model),
        stepsOf(b.model),
      ]);
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 400 });
});

test("a checked subtraction fails at the first instant of the window with any negative", () => {
  const agrees = fc.property(changes, changes, windowIn(-11, 11), (first, second, window) => {
    const [a, b] = [build(first), build(second)];
    const merge = (operator) => a.timeline.merge(b.timeline, operator, { window }).steps();
    const at = range(window.start, window.end).find(
      (time) => Math.min(...OPERATORS.subtract(a.model(time), b.model(time))) < 0,
    );
    if (at === undefined) {
      expect(merge("subtractTestNonNegative")).toEqual(merge("subtract"));
      return;
    }
    const amounts = { available: amountOf(a.model(at)), subtracted: amountOf(b.model(at)) };
    expect(() => merge("subtractTestNonNegative")).toThrow(
      expect.objectContaining({ code: "NEGATIVE_AMOUNT", at, ...amounts }),
    );
  });
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test("a range is clipped, with the earlier step in force at its start", () => {
  const timeline = new Timeline([{ at: 0, amount: { gpu: 1 } }]);
  expect(String(timeline.range({ start: 5, end: 7 }))).toBe("5: gpu=1\n7: 0");
  expect(timeline.range().steps()).toEqual(timeline.steps());
});

test.each([
  ["a resource with no total is left out", { a: 9n, b: 1n }, { b: 2n }, { b: 4n }, -1],
  ["shares are exact", { a: 2n ** 60n + 1n }, { b: 2n ** 60n }, { a: 3n, b: 3n }, 1],
  ["with no totals, larger in one and smaller in none wins", { a: 1n, b: 1n }, { a: 1n }, {}, 1],
  ["with no totals, mixed amounts tie", { a: 5n }, { b: 1n }, {}, 0],
])("dominant: %s", (_, a, b, total, order) => {
  expect(dominantCalculator(a, b, total)).toBe(order);
});

test("an unknown operator is refused", () => {
  expect(() => new Timeline().merge(new Timeline(), "times")).toThrow(withCode("INVALID_OPERATOR"));
});
