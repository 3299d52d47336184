import { ManualClock } from "@slipway/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { WorkQueue } from "../src/index.js";

const withCode = (code) => expect.objectContaining({ code });

class Model {
  queue = [];
  working = new Set();
  again = new Set();
  due = new Map();
  now = 0;

  add(key) {
    if (this.working.has(key)) this.again.add(key);
    else if (!this.queue.includes(key)) this.queue.push(key);
  }
  addAfter(key, delayMs) {
    if (delayMs === 0) this.add(key);
    else if (this.now + delayMs < (this.due.get(key) ?? Infinity)) {
      this.due.delete(key);
      this.due.set(key, this.now + delayMs);
    }
  }
  tryTake() {
    const key = this.queue.shift();
    if (key) this.working.add(key);
    return key;
  }
  done(key) {
    this.working.delete(key);
    if (this.again.delete(key)) this.add(key);
  }
  cancel(key) {
    this.queue = this.queue.filter((other) => other !== key);
    this.again.delete(key);
    this.due.delete(key);
  }
  held() {
    return [...this.queue, ...this.working, ...this.due.keys()];
  }
  tick() {
    this.now++;
    for (const [key, at] of this.due) if (at === this.now && this.due.delete(key)) this.add(key);
  }
}

test("any run of operations agrees with the model", () => {
  const operation = fc.tuple(
    fc.constantFrom("add", "addAfter", "tryTake", "tryTake", "done", "done", "cancel", "tick"),
    fc.constantFrom("a", "b", "c", "d"),
    fc.nat(3),
  );
  const agrees = fc.property(fc.array(operation, { maxLength: 60, size: "max" }), (operations) => {
    const clock = new ManualClock();
    const queue = new WorkQueue({ clock, maxKeys: 3 });
    const model = new Model();
    for (const [name, key, delayMs] of operations) {
      if (name === "tick") {
        clock.advance(1);
        model.tick();
      } else if (name === "done" && !model.working.has(key)) {
        expect(() => queue.done(key)).toThrow(withCode("NOT_IN_WORK"));
      } else if (name.startsWith("add") && new Set([key, ...model.held()]).size > 3) {
        expect(() => queue[name](key, delayMs)).toThrow(withCode("QUEUE_FULL"));
      } else {
        expect(queue[name](key, delayMs)).toBe(model[name](key, delayMs));
      }
      expect([queue.size, queue.inWork]).toEqual([model.queue.length, model.working.size]);
    }
  });
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test("order holds through thousands of adds, takes and cancels", () => {
  const operation = fc.tuple(
    fc.constantFrom("add", "add", "add", "take", "cancel"),
    fc.integer({ min: 1, max: 99 }),
  );
  const queue = new WorkQueue();
  const model = new Model();
  for (const [name, key] of fc.sample(operation, { seed: 1, numRuns: 10_000 })) {
    const [ours, expected] = [queue, model].map((each) => {
      if (name !== "take") return each[name](key);
      const taken = each.tryTake();
      if (taken) each.done(taken);
      return taken;
    });
    expect(ours).toBe(expected);
  }
  expect(queue.size).toBe(model.queue.length);
});

test("workers never share a key, and every add is followed by work on it", async () => {
  const keys = fc.array(fc.nat(3), { maxLength: 30, size: "max" });
  const holds = fc.asyncProperty(fc.scheduler(), keys, async (scheduler, added) => {
    const queue = new WorkQueue();
    const inWork = new Set();
    const unseen = new Set();
    const workers = [1, 2, 3].map(async () => {
      for await (const key of queue) {
        expect(inWork.has(key)).toBe(false);
        inWork.add(key);
        unseen.delete(key);
        await scheduler.schedule(Promise.resolve());
        inWork.delete(key);
      }
    });
    const adds = added.map(async (key) => {
      await scheduler.schedule(Promise.resolve());
      unseen.add(key);
      queue.add(key);
    });
    const drained = Promise.all(adds).then(() => queue.drain());
    await scheduler.waitFor(Promise.all([drained, ...workers]));
    expect([...unseen, ...inWork]).toEqual([]);
  });
  await fc.assert(holds, { seed: 1 });
});

test("backoff doubles for each key up to the cap, until the key is forgotten", () => {
  const clock = new ManualClock();
  const queue = new WorkQueue({ clock, backoff: { baseMs: 10, maxMs: 50, jitter: 0 } });
  expect([..."aaaab"].map((key) => queue.retry(key))).toEqual([10, 20, 40, 50, 10]);
  clock.advance(9);
  expect(queue.size).toBe(0);
  clock.advance(1);
  expect([queue.size, queue.failures("a")]).toEqual([2, 4]);
  queue.forget("a");
  expect(queue.retry("a")).toBe(10);
});

test("jitter shortens a delay, at the cap too", () => {
  const backoff = { baseMs: 100, maxMs: 200, jitter: 0.5, random: () => 0.5 };
  const queue = new WorkQueue({ clock: new ManualClock(), backoff });
  const delays = Array.from({ length: 2000 }, () => queue.retry("a"));
  expect([...new Set(delays)]).toEqual([75, 150]);
});

test("a full queue refuses new keys, but never those that it holds", () => {
  const queue = new WorkQueue({ maxKeys: 2, clock: new ManualClock() });
  queue.add("a");
  queue.addAfter("b", 10);
  queue.tryTake();
  expect(() => queue.add("c")).toThrow(withCode("QUEUE_FULL"));
  queue.retry("a");
  queue.cancel("b");
  queue.add("c");
  expect(queue.tryTake()).toBe("c");
});

test.each([{ maxKeys: 0 }, { backoff: { jitter: 2 } }, { backoff: { baseMs: -1 } }])(
  "%j is refused",
  (options) => {
    expect(() => new WorkQueue(options)).toThrow(withCode("INVALID_ARGUMENT"));
  },
);

test("drain waits for keys that come back, and drops delayed and later ones", async () => {
  const clock = new ManualClock();
  const queue = new WorkQueue({ clock });
  queue.add("a");
  await queue.take();
  queue.add("a");
  queue.addAfter("delayed", 10);
  let isDrained = false;
  const drained = queue.drain().then(() => {
    isDrained = true;
  });
  queue.add("later");
  clock.advance(10);
  const takes = Promise.all([queue.take(), queue.take()]);
  queue.done("a");
  expect(await takes).toEqual(["a", undefined]);
  expect(isDrained).toBe(false);
  queue.done("a");
  await drained;
  expect([queue.isShutDown, await queue.take()]).toEqual([true, undefined]);
});

test("an abort ends a wait and takes nothing", async () => {
  const queue = new WorkQueue();
  const controller = new AbortController();
  const { signal } = controller;
  const waiting = queue.consume({ signal }).next();
  controller.abort("stop");
  queue.add("a");
  await expect(waiting).rejects.toBe("stop");
  await expect(queue.take({ signal })).rejects.toBe("stop");
  await expect(queue.drain({ signal })).rejects.toBe("stop");
  expect(queue.size).toBe(1);
});

test("leaving a loop finishes its key", async () => {
  const queue = new WorkQueue();
  queue.add("a");
  queue.add("b");
  for await (const _ of queue) break;
  expect([queue.size, queue.inWork]).toEqual([1, 0]);
});

test("a missing key is refused, since it would end a worker's loop", () => {
  const queue = new WorkQueue();
  expect(() => queue.add(undefined)).toThrow(withCode("INVALID_ARGUMENT"));
  expect(() => queue.addAfter(null, 1)).toThrow(withCode("INVALID_ARGUMENT"));
});
