import { expect, test } from "vitest";
import * as core from "../src/index.js";

const { formatQuantity, hasCode, ManualClock, parseQuantity, sleep, systemClock } = core;

test.each([
  ["delayMs must be a number of milliseconds, got NaN", () => sleep(Number.NaN)],
  ["got undefined", () => sleep()],
  ["got a string", () => sleep("1s")],
  ["options must be an object, got an AbortSignal", () => sleep(1, AbortSignal.abort())],
  ["signal must be an AbortSignal", () => sleep(1, { signal: new AbortController() })],
  ["clock must be a Clock", () => sleep(1, { clock: Date })],
  ["delayMs must", () => systemClock.setTimer(Number.NaN, () => {})],
  ["delayMs must", () => new ManualClock().setTimer(() => {}, 1)],
  ["callback must", () => new ManualClock().setTimer(1)],
  ["now must be a number of milliseconds, got a Date", () => new ManualClock(new Date())],
  ["elapsedMs must", () => new ManualClock().advance("10s")],
  ["elapsedMs must", () => new ManualClock().advanceAsync(Number.NaN)],
  ["signal must", () => core.unlessAborted(Promise.resolve(), {})],
  ["setbacks must", () => core.backoffMs(undefined, 1)],
  ["maxMs must", () => core.backoffMs(1)],
  ["A duration must be a string", () => core.parseDuration(["1s"])],
  ["options must be an object", () => core.parseDuration("1d", true)],
  ["amount must", () => formatQuantity({ nano: 0 })],
  ["amount must", () => formatQuantity("1Gi")],
  ["format must", () => formatQuantity({ milli: 1n }, "binary")],
])("refused: %s", async (message, call) => {
  const error = await (async () => call())().catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(hasCode(error, "INVALID_ARGUMENT")).toBe(true);
  expect(hasCode(error, "INVALID_QUANTITY")).toBe(false);
});

test("advanceAsync plays a loop of sleeps out, however many promises lie between them", async () => {
  const clock = new ManualClock();
  const woken = [];
  void (async () => {
    for (;;) {
      for (let turn = 0; turn < 200; turn++) await undefined;
      await sleep(1000, { clock });
      woken.push(clock.now() / 1000);
    }
  })();
  await clock.advanceAsync(10_500);
  expect(woken).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(clock.now()).toBe(10_500);
});

test("a quantity prints, stays plain data, and is never compared as text", () => {
  const quantity = parseQuantity("1.5Gi");
  expect([`${quantity}`, String(quantity), quantity.toString()]).toEqual(Array(3).fill("1536Mi"));
  expect(structuredClone(quantity)).toStrictEqual(quantity);
  expect(() => quantity < parseQuantity("2Mi")).toThrow("by their nano");
  expect(parseQuantity(0.5).canonical).toBe("500m");
  expect(() => parseQuantity(["1"])).toThrow("got a list");
});

test("dates and maps are not JSON objects, and do not pass for empty ones", () => {
  expect([new Date(), new Map(), [], null].filter(core.isJsonObject)).toEqual([]);
  expect(core.isJsonObject(Object.create(null))).toBe(true);
  expect(core.jsonEqual(new Date(0), new Date(1))).toBe(false);
  expect(core.jsonEqual({}, new Map([[1, 2]]))).toBe(false);
});

test("whatever has a signal serves as the options", async () => {
  const controller = new AbortController();
  controller.abort("stop");
  await expect(sleep(1, controller)).rejects.toBe("stop");
  const request = new Request("http://localhost", controller);
  await expect(sleep(1, request)).rejects.toBe("stop");
});
