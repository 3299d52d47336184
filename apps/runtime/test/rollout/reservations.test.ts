import { expect, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { openBare, outcomes } from "./harness.ts";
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

function answer(t, phase, status, observedGeneration) {
  const ready = {
    type: "Ready",
    status,
    reason: phase,
    message: "2 GPUs short",
    observedGeneration,
  };
  const conditions = [{ ...ready, lastTransitionTime: "2030-01-01T00:00:00Z" }];
  return t.setStatus(reservation(), { phase, conditions });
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
