import { setTimeout } from "node:timers/promises";
import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { denied, openBare, outcomes } from "./harness.ts";
import * as o from "./objects.ts";

const API = "slipway.dev/v1alpha1";
const CONTROLLER = "slipway-capacity";
const pool = o.object(API, "CapacityPool", "gpus", { spec: { capacity: { gpu: "8" } } });
const reservation = (duration = "1h") =>
  o.object(API, "Reservation", "slot", {
    spec: {
      pool: "gpus",
      resources: { gpu: "4" },
      duration,
      jobSelector: { matchLabels: { run: "a" } },
    },
  });
const training = (spec) => o.withMetadata(o.job("training", spec), { labels: { run: "a" } });
const isSuspended = async (t, name = "training") => (await t.get(o.job(name))).spec.suspend;

function answer(t, phase, status, observedGeneration, { to = reservation(), ...more } = {}) {
  const ready = {
    type: "Ready",
    status,
    reason: phase,
    message: "2 GPUs short",
    observedGeneration,
  };
  const conditions = [{ ...ready, lastTransitionTime: "2030-01-01T00:00:00Z" }];
  return t.setStatus(to, { phase, conditions, ...more });
}

test("a pool goes before its Reservation, and that before the Jobs it selects, which start suspended", async () => {
  const t = await openBare();
  const input = [training({ suspend: false }), o.job("free"), reservation(), pool];
  await t.apply(input);
  expect(t.writes.filter((it) => it !== "apply free")).toEqual([
    "apply gpus",
    "apply slot",
    "apply training",
  ]);
  expect([await isSuspended(t), await isSuspended(t, "free")]).toEqual([true, false]);
  expect(outcomes(await t.apply(input)).training).toBe("unchanged");
});

test("a live Reservation suspends a new Job too, and no apply releases it or fights the controller", async () => {
  const t = await openBare();
  await t.create(reservation());
  const takeOver = (suspend) =>
    t.applyAs(CONTROLLER, o.object("batch/v1", "Job", "training", { spec: { suspend } }));
  await t.apply([training()]);
  await t.apply([training({ parallelism: 2 })]);
  expect(await isSuspended(t)).toBe(true);

  await takeOver(true);
  expect(outcomes(await t.apply([training({ parallelism: 2 })]))).toEqual({
    training: "unchanged",
  });
  await t.apply([training({ parallelism: 3 })]);
  const ours = (await t.get(training())).metadata.managedFields.find(
    (it) => it.manager === "slipway",
  );
  expect([await isSuspended(t), ours.fieldsV1["f:spec"]["f:suspend"]]).toEqual([true, undefined]);

  await takeOver(false);
  await t.apply([training({ suspend: true })], { onConflict: "force" });
  expect(await isSuspended(t)).toBe(false);
});

test("a Reservation fails at once when it is unschedulable, but only for its current generation", async () => {
  const t = await openBare();
  const refused = t.apply([reservation()], { wait: "all" });
  await eventually(() => expect(t.waits()).toHaveLength(1));
  await answer(t, "Unschedulable", "False", 1);
  expect((await refused).objects).toMatchObject([{ outcome: "failed", message: "2 GPUs short" }]);

  const booked = t.apply([reservation("2h")], { wait: "all" });
  await eventually(() => expect(t.waits().length).toBeGreaterThan(1));
  await answer(t, "Booked", "True", 2);
  expect(outcomes(await booked)).toEqual({ slot: "changed" });

  // An edit that does not fit leaves the old booking standing.
  await answer(t, "Booked", "False", 2);
  expect(outcomes(await t.apply([reservation("2h")], { wait: "all" }))).toEqual({ slot: "failed" });
});

/** `slot` has been refused by the given generation of its pool. */
async function openRefused(input, poolGeneration, options) {
  const t = await openBare();
  await t.apply([...input, reservation()], options);
  await answer(t, "Unschedulable", "False", 1, { poolGeneration });
  return t;
}

const larger = { ...pool, spec: { capacity: { gpu: "16" } } };
const other = (duration) => o.withMetadata(reservation(duration), { name: "other" });
const waitsFor = (t, why) => eventually(() => expect(t.waits().join()).toMatch(why));

test.each([
  ["enlarged", [pool], 1, "True", "unchanged"],
  ["enlarged too little", [pool], 1, "False", "failed"],
  ["created", [], 0, "True", "unchanged"],
])("a refusal is not final once its pool is %s", async (_, before, generation, ready, outcome) => {
  const t = await openRefused(before, generation);
  expect((await t.plan([larger, reservation()])).objects[1].notes).toEqual([]);
  const applied = t.apply([larger, reservation()], { wait: "all" });
  await waitsFor(t, /slot: .* changed pool/);
  await answer(t, "Booked", ready, 1, { poolGeneration: generation + 1 });
  expect(outcomes(await applied).slot).toBe(outcome);
});

test.each([
  ["unchanged", [pool], undefined],
  ["absent", [], undefined],
  ["hidden", [larger], ({ kind }) => (kind === "CapacityPool" ? Promise.reject(denied()) : null)],
])("a refusal stands if its pool is %s", async (state, pools, intercept) => {
  const t = await openRefused(pools, state === "unchanged" ? 1 : 0);
  t.intercept = intercept;
  const { objects } = await t.apply([reservation()], { wait: "all" });
  expect(objects).toMatchObject([{ outcome: "failed", message: "2 GPUs short" }]);
});

test.each([
  ["is booked in the room that it frees", true, "unchanged"],
  ["fails a little later if that frees too little", false, "failed"],
])("beside a Reservation that shrinks, a refused one %s", async (_, fits, outcome) => {
  const t = await openRefused([pool, other("2h")], 1);
  const clock = new ManualClock();
  const applied = t.apply([reservation(), other("1h")], { wait: "all", clock });
  await waitsFor(t, /slot: .* another Reservation/);
  await answer(t, "Booked", "True", 2, { to: other() });
  if (fits) await answer(t, "Booked", "True", 1);
  else clock.advance(20_000);
  expect(outcomes(await applied)).toEqual({ slot: outcome, other: "changed" });
});

test("a refusal stops the prune that might make room, and the warning gives the way out", async () => {
  const options = { name: "app", prune: true };
  const t = await openRefused([pool, other()], 1, options);
  const refused = await t.apply([pool, reservation()], { ...options, wait: "all" });
  expect(outcomes(refused)).toEqual({ gpus: "unchanged", slot: "failed" });
  expect(t.warnings().join()).toMatch(/keep their bookings.*--no-wait/);
  expect(outcomes(await t.apply([pool, reservation()], options)).other).toBe("deleted");
});

test.each([
  [/^app.yaml:1: Job \S+ runs only in its Reservation's windows/, [training(), reservation()]],
  [/^app.yaml:1: Job \S+ is suspended/, [training({ suspend: true })]],
])("a suspended Job that holds up a group is named before any write: %s", async (text, jobs) => {
  const t = await openBare();
  const input = [...jobs, o.inGroup(1, o.configMap("later"))];
  expect((await t.plan(input)).warnings).toEqual([expect.stringMatching(text)]);
  expect((await t.plan(jobs)).warnings).toEqual([]);

  const stop = new AbortController();
  const onProgress = (progress) => text.test(progress.text) && stop.abort(new Error("warned"));
  const report = await t.apply(input, { signal: stop.signal, onProgress });
  expect([report.error, t.writes]).toEqual(["warned", []]);
});

test("a reserved Job that has completed holds nothing up", async () => {
  const t = await openBare();
  await t.create(reservation());
  await t.apply([training()]);
  await t.setStatus(training(), o.JOB_STATUS.complete);
  const report = await t.apply([training(), o.inGroup(1, o.configMap("later"))]);
  expect([outcomes(report).later, t.warnings()]).toEqual(["created", []]);
});

test("the Reservations of a pool are written one at a time in the plan's order, past one that fails", async () => {
  const t = await openBare();
  const slots = [0, 1, 2, 3, 4, 5].map((index) =>
    o.withMetadata(reservation(), { name: `slot-${index}` }),
  );
  const input = [...slots.with(2, { ...slots[2], spec: { pool: "gpus" } }), pool];
  const planned = (await t.plan(input)).objects.map(({ name }) => name);
  const stored = [];
  t.intercept = async ({ method, name, args }) => {
    if (method !== "apply") return undefined;
    // The earlier a request is sent, the later it would arrive.
    await setTimeout(30 - 5 * planned.indexOf(name));
    return t.cluster.apply(...args).finally(() => stored.push(name));
  };
  expect(Object.values(outcomes(await t.apply(input))).filter((it) => it !== "created")).toEqual([
    "failed",
  ]);
  expect(stored).toEqual(planned);
});

test("a pool holds every booking, so it is deleted only with its data", async () => {
  const t = await openBare();
  await t.apply([pool], { name: "app" });
  expect(outcomes(await t.deleteNamed("app"))).toEqual({ gpus: "kept" });
  expect(outcomes(await t.deleteNamed("app", { deleteData: true }))).toEqual({ gpus: "deleted" });
});
