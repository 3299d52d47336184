import { setImmediate as nextTurn } from "node:timers/promises";
import { ApiError } from "@slipway/client";
import { ConfigMap } from "@slipway/client/kinds";
import { Informer, keyedController, start } from "@slipway/controller";
import { ManualClock } from "@slipway/core";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";

const refusal = (code, reason, details?) =>
  new ApiError({ code, reason, message: reason, details });

/** One kind on a server that does no I/O, so one turn of the event loop is enough for anything. */
class FakeCluster {
  namespace = "a";
  objects = new Map();
  history = [];
  calls = [];
  failures = [];
  /** Watches show no event past this many. */
  delivered = Infinity;
  #wakers = new Set();
  #breakers = new Set();

  put(key, value) {
    const [namespace, name] = key.split("/");
    const old = this.objects.get(key);
    if (!old && value === undefined) return undefined;
    const resourceVersion = `${this.history.length + 1}`;
    const metadata = {
      namespace,
      name,
      resourceVersion,
      uid: old?.metadata.uid ?? resourceVersion,
    };
    const object = { kind: "ConfigMap", metadata, value: value ?? old.value };
    if (value === undefined) this.objects.delete(key);
    else this.objects.set(key, object);
    this.history.push({ type: value === undefined ? "DELETED" : "MODIFIED", object });
    this.deliver(this.delivered);
    return object;
  }

  deliver(count) {
    this.delivered = count;
    for (const wake of this.#wakers) wake();
  }

  /** Without an error, the watches just end. */
  cut(error?) {
    for (const cut of this.#breakers) cut(error);
  }

  apply = async (_kind, { key, value }) => this.put(key, value);
  delete = async (_kind, { namespace, name }) => void this.put(`${namespace}/${name}`);
  get = async (_kind, { namespace, name }) => this.objects.get(`${namespace}/${name}`);

  async list(_kind, { namespace }) {
    this.#begin("list");
    const items = [...this.objects.values()].filter((it) =>
      [it.metadata.namespace, ""].includes(namespace),
    );
    return { items, resourceVersion: `${this.history.length}` };
  }

  async *watch(_kind, { namespace, resourceVersion, signal }) {
    this.#begin("watch");
    let wake = () => {};
    let end;
    const cut = (error) => {
      end = { error };
      wake();
    };
    this.#wakers.add(() => wake());
    this.#breakers.add(cut);
    signal.onabort = () => this.cut(signal.reason);
    for (let next = Number(resourceVersion); !end; ) {
      if (next >= Math.min(this.delivered, this.history.length)) {
        await new Promise((resolve) => {
          wake = resolve;
        });
      } else if ([this.history[next++].object.metadata.namespace, ""].includes(namespace)) {
        yield this.history[next - 1];
      }
    }
    if (end.error) throw end.error;
  }

  #begin(verb) {
    this.calls.push(verb);
    const failure = this.failures.shift();
    if (failure) throw failure;
  }
}

function follow(cluster, options = {}) {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const [clock, changes, errors] = [new ManualClock(), [], []];
  const informer = new Informer(cluster, ConfigMap, {
    signal: stopping.signal,
    clock,
    onChange: ({ key, previous, current }) =>
      changes.push(`${key} ${previous?.value}>${current?.value}`),
    onError: (error) => errors.push(error.message),
    ...options,
  });
  const advance = async (ms) => {
    await nextTurn();
    clock.advance(ms);
    await nextTurn();
  };
  return { informer, changes, errors, advance, stopping };
}

test("a first list that fails is tried again with client-go's backoff, and as Retry-After asks", async () => {
  const cluster = new FakeCluster();
  cluster.failures = [
    ...Array(8).fill(refusal(500, "Down")),
    refusal(429, "Busy", { retryAfterSeconds: 100 }),
  ];
  const { informer, errors, advance } = follow(cluster);
  for (const [index, delayMs] of [
    800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000,
  ].entries()) {
    await advance(delayMs - 1);
    expect(cluster.calls).toHaveLength(index + 1);
    await advance(delayMs + 1);
  }
  await advance(99_999);
  expect(errors).toEqual([...Array(8).fill("Down"), "Busy"]);
  expect(cluster.calls).toHaveLength(9);
  await advance(1);
  await informer.synced;
});

test("a watch resumes where it was, and after a 410 a new list reports only what differs", async () => {
  const cluster = new FakeCluster();
  for (const key of ["a/same", "a/changed", "a/gone"]) cluster.put(key, 1);
  const { changes, errors, advance } = follow(cluster);
  await advance(1000);
  cluster.cut(new Error("dead connection"));
  await advance(0);
  expect([cluster.calls, errors]).toEqual([["list", "watch", "watch"], ["dead connection"]]);

  cluster.deliver(0);
  cluster.put("a/changed", 2);
  cluster.put("a/gone");
  cluster.put("a/new", 1);
  cluster.cut(refusal(410, "Expired"));
  await advance(1600);
  expect(changes.slice(3)).toEqual(["a/changed 1>2", "a/gone 1>undefined", "a/new undefined>1"]);
  expect(errors).toHaveLength(1);
});

test("a server that ends each watch at once is not asked in a hot loop", async () => {
  const cluster = new FakeCluster();
  const { advance } = follow(cluster);
  await advance(0);
  cluster.cut();
  await advance(799);
  expect(cluster.calls).toEqual(["list", "watch"]);
});

test("synced rejects for a fatal first list or an abort, and a listener that throws harms nothing", async () => {
  const failing = () => Object.assign(new FakeCluster(), { failures: [refusal(403, "Forbidden")] });
  await expect(follow(failing(), { isFatal: () => true }).informer.synced).rejects.toThrow(
    "Forbidden",
  );
  const aborted = follow(failing());
  aborted.stopping.abort(new Error("enough"));
  await expect(aborted.informer.synced).rejects.toThrow("enough");

  const cluster = new FakeCluster();
  const { informer, errors, advance } = follow(cluster, { onChange: () => JSON.parse("{") });
  for (const key of ["a/x", "a/y"]) cluster.put(key, 1);
  await advance(0);
  expect([informer.size, errors.length]).toEqual([2, 2]);
});

test("an object that we created, and that went while the watch was down, is heard of", async () => {
  const [server, clock, stopping] = [new FakeCluster(), new ManualClock(), new AbortController()];
  onTestFinished(() => stopping.abort());
  server.deliver(0);
  const name = { namespace: "a", name: "x" };
  const maker = keyedController({
    name: "maker",
    reads: [ConfigMap],
    setup: ({ enqueue }) => enqueue("key"),
    async reconcile(_key, { get, cluster }) {
      if (!(await get(ConfigMap, name))) await cluster.apply(ConfigMap, { key: "a/x", value: 1 });
    },
  });
  await start([maker], { cluster: server, signal: stopping.signal, clock, log() {} }).ready;
  await nextTurn();
  expect(server.put("a/x")).toBeDefined();

  server.cut(refusal(410, "Expired"));
  await nextTurn();
  clock.advance(60_000);
  await nextTurn();
  expect([...server.objects.keys()]).toEqual(["a/x"]);
});

test("the cache never goes back behind a write of its own, and ends up as the server is", async () => {
  const key = fc.constantFrom("a/x", "a/y", "b/x", "c/x");
  const write = fc.record({
    key,
    value: fc.option(fc.nat(2), { nil: undefined, freq: 3 }),
    isOurs: fc.boolean(),
  });
  const steps = fc.array(
    fc.oneof(write, write, fc.constantFrom("deliver", "deliver", "cut", "expire")),
    { size: "medium" },
  );
  const property = fc.asyncProperty(steps, async (steps) => {
    const [server, clock, stopping] = [new FakeCluster(), new ManualClock(), new AbortController()];
    server.deliver(0);
    let context;
    const spy = keyedController({
      name: "spy",
      reads: [ConfigMap],
      setup(given) {
        context = given;
      },
      reconcile() {},
    });
    const running = start([spy], {
      cluster: server,
      signal: stopping.signal,
      clock,
      cache: { namespaces: ["a", "b"] },
      log() {},
    });
    await running.ready;
    const cached = context.cache(ConfigMap);
    const told = new Map();
    cached.subscribe(({ key, previous, current }) =>
      told.set(key, told.get(key) === previous ? current : "out of step"),
    );
    const withValue = (value) => cached.index("value", (it) => `${it.value}`).get(`${value}`);
    /** By key, the version of our latest write that the cache must not be behind. */
    const floors = new Map();

    for (const step of steps) {
      if (step === "deliver") server.deliver(Math.min(server.delivered + 1, server.history.length));
      else if (typeof step === "string")
        server.cut(step === "expire" ? refusal(410, "Expired") : undefined);
      else if (!step.isOurs) server.put(step.key, step.value);
      else if (server.objects.has(step.key) || step.value !== undefined) {
        const [namespace, name] = step.key.split("/");
        const floor = server.history.length + 1;
        if (step.value === undefined) await context.cluster.delete(ConfigMap, { namespace, name });
        else await context.cluster.apply(ConfigMap, step);
        if (namespace !== "c") expect(cached.get(step.key)).toEqual(server.objects.get(step.key));
        floors.set(step.key, floor);
      }
      await nextTurn();
      clock.advance(60_000);
      await nextTurn();
      for (const [key, floor] of floors) {
        expect(
          Number(cached.get(key)?.metadata.resourceVersion ?? Infinity),
        ).toBeGreaterThanOrEqual(floor);
      }
      expect(new Set(withValue(1))).toEqual(
        new Set([...cached.values()].filter(({ value }) => value === 1)),
      );
    }
    server.deliver(Infinity);
    await nextTurn();
    const expected = new Map([...server.objects].filter(([key]) => key !== "c/x"));
    expect(new Set(cached.values())).toEqual(new Set(expected.values()));
    expect(new Map([...told].filter(([, object]) => object))).toEqual(expected);
    expect(running.backlog).toBe(0);
    stopping.abort();
    await running.stopped;
  });
  await fc.assert(property, { seed: 13, numRuns: 300 });
});
