import { conditionOf, nameOf } from "@slipway/client";
import { ConfigMap, Event, Secret } from "@slipway/client/kinds";
import { controller, FinalError, keyedController, watch } from "@slipway/controller";
import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { z } from "zod";
import { eventually, gate, refusal, setUp } from "./support.ts";

const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const NOON = Date.parse("2030-01-01T12:00:00Z");

/** One Widget, and a controller whose reconcile the test can swap. */
async function oneWidget(reconcile, options = {}, kindOptions = {}) {
  const world = await setUp();
  const Widget = await world.define(kindOptions);
  await world.cluster.create(Widget, named("w"));
  const clock = new ManualClock(NOON);
  const state = { reconcile, count: 0 };
  const widgets = controller(Widget, {
    ...options,
    reconcile(widget, context) {
      state.count++;
      return state.reconcile(widget, context);
    },
  });
  const run = world.launch([widgets], { clock });
  await run.running.idle();
  const get = () => world.cluster.get(Widget, "w");
  /** Resolves once a change to the Widget has been reconciled. */
  async function poke(body = { metadata: { labels: { poke: `${state.count}` } } }) {
    const before = state.count;
    await world.edit(Widget, "w", body);
    await eventually(() => state.count).toBeGreaterThan(before);
    await run.running.idle();
  }
  async function advance(ms) {
    clock.advance(ms);
    await run.running.idle();
  }
  const events = async () =>
    (await world.cluster.list(Event, { namespace: world.namespace })).items;
  return { ...world, ...run, Widget, widgets, state, get, poke, advance, events };
}

test("status gets its generation, a condition keeps its time, and no change means no write", async () => {
  const report =
    (status, reason) =>
    ({ spec }) => ({
      status: { size: spec.size },
      conditions: [{ type: "Ready", status, reason }],
    });
  const { state, get, poke, advance, spy } = await oneWidget(report(false, "Starting"));
  const condition = { type: "Ready", status: "False", reason: "Starting", message: "" };
  expect((await get()).status).toEqual({
    size: 1,
    observedGeneration: 1,
    conditions: [
      { ...condition, observedGeneration: 1, lastTransitionTime: "2030-01-01T12:00:00Z" },
    ],
  });
  expect(state.count).toBe(1);

  await advance(60_000);
  await poke();
  expect(spy.writes()).toHaveLength(1);
  state.reconcile = report(false, "Waiting");
  await poke({ spec: { size: 2 } });
  expect((await get()).status).toMatchObject({
    observedGeneration: 2,
    conditions: [{ reason: "Waiting", lastTransitionTime: "2030-01-01T12:00:00Z" }],
  });
  state.reconcile = report(true, "Done");
  await poke();
  expect(conditionOf(await get(), "Ready").lastTransitionTime).toBe("2030-01-01T12:01:00Z");
});

test("a result replaces what the controller wrote, and keeps what it leaves out or others wrote", async () => {
  const on = (type) => ({ type, status: true, reason: "On" });
  const status = z.object({
    size: z.int(),
    note: z.string(),
    theirs: z.string(),
    mode: z.string().default("auto"),
  });
  const first = () => ({ status: { size: 1, note: "n" }, conditions: [on("A"), on("B")] });
  const { cluster, Widget, state, get, poke, spy } = await oneWidget(first, {}, { status });
  const theirs = { theirs: "t", conditions: [{ type: "Theirs", status: "True" }] };
  await cluster.apply(Widget, named("w", { status: theirs }), {
    subresource: "status",
    fieldManager: "other",
  });
  const summary = async () => {
    const { conditions, observedGeneration, ...fields } = (await get()).status;
    return {
      ...fields,
      types: conditions
        .map(({ type }) => type)
        .sort()
        .join(),
    };
  };

  state.reconcile = () => ({ conditions: [on("A")] });
  await poke();
  expect(await summary()).toEqual({
    size: 1,
    note: "n",
    mode: "auto",
    theirs: "t",
    types: "A,Theirs",
  });
  state.reconcile = () => ({ status: { size: 2, note: undefined } });
  await poke();
  expect(await summary()).toEqual({ size: 2, mode: "auto", theirs: "t", types: "A,Theirs" });
  const written = spy.writes().length;
  await poke();
  state.reconcile = (widget) => ({ status: { ...widget.status } });
  await poke();
  expect(spy.writes()).toHaveLength(written);
});

test("a status is not lost to an edit that comes during the reconcile, and the edit is reconciled", async () => {
  const { Widget, edit, state, get, poke, spy } = await oneWidget(() => {});
  const notes = [];
  state.reconcile = async (widget) => {
    notes.push(widget.status.note);
    if (widget.spec.size === 3) return undefined;
    const release = spy.hold(Widget);
    await edit(Widget, "w", { spec: { size: 3 } });
    spy.intercept = (call, send) => (call.verb === "get" ? send().finally(release) : send());
    return { status: { note: "external-id" } };
  };
  await poke({ spec: { size: 2 } });
  expect(notes).toEqual([undefined, "external-id"]);
  expect((await get()).status).toEqual({ note: "external-id", observedGeneration: 3 });
});

test("an error is shown on the object, retried with backoff, and cleared by a success", async () => {
  let attempt = 0;
  const fail = () => Promise.reject(new Error(`the backend is down (${++attempt})`));
  const { state, get, advance, events, logs } = await oneWidget(fail, {
    backoff: { baseMs: 1000, maxMs: 4000 },
  });
  expect((await get()).status).toMatchObject({
    conditions: [{ type: "Ready", status: "False", reason: "ReconcileError" }],
  });
  expect(await events()).toMatchObject([{ type: "Warning", message: "the backend is down (1)" }]);
  expect(logs.at(-1)).toMatchObject({
    level: "error",
    controller: "widget",
    msg: "the backend is down (1)",
  });

  for (const [index, delayMs] of [1000, 2000, 4000, 4000].entries()) {
    await advance(logs.at(-1).retryInMs - 1);
    expect(state.count).toBe(index + 1);
    expect(logs.at(-1).retryInMs / delayMs).toBeCloseTo(0.95, 0.9);
    await advance(1);
  }
  state.reconcile = () => {};
  await advance(4000);
  expect((await get()).status).toEqual({ observedGeneration: 1 });
});

test("a final error is not retried, nor written again after a restart, and a change ends it", async () => {
  const refuse = () => Promise.reject(new FinalError("no such region", { reason: "BadRegion" }));
  const world = await oneWidget(() => ({ requeueAfter: "1m" }));
  const { state, get, poke, advance } = world;
  state.reconcile = refuse;
  await poke();
  await advance(86_400_000);
  expect(state.count).toBe(2);
  expect(conditionOf(await get(), "Ready")).toMatchObject({ status: "False", reason: "BadRegion" });

  await world.stop();
  const { running, spy } = world.launch([world.widgets]);
  await running.idle();
  expect(spy.writes()).toEqual([]);
  state.reconcile = () => {};
  await world.edit(world.Widget, "w", { spec: { size: 2 } });
  await eventually(async () => (await get()).status).toEqual({ observedGeneration: 2 });
});

test("requeueAfter is exact, the latest one counts, and there is no resync", async () => {
  const { state, poke, advance } = await oneWidget(() => ({ requeueAfter: "1h" }));
  await advance(3_599_999);
  expect(state.count).toBe(1);
  await advance(1);
  expect(state.count).toBe(2);
  state.reconcile = () => {};
  await poke();
  await advance(365 * 86_400_000);
  expect(state.count).toBe(3);
});

test("a conflict is retried without a word", async () => {
  const { state, spy, poke, advance, logs, get, names } = await oneWidget(() => {}, {
    owns: [ConfigMap],
  });
  let refusals = 2;
  spy.intercept = (call, send) =>
    call.verb === "apply" && refusals-- > 0 ? Promise.reject(refusal(409, "Conflict")) : send();
  state.reconcile = async (_widget, context) => void (await context.apply(ConfigMap, named("a")));
  await poke();
  await advance(5);
  await advance(10);
  expect(await names(ConfigMap)).toEqual(["a"]);
  expect((await get()).status).toEqual({ observedGeneration: 1 });
  expect(logs.filter(({ level }) => level !== "info")).toEqual([]);
});

test("a finalizer comes before the first reconcile, and goes only once finalize resolves", async () => {
  let failure = new Error("still in use");
  let finalized = 0;
  const finalize = async () => {
    finalized++;
    if (failure) throw failure;
  };
  const seen = [];
  const world = await oneWidget(({ metadata }) => void seen.push(metadata.finalizers), {
    finalize,
  });
  const { cluster, Widget, group, get, advance, poke, state } = world;
  expect(seen).toEqual([[`${group}/widget`]]);
  await poke({ metadata: { finalizers: [`${group}/widget`, "example.com/theirs"] } });
  await cluster.delete(Widget, "w");
  await eventually(async () => conditionOf(await get(), "Ready")?.message).toContain(
    "still in use",
  );
  await world.running.idle();
  expect((await get()).metadata.finalizers).toHaveLength(2);

  failure = undefined;
  await advance(5);
  expect((await get()).metadata.finalizers).toEqual(["example.com/theirs"]);
  expect([finalized, state.count]).toEqual([2, 2]);
});

test("what a reconcile read requeues it when it comes, changes or goes, and nothing else does", async () => {
  const seen = [];
  const { cluster, edit, running, state } = await oneWidget(
    async (_widget, context) => {
      const config = await context.get(ConfigMap, "config");
      const { items } = await context.list(Secret, { labelSelector: "team=a,tier!=test" });
      seen.push(`${config?.data.v} ${items.map(({ metadata }) => metadata.name)}`);
      if (config) config.data.v = "spoiled";
    },
    { reads: [ConfigMap, Secret] },
  );
  const steps = [
    [() => cluster.create(ConfigMap, named("config", { data: { v: "1" } })), "1 "],
    [() => cluster.create(Secret, { metadata: { name: "s", labels: { team: "a" } } }), "1 s"],
    [() => edit(ConfigMap, "config", { data: { v: "2" } }), "2 s"],
    [() => edit(Secret, "s", { metadata: { labels: { team: "b" } } }), "2 "],
    [() => cluster.delete(ConfigMap, "config"), "undefined "],
  ];
  for (const [index, [step, expected]] of steps.entries()) {
    await cluster.create(ConfigMap, named(`other-${index}`));
    await cluster.create(Secret, {
      metadata: { name: `other-${index}`, labels: { team: "a", tier: "test" } },
    });
    await step();
    await eventually(() => seen.at(-1)).toBe(expected);
    await running.idle();
  }
  expect(state.count).toBe(steps.length + 1);
});

test("a watch maps another kind's changes to keys, through an index", async () => {
  const { cluster, define, launch } = await setUp();
  const Widget = await define();
  await cluster.create(Widget, named("one", { spec: { parts: ["a"] } }));
  await cluster.create(Widget, named("two", { spec: { parts: ["a", "b"] } }));
  const seen = [];
  const users = watch(Secret, ({ metadata }, cache) =>
    cache(Widget)
      .index("part", ({ spec }) => spec.parts)
      .get(metadata.name)
      .map(nameOf),
  );
  const reconcile = ({ metadata }) => void seen.push(metadata.name);
  const { running } = launch([controller(Widget, { watches: [users], reconcile })]);
  await running.idle();
  await cluster.create(Secret, named("b"));
  await eventually(() => seen).toEqual(["one", "two", "two"]);
});

test("an Event that repeats is counted, and a flood is cut off", async () => {
  const { state, poke, events } = await oneWidget((_widget, context) => {
    context.event({ reason: "Checked", message: "All is well." });
  });
  await poke();
  expect(await events()).toMatchObject([
    { type: "Normal", reason: "Checked", count: 2, involvedObject: { kind: "Widget", name: "w" } },
  ]);
  state.reconcile = (_widget, context) => {
    for (let index = 0; index < 40; index++)
      context.event({ reason: "Noisy", message: `${index}` });
  };
  await poke();
  expect(await events()).toHaveLength(24);
});

test("keys are worked on side by side up to the limit, and never one twice at once", async () => {
  const { cluster, define, launch, edit } = await setUp();
  const Widget = await define();
  for (const name of ["a", "b", "c"]) await cluster.create(Widget, named(name));
  const [begun, blocked] = [[], gate()];
  const reconcile = async ({ metadata }) => {
    begun.push(metadata.name);
    await blocked.opened;
  };
  let cached;
  const setup = ({ cache }) => {
    cached = cache(Widget);
  };
  const { running } = launch([controller(Widget, { concurrency: 2, setup, reconcile })]);
  await eventually(() => begun).toEqual(["a", "b"]);
  const edited = await edit(Widget, "a", { spec: { size: 2 } });
  await eventually(() => cached.get(nameOf(edited)).spec.size).toBe(2);
  expect(begun).toEqual(["a", "b"]);
  blocked.open();
  await running.idle();
  expect(begun).toEqual(["a", "b", "c", "a"]);
});

test("a built-in kind gets no status, and a keyed controller writes nothing at all", async () => {
  const { cluster, launch, namespace } = await setUp();
  await cluster.create(Secret, named("s"));
  const keys = [];
  const fail = () => Promise.reject(new FinalError("no"));
  const keyed = keyedController({
    name: "keyed",
    watches: [watch(Secret, (secret) => [nameOf(secret), "all"])],
    setup: ({ enqueue }) => enqueue("first"),
    reconcile(key) {
      keys.push(key);
      return fail();
    },
  });
  const { running, spy } = launch([keyed, controller(Secret, { reconcile: fail })]);
  await running.idle();
  expect(keys).toEqual(["first", `${namespace}/s`, "all"]);
  expect(spy.writes()).toEqual([expect.stringMatching(/^create Event s\./)]);
  expect(spy.calls.filter(({ verb }) => verb === "list")).toHaveLength(1);
});

test("a cache that is limited by a selector shows nothing else", async () => {
  const { cluster, launch, namespace } = await setUp();
  await cluster.create(Secret, { metadata: { name: "in", labels: { ours: "yes" } } });
  await cluster.create(Secret, named("out"));
  const seen = [];
  const secrets = controller(Secret, {
    reconcile: ({ metadata }) => void seen.push(metadata.name),
  });
  const cache = { namespaces: [namespace], selectors: [{ kind: Secret, labels: "ours=yes" }] };
  await launch([secrets], { cache }).running.idle();
  expect(seen).toEqual(["in"]);
});

test.each(["lists", "watches"])(
  "a controller that %s its own kind keeps its backoff, and still hears of others",
  async (how) => {
    const { cluster, define, launch } = await setUp();
    const Widget = await define();
    await cluster.create(Widget, { metadata: { name: "w" } });
    let attempts = 0;
    const widgets = controller(Widget, {
      watches: how === "watches" ? [watch(Widget, () => ["w"])] : [],
      async reconcile({ metadata }, context) {
        if (metadata.name !== "w") return;
        if (how === "lists") await context.list(Widget);
        // Each new message is a new write of the status.
        throw new Error(`attempt ${Math.min(++attempts, 10)}`);
      },
    });
    const { running } = launch([widgets], { clock: new ManualClock() });
    await running.idle();
    expect(attempts).toBe(1);
    await cluster.create(Widget, { metadata: { name: "other" } });
    await eventually(() => attempts).toBeGreaterThan(1);
  },
);
