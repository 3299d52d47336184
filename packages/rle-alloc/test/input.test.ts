import fc from "fast-check";
import { expect, test } from "vitest";
import { dominantCalculator, memoryCalculator, Timeline } from "../src/index.js";

const window = { start: 0, end: 10 };
const request = { demand: { gpu: 1 }, capacity: { gpu: 100 } };
const slot = { ...request, duration: 1, notBefore: 0 };
const average = { ...slot, average: { gpu: 1 }, period: 5 };
const holding = (amount) =>
  new Timeline([
    { at: 0, amount },
    { at: 10, amount: {} },
  ]);

test("windows may come from an iterator, and book what adding each would", () => {
  const windows = fc.array(
    fc.tuple(fc.nat(9), fc.nat(5)).map(([start, length]) => ({ start, end: start + length })),
  );
  const agrees = fc.property(windows, (list) => {
    const [booked, added] = [new Timeline(), new Timeline()];
    expect(booked.book(list.values(), request)).toEqual({ booked: true });
    for (const each of list) added.add(each, request.demand);
    expect(booked.steps()).toEqual(added.steps());
    expect(booked.busiest(list.values(), 3)).toEqual(added.busiest(list, 3));
  });
  fc.assert(agrees, { seed: 1 });
});

test("minEach and maxEach take each resource apart", () => {
  const [a, b] = [holding({ gpu: 1, cpu: 8 }), holding({ gpu: 7, cpu: 2, disk: 1 })];
  expect(a.merge(b, "maxEach").at(0)).toEqual({ gpu: 7n, cpu: 8n, disk: 1n });
  expect(a.merge(b, "minEach").at(0)).toEqual({ gpu: 1n, cpu: 2n });
});

test.each([[new Map([["gpu", 1]])], [4], [[4]], ["4"], [undefined], [Promise.resolve({})]])(
  "%o is no amount, wherever one is taken",
  (bad) => {
    const use = holding({ gpu: 1 });
    const calls = [
      () => holding(bad),
      () => use.add(window, bad),
      () => use.remove(window, bad),
      () => use.book([window], { ...request, demand: bad }),
      () => use.book([window], { ...request, capacity: bad }),
      () => use.shortfalls([window], { ...request, demand: bad }),
      () => use.earliestSlot({ ...slot, demand: bad }),
      () => use.earliestWithinAverage({ ...average, demand: bad }),
      () => use.earliestWithinAverage({ ...average, average: bad }),
      () => use.merge(use, "max", { total: bad ?? 0 }),
      () => memoryCalculator(bad, {}, {}),
      () => dominantCalculator({}, {}, bad),
    ];
    for (const call of calls)
      expect(call).toThrow(expect.objectContaining({ code: "INVALID_AMOUNT" }));
    expect(use.steps()).toEqual(holding({ gpu: 1 }).steps());
  },
);

test.each([
  ["windows must be a list", (use) => use.book(window, request)],
  ["windows must be a list", (use) => use.busiest("", 1)],
  ["An interval must be", (use) => use.book([window, null], request)],
  ["start must be a safe integer, got a Date", (use) => use.min({ start: new Date(), end: 1 })],
  ["The request must", (use) => use.book([window])],
  ["The request must", (use) => use.earliestSlot(4)],
  ["The request must", (use) => use.earliestWithinAverage()],
  ["other must be a Timeline", (use) => use.merge(use.steps(), "add")],
  ["as { window }", (use) => use.merge(use, "add", window)],
  ["options must be an object", (use) => use.merge(use, "max", dominantCalculator)],
  ["What a calculator returns", (use) => use.merge(use, "min", { calculator: () => true })],
  ["steps must be a list", () => new Timeline({ calculator: dominantCalculator })],
  ["it is not a string", (use) => Timeline.decode(JSON.parse(use.encode()))],
])("refused: %s", (message, call) => {
  const use = new Timeline();
  expect(() => call(use)).toThrow(message);
  expect(use.isEmpty).toBe(true);
});

test("a calculator refuses a quantity as text, which would tie with anything", () => {
  expect(() => memoryCalculator({ memory: "2Gi" }, { memory: 1n }, {})).toThrow("got a string");
  expect(() => dominantCalculator({ cpu: "2m" }, { cpu: 1n }, {})).toThrow("got a string");
});
