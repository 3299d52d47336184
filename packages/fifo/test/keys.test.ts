import { ManualClock } from "@slipway/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { HistoricalFifo, WorkQueue } from "../src/index.js";

const idOf = ({ namespace, name }) => `${namespace}/${name}`;
const key = (name) => ({ namespace: "shop", name });

test("with idOf, a queue of fresh objects does what a queue of their ids does", () => {
  const methods = ["add", "addAfter", "retry", "forget", "failures", "cancel", "done", "tryTake"];
  const steps = fc.tuple(fc.constantFrom(...methods, "tick"), fc.constantFrom("a", "b", "c"));
  const agrees = fc.property(fc.array(steps, { size: "medium" }), (script) => {
    const play = (options, keyOf, print) => {
      const clock = new ManualClock();
      const queue = new WorkQueue({ ...options, clock, maxKeys: 2, backoff: { jitter: 0 } });
      return script.map(([method, name]) => {
        try {
          const result = method === "tick" ? clock.advance(5) : queue[method](keyOf(name), 7);
          return [method === "tryTake" && result ? print(result) : result, queue.size];
        } catch (error) {
          return error.message;
        }
      });
    };
    expect(play({ idOf }, key, idOf)).toEqual(play({}, (name) => `shop/${name}`, String));
  });
  fc.assert(agrees, { seed: 1 });
});

test("the key added last is handed out, and without idOf objects stay apart", async () => {
  const queue = new WorkQueue({ idOf });
  const plain = new WorkQueue();
  for (const version of [1, 2]) {
    for (const each of [queue, plain]) each.add({ ...key("web"), version });
  }
  expect([queue.size, plain.size]).toEqual([1, 2]);
  expect(await queue.take()).toEqual({ ...key("web"), version: 2 });
});

test("a HistoricalFifo finds equal keys by idOf", () => {
  const fifo = new HistoricalFifo({ keyOf: ({ name }) => key(name), idOf });
  fifo.replace([{ name: "a" }, { name: "b" }, { name: "a", version: 2 }]);
  fifo.add({ name: "b", version: 3 });
  expect(fifo.keys()).toEqual([key("a"), key("b")]);
  expect(fifo.get(key("a"))).toEqual({ name: "a", version: 2 });
  fifo.replace([{ name: "a" }]);
  expect(fifo.poll(key("b"), ["deleted"])).toBe(true);
  expect([fifo.delete(key("a")), fifo.size]).toEqual([true, 0]);
});

const byName = () => new HistoricalFifo({ keyOf: (value) => value.name });

test.each([
  ["options must be an object", () => new WorkQueue(10)],
  ["idOf must be a function", () => new WorkQueue({ idOf: "name" })],
  ["clock must", () => new WorkQueue({ clock: Date })],
  ["options must be an object", () => new WorkQueue({ backoff: 100 })],
  ["What idOf returns", () => new WorkQueue({ idOf: (it) => it.id }).add({})],
  ["got an AbortSignal", () => new WorkQueue().take(AbortSignal.abort())],
  ["signal must", () => new WorkQueue().drain({ signal: new AbortController() })],
  ["signal must", () => byName().pop({ signal: new AbortController() })],
  ["keyOf must be a function", () => new HistoricalFifo({})],
  ["onEvent must", () => new HistoricalFifo({ keyOf: String, onEvent: {} })],
  ["What keyOf returns", () => byName().add({ metadata: { name: "a" } })],
  ["Pass idOf", () => new HistoricalFifo({ keyOf: key }).add("a")],
  ["values must be a list", () => byName().replace({ items: [] })],
  ["states must be a list", () => byName().poll("a", "deleted")],
  ["A state must be one of", () => byName().poll("a", ["removed"])],
])("refused: %s", async (message, call) => {
  const expected = { code: "INVALID_ARGUMENT", message: expect.stringContaining(message) };
  await expect((async () => call())()).rejects.toMatchObject(expected);
});
