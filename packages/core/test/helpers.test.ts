import { backoffMs, parseDuration, unlessAborted } from "@slipway/core";
import { expect, test } from "vitest";

test.each([
  ["2h30m", 9_000_000],
  ["1.5s", 1500],
  ["10ms", 10],
  ["", undefined],
  ["5", undefined],
  ["-1s", undefined],
  ["1h 5m", undefined],
])("the duration %j is %s ms", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each([
  [1, 100],
  [4, 800],
  [2000, 5000],
])("after %i setbacks, a backoff is from half of %i ms to all of it", (setbacks, ceiling) => {
  const delayMs = backoffMs(setbacks, 5000);
  expect(delayMs).toBeGreaterThanOrEqual(ceiling / 2);
  expect(delayMs).toBeLessThanOrEqual(ceiling);
});

test("unlessAborted gives the work's result, or the signal's reason", async () => {
  const stop = new AbortController();
  expect(await unlessAborted(Promise.resolve(1), stop.signal)).toBe(1);
  const waiting = unlessAborted(new Promise(() => {}), stop.signal);
  stop.abort("late");
  await expect(waiting).rejects.toBe("late");
});
