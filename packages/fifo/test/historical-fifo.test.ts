import { getEventListeners } from "node:events";
import { ManualClock } from "@slipway/core";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { HistoricalFifo } from "../src/index.js";

const KINDS = ["added", "updated", "popped", "deleted"];
const IDS = ["a", "b", "c", "d"];

function setUp(options = {}) {
  const clock = new ManualClock();
  const events = [];
  const onEvent = ({ kind, key }) => events.push(`${kind} ${key}`);
  const fifo = new HistoricalFifo({ keyOf: ({ id }) => id, clock, onEvent, ...options });
  return { fifo, clock, events };
}

/** The rules, over a plain array and a record that never forgets. */
class Model {
  queue = [];
  last = {};
  events = [];
  now = 0;

  state(id) {
    const last = this.last[id];
    return this.queue.includes(id) || this.now <= last?.at + 10 ? last.kind : undefined;
  }
  note(kind, value) {
    this.last[value.id] = { kind, value, at: this.now };
    this.events.push({ kind, key: value.id, value });
  }
  add(value) {
    const isLive = this.queue.includes(value.id);
    if (!isLive) this.queue.push(value.id);
    this.note(isLive ? "updated" : "added", value);
  }
  delete(id) {
    if ([undefined, "deleted"].includes(this.state(id))) return false;
    this.queue = this.queue.filter((other) => other !== id);
    this.note("deleted", this.last[id].value);
    return true;
  }
  tryPop() {
    const value = this.last[this.queue.shift()]?.value;
    if (value) this.note("popped", value);
    return value;
  }
  replace(values) {
    const listed = new Map(values.map((value) => [value.id, value]));
    for (const id of IDS) if (!listed.has(id)) this.delete(id);
    for (const value of listed.values()) this.add(value);
    this.queue = [...listed.keys()];
  }
}

test("any run of operations agrees with the model", () => {
  const id = fc.constantFrom(...IDS);
  const value = fc.record({ id, version: fc.nat(2) });
  const operation = fc.oneof(
    fc.tuple(fc.constant("add"), value),
    fc.tuple(fc.constant("delete"), id),
    fc.tuple(fc.constant("tryPop")),
    fc.tuple(fc.constant("replace"), fc.array(value, { maxLength: 4 })),
    fc.tuple(fc.constant("advance"), fc.constantFrom(1, 5, 10)),
  );
  // The deletions of one replace come first, in no promised order.
  const comparable = (events) => {
    const count = events.filter(({ kind }) => kind === "deleted").length;
    const deletions = events.slice(0, count).sort((a, b) => a.key.localeCompare(b.key));
    return [...deletions, ...events.slice(count)];
  };
  const agrees = fc.property(fc.array(operation, { maxLength: 40, size: "max" }), (operations) => {
    const events = [];
    const { fifo, clock } = setUp({ lingerMs: 10, onEvent: (event) => events.push(event) });
    const model = new Model();
    for (const [name, argument] of operations) {
      if (name === "advance") {
        clock.advance(argument);
        model.now += argument;
      } else {
        expect(fifo[name](argument)).toEqual(model[name](argument));
      }
      expect(comparable(events.splice(0))).toEqual(model.events.splice(0));
      expect([...fifo]).toEqual(model.queue.map((each) => model.last[each].value));
      expect(IDS.map((each) => KINDS.find((kind) => fifo.poll(each, [kind])))).toEqual(
        IDS.map((each) => model.state(each)),
      );
    }
  });
  fc.assert(agrees, { seed: 1, numRuns: 200 });
});

test("a deleted key loses its place", async () => {
  const { fifo } = setUp();
  fifo.add({ id: "a" });
  fifo.update({ id: "b" });
  fifo.delete("a");
  fifo.add({ id: "a" });
  fifo.resync();
  expect([await fifo.pop(), await fifo.pop()]).toEqual([{ id: "b" }, { id: "a" }]);
});

test("reads see queued keys only", () => {
  const { fifo } = setUp();
  fifo.replace(IDS.map((id) => ({ id, version: 1 })));
  fifo.tryPop();
  fifo.delete("b");
  expect(IDS.map((id) => fifo.get(id)?.version)).toEqual([undefined, undefined, 1, 1]);
  expect(fifo.getByValue({ id: "c" })).toEqual({ id: "c", version: 1 });
  expect([fifo.size, fifo.keys(), fifo.keySet()]).toEqual([2, ["c", "d"], new Set(["c", "d"])]);
});

test("keys linger for five minutes, or for ever if asked", () => {
  const stillKnown = (options, elapsedMs) => {
    const { fifo, clock } = setUp(options);
    fifo.add({ id: "a" });
    fifo.tryPop();
    clock.advance(elapsedMs);
    return fifo.delete("a");
  };
  expect(stillKnown({}, 300_000)).toBe(true);
  expect(stillKnown({}, 300_001)).toBe(false);
  expect(stillKnown({ lingerMs: Infinity }, 1e15)).toBe(true);
  expect(() => setUp({ lingerMs: Number.NaN })).toThrow(/lingerMs must be a number at least 0/);
});

test("no caller can alter a stored value", () => {
  const seen = [];
  const spoil = (value) => seen.push(value.tags.splice(0));
  const { fifo } = setUp({ onEvent: ({ value }) => spoil(value) });
  const original = { id: "a", tags: ["kept"] };
  fifo.add(original);
  for (const value of [original, fifo.get("a"), ...fifo.values(), fifo.tryPop()]) spoil(value);
  fifo.delete("a");
  expect(seen).toEqual(Array(7).fill(["kept"]));
});

test("a replace that fails changes nothing", () => {
  const { fifo, events } = setUp();
  fifo.add({ id: "a" });
  expect(() => fifo.replace([{ id: "b" }, { id: "c", uncopyable() {} }])).toThrow();
  expect([fifo.keys(), events]).toEqual([["a"], ["added a"]]);
});

test("each value goes to the longest waiting, and an abort takes nothing", async () => {
  const { fifo, events } = setUp();
  const controller = new AbortController();
  const { signal } = controller;
  const [first, aborted, third] = [fifo.pop(), fifo.pop({ signal }), fifo.pop()];
  controller.abort("stop");
  fifo.replace([{ id: "a" }, { id: "b" }, { id: "c" }]);
  await expect(aborted).rejects.toBe("stop");
  await expect(fifo.pop({ signal })).rejects.toBe("stop");
  expect([await first, await third]).toEqual([{ id: "a" }, { id: "b" }]);
  expect(events).toEqual(["added a", "added b", "added c", "popped a", "popped b"]);
});

test("a value is never lost to a timeout, whichever comes first", async () => {
  const { fifo, clock } = setUp();
  const { signal } = new AbortController();
  const inTime = fifo.popWithin(10, { signal });
  fifo.add({ id: "a" });
  const tooLate = fifo.popWithin(10, { signal });
  clock.advance(10);
  fifo.add({ id: "b" });
  expect([await inTime, await tooLate]).toEqual([{ id: "a" }, undefined]);
  expect(await fifo.popWithin(0)).toEqual({ id: "b" });
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("a listener may call the queue, and events stay in order", () => {
  const events = [];
  const { fifo } = setUp({
    onEvent({ kind, key }) {
      if (kind === "added" && key === "a") fifo.delete("b");
      events.push(`${kind} ${key}`);
    },
  });
  fifo.replace([{ id: "a" }, { id: "b" }]);
  expect(events).toEqual(["added a", "added b", "deleted b"]);
});

test("a listener's error is raised on its own, and loses no value", () => {
  const deferred = vi.spyOn(globalThis, "queueMicrotask").mockImplementation(() => {});
  onTestFinished(() => deferred.mockRestore());
  const { fifo } = setUp({ onEvent: ({ kind }) => expect.fail(kind) });
  fifo.add({ id: "a" });
  expect(fifo.tryPop()).toEqual({ id: "a" });
  expect(deferred.mock.calls[1][0]).toThrow("popped");
});

function throughQueue(data) {
  const { fifo } = setUp();
  fifo.add({ id: "a", data });
  return fifo.tryPop().data;
}

test("a copy equals its value and shares no part with it", () => {
  const parts = (value) =>
    typeof value === "object" && value ? [value, ...Object.values(value).flatMap(parts)] : [];
  const key = fc.constantFrom("a", "b", "__proto__");
  const copies = fc.property(fc.anything({ key, withDate: true, withMap: true }), (data) => {
    const copy = throughQueue(data);
    expect(copy).toEqual(structuredClone(data));
    expect(parts(copy).filter((part) => parts(data).includes(part))).toEqual([]);
  });
  fc.assert(copies, { seed: 1, numRuns: 300 });
});

test("a value may contain itself", () => {
  const ring = {};
  Object.assign(ring, { left: ring, right: ring });
  const copy = throughQueue(ring);
  expect(copy).not.toBe(ring);
  expect(copy.left).toBe(copy);
});
