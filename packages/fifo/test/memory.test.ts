import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { HistoricalFifo, WorkQueue } from "../src/index.js";

const KEYS = 1_000_000;
/** Keeping even one pointer for each key would take four times this. */
const SLACK_BYTES = 2_000_000;

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function liveHeap() {
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

test("a work queue keeps nothing of a million finished keys", () => {
  const queue = new WorkQueue();
  const floor = liveHeap();
  for (let key = 0; key < KEYS; key++) queue.add(key);
  while (queue.size > 0) queue.done(queue.tryTake());
  expect(liveHeap() - floor).toBeLessThan(SLACK_BYTES);
  expect(queue.inWork).toBe(0);
});

test("a queue with history keeps nothing of a million expired keys", () => {
  const clock = new ManualClock();
  const fifo = new HistoricalFifo({ keyOf: Number, copy: Number, clock, lingerMs: 100 });
  const floor = liveHeap();
  for (let key = 0; key < KEYS; key++) {
    fifo.add(key);
    fifo.tryPop();
    clock.advance(1);
  }
  expect(liveHeap() - floor).toBeLessThan(SLACK_BYTES);
  expect(fifo.poll(KEYS - 1, ["popped"])).toBe(true);
});
