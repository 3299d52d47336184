import { getEventListeners } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { ManualClock, sleep, systemClock } from "../src/index.js";

test("manual timers fire in order, each at its own time, unless cancelled", () => {
  const clock = new ManualClock(100);
  const fired = [];
  const note = (name) => () => fired.push(`${name}@${clock.now()}`);
  clock.setTimer(30, note("late"));
  clock.setTimer(10, () => clock.setTimer(5, note("nested")));
  clock.setTimer(20, note("cancelled"))();
  clock.setTimer(51, note("beyond"));
  clock.advance(50);
  expect(fired).toEqual(["nested@115", "late@130"]);
  expect(clock.now()).toBe(150);
});

test("a system timer can be months long, and can be cancelled half way", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const days = 86_400_000;
  const [kept, cancelled] = [vi.fn(), vi.fn()];
  systemClock.setTimer(90 * days, kept);
  const cancel = systemClock.setTimer(90 * days, cancelled);
  vi.advanceTimersByTime(90 * days - 1);
  expect(kept).not.toHaveBeenCalled();
  cancel();
  vi.advanceTimersByTime(1);
  expect(kept).toHaveBeenCalledOnce();
  expect(cancelled).not.toHaveBeenCalled();
});

test("sleep leaves no listener behind, and rejects with the signal's reason", async () => {
  const clock = new ManualClock();
  const controller = new AbortController();
  const { signal } = controller;
  const finished = sleep(10, { clock, signal });
  clock.advance(10);
  await finished;
  expect(getEventListeners(signal, "abort")).toEqual([]);

  const interrupted = sleep(10, { clock, signal });
  controller.abort("stop");
  await expect(interrupted).rejects.toBe("stop");
  await expect(sleep(10, { clock, signal })).rejects.toBe("stop");
});
