import fc from "fast-check";
import { expect, test } from "vitest";
import { Timeline } from "../src/index.js";
import { withCode } from "./model.js";

const STORED =
  '{"version":1,"resources":["gpu","memory"],"units":["3600","4","1024"],"rows":",,;2,1,2;1,-1,-1"}';

test("any timeline survives encoding", () => {
  const time = fc.oneof(fc.maxSafeInteger(), fc.constant(-Infinity));
  const value = fc.bigInt(1n - 2n ** 127n, 2n ** 127n - 1n);
  const amount = fc.dictionary(fc.constantFrom("cpu", "a,;b", "__proto__"), value);
  const steps = fc.uniqueArray(fc.record({ at: time, amount }), { selector: ({ at }) => at });
  const survives = fc.property(steps, (list) => {
    const timeline = new Timeline(list.toSorted((a, b) => a.at - b.at));
    expect(Timeline.decode(timeline.encode()).steps()).toEqual(timeline.steps());
  });
  fc.assert(survives, { seed: 1, numRuns: 300 });
});

test("version 1 stays as it is, and depends on the steps alone", () => {
  const timeline = new Timeline();
  timeline.add({ start: 0, end: 1 }, { gone: 1 });
  timeline.remove({ start: 0, end: 1 }, { gone: 1 });
  timeline.add({ start: 7200, end: Infinity }, { memory: 1024 });
  timeline.add({ start: 7200, end: 10_800 }, { memory: 1024, gpu: 4 });
  expect(timeline.encode()).toBe(STORED);
});

test("a newer version is refused", () => {
  expect(() => Timeline.decode('{"version":2}')).toThrow(withCode("UNSUPPORTED_VERSION"));
});

test.each([
  ["cut short", STORED.slice(0, -5)],
  ["not an object", "[]"],
  ["without fields", '{"version":1}'],
  ["a resource twice", STORED.replace("memory", "gpu")],
  ["a cell too few", STORED.replace("2,1,2", "2,1")],
  ["a cell that is no integer", STORED.replace("2,1,2", "2,1,0x2")],
  ["time going back", STORED.replace(";1,", ";-1,")],
  ["time out of range", STORED.replace(";1,", ";9007199254740991,")],
])("damaged text is refused: %s", (_, text) => {
  expect(() => Timeline.decode(text)).toThrow(withCode("INVALID_ENCODING"));
});
