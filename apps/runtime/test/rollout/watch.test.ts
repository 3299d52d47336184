import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { ManualClock } from "@slipway/core";
import { expect, onTestFinished, test } from "vitest";
import { watchRollout } from "../../dist/rollout/repair/watch.js";
import { eventually } from "../support/cli.ts";
import { manifestsOf, onEveryTarget, outcomes } from "./harness.ts";
import * as o from "./objects.ts";

const [settings, marker] = [o.configMap("settings"), o.configMap("marker")];

/** `settle()` has a marker object repaired, by when all that happened before has been seen. */
async function startWatch(t, input, more) {
  const stop = new AbortController();
  const passes = [];
  let watching;
  await new Promise((onWatching, reject) => {
    const onPass = (report) => passes.push(outcomes(report));
    const options = t.options({ ...more, signal: stop.signal, onPass, onWatching });
    watching = watchRollout(manifestsOf([...input, marker]), options).catch(reject);
  });
  onTestFinished(async () => {
    stop.abort();
    await watching;
  });
  async function settle() {
    const seen = passes.length;
    await setTimeout(150);
    await t.remove(marker);
    await eventually(() => expect(passes.slice(seen).some((pass) => pass.marker)).toBe(true));
  }
  const later = (name) => passes.slice(1).flatMap((pass) => pass[name] ?? []);
  t.writes.length = 0;
  return { passes, later, settle };
}

onEveryTarget((open) => {
  test("it makes no write while nothing that it applied changes", async () => {
    const t = await open();
    const { passes, settle } = await startWatch(t, [settings, o.job("task")], { name: "app" });
    await t.setStatus(o.job("task"), o.JOB_STATUS.started);
    await t.edit(settings, { data: { theirs: "1" } });
    await settle();
    expect(t.writes).toEqual(["apply marker"]);
    expect(passes.slice(1)).toEqual([{ marker: "created" }]);
  });

  test("it takes back what kubectl changed, and recreates what was deleted but for a finished Job", async () => {
    const t = await open();
    const { later, settle } = await startWatch(t, [settings, o.job("running"), o.job("done")]);
    await t.setStatus(o.job("done"), o.JOB_STATUS.complete);
    await t.remove(o.job("done"));
    await t.remove(o.job("running"));
    await t.edit(settings, { data: { a: "by hand" } }, "kubectl-edit");
    await eventually(() =>
      expect([later("settings"), later("running")]).toEqual([["changed"], ["created"]]),
    );
    await settle();
    expect([(await t.get(settings)).data, await t.get(o.job("done"))]).toEqual([
      { a: "1" },
      undefined,
    ]);
  });

  test("another manager's conflict is reported once, and repaired when it ends", async () => {
    const t = await open();
    const { later, settle } = await startWatch(t, [settings]);
    for (const a of ["2", "3"]) {
      await t.edit(settings, { data: { a } });
      await settle();
    }
    expect([later("settings"), (await t.get(settings)).data]).toEqual([["conflict"], { a: "3" }]);
    await t.edit(settings, { data: { a: null } });
    await eventually(() => expect(later("settings")).toEqual(["conflict", "changed"]));
  });

  test("it recreates a Namespace and a CRD with their contents, and goes on watching those", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    const home = o.namespace();
    const blue = o.inNamespace(home.metadata.name, widget("blue"));
    await startWatch(t, [home, crd(), blue], { name: "app" });
    for (const doomed of [crd(), blue, home]) {
      const { uid } = (await t.get(blue)).metadata;
      await t.remove(doomed);
      await eventually(async () => expect((await t.get(blue)).metadata.uid).not.toBe(uid));
    }
  });

  test("a repair that is undone while the watch is broken is made again", async () => {
    const t = await open();
    t.watch = async function* (resource, options) {
      for await (const event of t.cluster.watch(resource, options)) {
        yield event;
        if (event.type === "DELETED") await once(options.signal, "abort");
      }
    };
    const { later } = await startWatch(t, [settings]);
    for (const repairs of [1, 2]) {
      await t.remove(settings);
      await eventually(() => expect(later("settings")).toHaveLength(repairs));
    }
  });

  test("it backs off from an object that keeps failing", async () => {
    const t = await open();
    const clock = new ManualClock(Date.now());
    await startWatch(t, [o.invalid("bad")], { clock });
    const triesAfter = async (ms) => {
      clock.advance(ms);
      await setTimeout(100);
      return t.writes.length;
    };
    await eventually(async () => expect(await triesAfter(60_000)).toBeGreaterThan(4));
    const tries = await triesAfter(0);
    for (let step = 0; step < 4; step++) await triesAfter(100);
    // One try may still have been under way.
    expect(t.writes.length).toBeLessThanOrEqual(tries + 1);
  });

  test("what a conflict held up goes ahead once it ends, and only then is anything pruned", async () => {
    const t = await open();
    await t.apply([o.configMap("stale")], { name: "app" });
    await t.create(o.configMap("settings", { a: "theirs" }));
    const input = [settings, o.inGroup(1, o.configMap("late"))];
    const { passes, later } = await startWatch(t, input, { name: "app", prune: true });
    expect(passes).toEqual([{ settings: "conflict", late: "blocked", marker: "created" }]);
    await t.remove(settings);
    await eventually(() =>
      expect([later("late"), later("stale")]).toEqual([["created"], ["deleted"]]),
    );
  });
});
