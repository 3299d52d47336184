import fc from "fast-check";
import { expect, test } from "vitest";
import { Timeline } from "../src/index.js";
import {
  amountOf,
  build,
  changes,
  extreme,
  INSTANTS,
  pair,
  range,
  stepsOf,
  windowIn,
  withCode,
} from "./model.js";

test("steps, intervals and readings agree with the model", () => {
  const agrees = fc.property(changes, (list) => {
    const { timeline, model } = build(list);
    const steps = stepsOf(model);
    expect([...timeline]).toEqual(steps);
    expect(INSTANTS.map((time) => timeline.at(time))).toEqual(
      INSTANTS.map((time) => amountOf(model(time))),
    );
    expect([timeline.isEmpty, timeline.earliestTime, timeline.latestTime]).toEqual([
      steps.length === 0,
      steps[0]?.at,
      steps.at(-1)?.at,
    ]);
    expect(timeline.intervals()).toEqual(
      steps
        .slice(0, -1)
        .map(({ at, amount }, index) => ({ start: at, end: steps[index + 1].at, amount })),
    );
  });
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test("removing what was added restores the steps exactly", () => {
  const restores = fc.property(changes, changes, (kept, undone) => {
    const { timeline } = build([...undone, ...kept]);
    for (const [window, amount] of undone) timeline.remove(window, amountOf(amount));
    expect(timeline.steps()).toEqual(build(kept).timeline.steps());
  });
  fc.assert(restores, { seed: 1 });
});

test.each([
  ["around zero", -150, 1],
  ["far apart", -(2 ** 52), 2 ** 44],
])("extremes stay right between updates, with steps %s", (_, origin, unit) => {
  const length = 300;
  const scaled = ({ start, end }) => ({ start: origin + start * unit, end: origin + end * unit });
  const round = fc.tuple(windowIn(0, length), pair, windowIn(0, length), fc.boolean());
  const wide = fc.tuple(fc.integer({ min: -999, max: 999 }), fc.integer({ min: -999, max: 999 }));
  const initial = fc.array(wide, { minLength: length, maxLength: length });
  const agrees = fc.property(initial, fc.array(round, { minLength: 20 }), (values, rounds) => {
    const model = values.map((each) => [...each]);
    const timeline = new Timeline(
      model.map((each, at) => ({ at: origin + at * unit, amount: amountOf(each) })),
    );
    for (const [{ start, end }, [memory, cores], window, isShort] of rounds) {
      const changed = { start, end: isShort ? Math.min(start + 1, end) : end };
      timeline.add(scaled(changed), { memory: memory * 500, cores });
      for (const at of range(changed.start, changed.end))
        model[at] = [model[at][0] + memory * 500, model[at][1] + cores];
      const inside = model.slice(window.start, window.end);
      if (inside.length === 0) continue;
      expect(timeline.min(scaled(window))).toEqual(extreme(Math.min, inside));
      expect(timeline.max(scaled(window))).toEqual(extreme(Math.max, inside));
    }
    expect(timeline.max({ start: -Infinity, end: Infinity })).toEqual(
      extreme(Math.max, [[0, 0], ...model]),
    );
  });
  fc.assert(agrees, { seed: 1, numRuns: 40 });
});

test("periodic maxima and shifts agree with the model", () => {
  const agrees = fc.property(
    changes,
    fc.integer({ min: -12, max: 12 }),
    fc.integer({ min: 1, max: 6 }),
    (list, tick, period) => {
      const { timeline, model } = build(list);
      const samples = range(0, 30).map((count) => model(tick + count * period));
      expect(timeline.periodicMax(tick, period)).toEqual(extreme(Math.max, samples));
      const before = timeline.min({ start: 0, end: 5 });
      timeline.shift(tick);
      expect(timeline.steps()).toEqual(
        stepsOf(model).map(({ at, amount }) => ({ at: at + tick, amount })),
      );
      expect(timeline.min({ start: tick, end: tick + 5 })).toEqual(before);
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test("unbounded ends stay unbounded", () => {
  const timeline = new Timeline([
    { at: 5, amount: { gpu: 1 } },
    { at: 6, amount: { gpu: 1 } },
  ]);
  timeline.add({ start: -Infinity, end: 0 }, { gpu: 2 });
  timeline.add({ start: -Infinity, end: Infinity }, { gpu: 1 });
  timeline.shift(10);
  expect(String(timeline)).toBe("-Infinity: gpu=3\n10: gpu=1\n15: gpu=2");
  expect(timeline.periodicMax(10, Number.MAX_SAFE_INTEGER)).toEqual({ gpu: 2n });
});

test("above 100 steps, only their number and ends are printed", () => {
  const timeline = new Timeline(range(1, 102).map((at) => ({ at, amount: { gpu: at } })));
  expect(String(timeline)).toBe("101 steps from 1 to 101");
});

test("amounts are exact under any name, and a returned one is the caller's own", () => {
  const timeline = new Timeline();
  const window = { start: 0, end: 1 };
  timeline.add(window, { ["__proto__"]: 2n ** 70n });
  timeline.add(window, { ["__proto__"]: 1, constructor: 1 });
  timeline.at(0).constructor = 5n;
  expect(Object.entries(timeline.at(0))).toEqual([
    ["__proto__", 2n ** 70n + 1n],
    ["constructor", 1n],
  ]);
});

test.each([
  ["a reversed interval", "INVALID_TIME", (t) => t.add({ start: 2, end: 1 }, {})],
  ["a fractional time", "INVALID_TIME", (t) => t.remove({ start: 0.5, end: 1 }, { gpu: 1 })],
  ["a time that is not a number", "INVALID_TIME", (t) => t.at(Number.NaN)],
  ["an empty window", "INVALID_TIME", (t) => t.min({ start: 1, end: 1 })],
  ["a period of zero", "INVALID_TIME", (t) => t.periodicMax(0, 0)],
  ["steps out of order", "INVALID_TIME", (t) => new Timeline(t.steps().reverse())],
  ["an inexact number", "INVALID_AMOUNT", (t) => t.add({ start: 0, end: 1 }, { gpu: 2 ** 53 })],
  ["a sum past the limit", "OVERFLOW", (t) => t.add({ start: 0, end: 20 }, { gpu: 2n ** 126n })],
  ["a shift past the safe integers", "OVERFLOW", (t) => t.shift(Number.MAX_SAFE_INTEGER - 7)],
])("%s fails with %s and changes nothing", (_, code, act) => {
  const steps = [
    { at: 5, amount: { gpu: 2n ** 126n } },
    { at: 10, amount: {} },
  ];
  const timeline = new Timeline(steps);
  expect(() => act(timeline)).toThrow(withCode(code));
  expect(timeline.steps()).toEqual(steps);
});
