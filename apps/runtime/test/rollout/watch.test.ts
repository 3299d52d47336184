import { once } from "node:events";
import { ManualClock } from "@slipway/core";
import { expect, onTestFinished, test } from "vitest";
import { watchRollout } from "../../dist/rollout/repair/watch.js";
import { eventually } from "../support/cli.ts";
import { denied, manifestsOf, onEveryTarget, outcomes } from "./harness.ts";
import * as o from "./objects.ts";

const [settings, marker] = [o.configMap("settings"), o.configMap("marker")];

/** `settle()` has a marker object repaired, by when all that happened before has been seen. */
async function startWatch(t, input, more) {
  const stop = new AbortController();
  const passes = [];
  let watching;
  let ended;
  await new Promise((onWatching, reject) => {
    const onPass = (report) => passes.push(outcomes(report));
    const options = t.options({ ...more, signal: stop.signal, onPass, onWatching });
    ended = watchRollout(manifestsOf([...input, marker]), options);
    watching = ended.catch(reject);
  });
  onTestFinished(async () => {
    stop.abort();
    await watching;
  });
  async function settle(rounds = 2) {
    // The second round outlasts whatever another kind's watch was still to bring during the first.
    for (let round = 0; round < rounds; round++) {
      const seen = passes.length;
      await t.remove(marker);
      await eventually(() => expect(passes.slice(seen).some((pass) => pass.marker)).toBe(true));
    }
  }
  const later = (name) => passes.slice(1).flatMap((pass) => pass[name] ?? []);
  t.writes.length = 0;
  return { passes, later, settle, ended };
}

onEveryTarget((open) => {
  test("it makes no write while nothing that it applied changes", async () => {
    const t = await open();
    const { passes, settle } = await startWatch(t, [settings, o.job("task")], { name: "app" });
    await t.setStatus(o.job("task"), o.JOB_STATUS.started);
    await t.edit(settings, { data: { theirs: "1" } });
    await settle();
    expect(t.writes).toEqual(["apply marker", "apply marker"]);
    expect(passes.slice(1)).toEqual([{ marker: "created" }, { marker: "created" }]);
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
    const times = [];
    t.intercept = ({ method, name }) =>
      void (method === "apply" && name === "bad" && times.push(clock.now()));
    await startWatch(t, [o.invalid("bad")], { clock, timeoutMs: 1e9 });
    await eventually(() => {
      clock.advance(50);
      expect(times.length).toBeGreaterThan(7);
    });
    // The seventh delay is 3.2 s, less its jitter.
    expect(times[7] - times[6]).toBeGreaterThanOrEqual(1600);
  });

  test("a first list that fails is tried again", async () => {
    const t = await open();
    let failures = 1;
    t.intercept = ({ method }) =>
      method === "list" && failures-- > 0 ? Promise.reject(denied()) : undefined;
    const { later } = await startWatch(t, [settings]);
    expect(t.warnings()).toEqual([expect.stringMatching(/will keep trying/)]);
    await t.remove(settings);
    await eventually(() => expect(later("settings")).toEqual(["created"]));
  });

  test("a repair runs no hook, is no revision, and holds the lock only while it lasts", async () => {
    const t = await open();
    const hook = o.helmHook("pre-install,pre-upgrade", o.configMap("hook"));
    const { settle } = await startWatch(t, [hook], { name: "app" });
    await t.remove(hook);
    await settle();
    const { content, lock } = await t.record();
    expect([await t.get(hook), content.state.revisions.length, lock]).toEqual([
      undefined,
      1,
      undefined,
    ]);
  });

  test("it does not go on past a hook that failed", async () => {
    const t = await open();
    await expect(startWatch(t, [o.helmHook("pre-install", o.invalid("bad"))])).rejects.toThrow(
      /Not watching/,
    );
    expect(await t.get(marker)).toBeUndefined();
  });

  test.each([
    [
      "drifts",
      /has applied revision 2/,
      (t) => t.apply([o.configMap("marker", { a: "2" })], { name: "app" }),
    ],
    ["only adds", /has applied revision 2/, (t) => t.apply([settings], { name: "app" })],
    ["deletes", /has been deleted/, (t) => t.deleteNamed("app")],
  ])("it stops, and undoes nothing, once another run %s", async (_, message, supersede) => {
    const t = await open();
    const { ended } = await startWatch(t, [], { name: "app" });
    await supersede(t);
    const left = await t.get(marker);
    await expect(ended).rejects.toThrow(message);
    expect(await t.get(marker)).toEqual(left);
  });

  test("it brings back the Namespace of its own record, and the record", async () => {
    const t = await open();
    const home = o.namespace();
    const inHome = (object) => o.inNamespace(home.metadata.name, object);
    await startWatch(t, [home], { name: "app", namespace: home.metadata.name });
    const { uid } = (await t.get(inHome(marker))).metadata;
    await t.remove(home);
    await eventually(async () => expect((await t.get(inHome(marker))).metadata.uid).not.toBe(uid));
    expect((await t.get(inHome(o.configMap("slipway-app")))).data.objects).toContain("marker");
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
