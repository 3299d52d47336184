import { expect, test } from "vitest";
import { applyRollout } from "../../dist/rollout/apply.js";
import { historyOf, listRollouts } from "../../dist/rollout/history/listings.js";
import { attemptRollout, prepareRollback } from "../../dist/rollout/history/rollback.js";
import { statusOf } from "../../dist/rollout/history/status.js";
import { planRollout } from "../../dist/rollout/plan/plan.js";
import { denied, manifestsOf, onEveryTarget, outcomes, resultFor } from "./harness.ts";
import * as o from "./objects.ts";

const APP = { name: "app", prune: true };
const app = (version) => o.configMap("app", { version: String(version) });
const stored = (revision) => o.object("v1", "Secret", `slipway-app-r${revision}`);
const named = (t, more) => t.options({ name: "app", ...more });
const status = (t) => statusOf(named(t));
const statesIn = ({ objects }) => Object.fromEntries(objects.map((it) => [it.name, it.state]));
const versionOn = async (t) => (await t.get(app())).data.version;
const history = async (t) =>
  (await historyOf(named(t))).map((it) => `${it.revision} ${it.outcome}`);
const attempt = (t, input, more) => attemptRollout(manifestsOf(input), named(t, more));

async function rollBack(t, more, run = applyRollout) {
  const { manifests, options } = await prepareRollback(named(t, more));
  return run(manifests, options);
}

function deny(t, isDenied) {
  t.intercept = (call) => {
    if (isDenied(call)) throw denied();
  };
}

onEveryTarget((open) => {
  test("a rollback applies the last success, prunes, runs its hooks, and is planned as it goes", async () => {
    const t = await open();
    const hooks = ["pre-rollback", "post-rollback", "pre-upgrade"].map((it) =>
      o.helmHook(it, o.configMap(it)),
    );
    const precious = o.annotated(o.configMap("precious"), { "slipway.dev/keep": "true" });
    await t.apply(
      [app(1), o.configMap("dropped"), o.secret("key", { a: "first-value" }), ...hooks],
      APP,
    );
    await t.apply(
      [app(2), o.configMap("added"), precious, o.secret("key", { a: "second-value" })],
      APP,
    );
    await t.apply([app(3), o.invalid("bad")], APP);

    t.writes.length = t.bookkeeping.length = 0;
    const plan = await rollBack(t, { to: 1 }, planRollout);
    expect([...t.writes, ...t.bookkeeping]).toEqual([]);
    expect(resultFor(plan, "app").changes).toMatchObject([{ before: "3", after: "1" }]);
    expect(JSON.stringify(plan)).not.toMatch(new RegExp(`-value|${btoa("first-value")}`));

    const report = await rollBack(t, { to: 1 });
    expect(outcomes(report)).toEqual({
      "pre-upgrade": "skipped",
      "pre-rollback": "created",
      app: "changed",
      key: "changed",
      dropped: "created",
      added: "deleted",
      precious: "kept",
      "post-rollback": "created",
    });
    expect(outcomes(plan)).toEqual(outcomes(report));
    expect((await t.get(o.secret("key"))).data).toEqual({ a: btoa("first-value") });

    // The default passes over the revision that failed.
    await rollBack(t);
    expect(await versionOn(t)).toBe("2");
    await rollBack(t, { to: 5 });
    expect((await historyOf(named(t))).slice(2)).toMatchObject([
      { revision: 3, outcome: "failed" },
      { revision: 4, outcome: "succeeded", message: "Rollback to revision 1" },
      { revision: 5, outcome: "succeeded", message: "Rollback to revision 2" },
      { revision: 6, outcome: "succeeded", message: "Rollback to revision 5" },
    ]);
  });

  test("a rollback meets conflicts as an apply does, under the current field manager", async () => {
    const t = await open();
    await t.apply([app(1)], APP);
    await t.apply([app(2)], { ...APP, fieldManager: "ci", adopt: ["slipway"] });
    expect(outcomes(await rollBack(t))).toEqual({ app: "changed" });
    await t.edit(app(), { data: { version: "theirs" } });
    expect(outcomes(await rollBack(t, { to: 2 }))).toEqual({ app: "conflict" });
    expect(await versionOn(t)).toBe("theirs");
    await rollBack(t, { to: 2, onConflict: "force" });
    expect(await versionOn(t)).toBe("2");
  });

  test("a Secret of another namespace is neither written nor pruned, even by a second rollback", async () => {
    const t = await open();
    const there = o.namespace();
    const foreign = (name, a) => o.inNamespace(there.metadata.name, o.secret(name, { a }));
    const user = o.annotated(app(1), {
      "config.kubernetes.io/depends-on": `/namespaces/${there.metadata.name}/Secret/far`,
    });
    await t.apply([there, foreign("far", "old"), foreign("gone", "old"), user], APP);
    await t.apply([there, foreign("far", "new"), foreign("later", "new"), app(2)], APP);
    const plan = await rollBack(t, {}, planRollout);
    const report = await rollBack(t);
    expect(outcomes(report)).toMatchObject({
      far: "kept",
      later: "kept",
      gone: "skipped",
      app: "changed",
    });
    expect(outcomes(plan)).toEqual(outcomes(report));
    expect(resultFor(report, "far").message).toContain("another namespace");
    expect(plan.warnings.join()).toContain("/far is not rolled back");
    expect(t.warnings().join()).toContain("/gone is not there");
    expect(statesIn(await status(t))).toMatchObject({ far: "present", gone: "missing" });
    await rollBack(t, { to: 3 });
    for (const name of ["far", "later"])
      expect((await t.get(foreign(name))).data).toEqual({ a: btoa("new") });
  });

  test.each([
    ["missing", (t) => t.remove(stored(1)), /slipway-app-r1, which cannot be used: it is missing/],
    ["damaged", (t) => t.edit(stored(1), { data: { part: btoa("x") } }), /it is damaged/],
    [
      "newer",
      (t) => t.edit(stored(1), { data: { version: btoa("2") } }),
      /newer than this Slipway/,
    ],
    ["forbidden", (t) => deny(t, ({ kind }) => kind === "Secret"), /cannot be used/],
  ])("a revision that is %s changes nothing", async (_, spoil, message) => {
    const t = await open();
    await t.apply([app(1)], APP);
    await t.apply([app(2)], APP);
    await spoil(t);
    t.writes.length = t.bookkeeping.length = 0;
    await expect(rollBack(t)).rejects.toThrow(message);
    expect([...t.writes, ...t.bookkeeping]).toEqual([]);
    expect(await history(t)).toEqual(["1 succeeded", "2 succeeded"]);
  });

  test("a rollback with nowhere to go, or that another run has overtaken, is refused", async () => {
    const t = await open();
    await expect(rollBack(t)).rejects.toThrow("There is no rollout app");
    await t.apply([app(1)], APP);
    await expect(rollBack(t)).rejects.toThrow("No success before revision 1");
    await expect(rollBack(t, { to: 7 })).rejects.toThrow(
      "There is no revision 7. The history has 1.",
    );
    await t.apply([app(2)], APP);
    const { manifests, options } = await prepareRollback(named(t));
    await t.apply([app(3)], APP);
    await expect(applyRollout(manifests, options)).rejects.toThrow("Another run has changed");
    expect(await versionOn(t)).toBe("3");
  });

  test("a failed apply is undone, and without a prune only what it added is deleted", async () => {
    const t = await open();
    await t.apply([app(0), o.configMap("earlier")], { name: "app" });
    expect((await attempt(t, [app(1)])).rollBack).toBeUndefined();
    const { rollBack } = await attempt(t, [app(2), o.configMap("added"), o.invalid("bad")]);
    const report = await rollBack();
    expect([report.to, outcomes(report)]).toEqual([2, { app: "changed", added: "deleted" }]);
    expect(await t.names("v1", "ConfigMap")).toEqual(["app", "earlier", "slipway-app"]);
    expect((await history(t)).slice(2)).toEqual(["3 failed", "4 succeeded"]);
  });

  test("a failure that wrote nothing is not rolled back, and a first install stays", async () => {
    const t = await open();
    const first = await attempt(t, [app(0), o.invalid("bad")]);
    expect((await first.rollBack()).error).toContain("No success before revision 1");
    await t.apply([app(1)], APP);
    await t.apply([app(2)], APP);
    await t.edit(app(), { data: { version: "theirs" } });
    const { report, rollBack } = await attempt(t, [app(3)]);
    expect([outcomes(report), rollBack]).toEqual([{ app: "conflict" }, undefined]);
  });

  test("status tells drift from unreadiness, with no write, and for one who may only read", async () => {
    const t = await open();
    const key = o.secret("key", { a: "first-value" });
    await t.apply([app(1), key, o.gate("gate"), o.helmHook("test", o.configMap("hook"))], APP);
    t.writes.length = t.bookkeeping.length = 0;
    expect(await status(t)).toMatchObject({ revision: 1, outcome: "succeeded", state: "unready" });
    await t.edit(o.gate("gate"), { data: { open: "yes" } });
    // The same value under another owner.
    await t.edit(app(), { data: { version: "theirs" } });
    await t.edit(app(), { data: { version: "1" } });
    expect((await status(t)).state).toBe("ready");

    await t.edit(app(), { data: { version: null } });
    await t.edit(key, { data: { a: btoa("second-value") } });
    await t.remove(o.gate("gate"));
    const drifted = await status(t);
    expect([drifted.state, statesIn(drifted)]).toEqual([
      "drifted",
      { app: "drifted", key: "drifted", gate: "missing" },
    ]);
    expect(JSON.stringify(drifted)).not.toMatch(
      new RegExp(`-value|${btoa("first-value")}|${btoa("second-value")}`),
    );
    deny(t, ({ method }) => ["apply", "create", "replace", "patch", "list"].includes(method));
    expect(await status(t)).toEqual(drifted);
    deny(t, ({ name }) => name === "app");
    expect(await status(t)).toMatchObject({ state: "unknown" });
    expect([...t.writes, ...t.bookkeeping]).toEqual([]);
  });

  test("status of a revision that the target refused shows the difference, and no Secret's value", async () => {
    const t = await open();
    await t.apply([o.configMap("bad"), o.secret("key", { a: "first-value" })], APP);
    const misspelt = o.object("v1", "Secret", "key", { stringdata: { a: "second-value" } });
    await t.apply([o.invalid("bad"), misspelt], APP);
    const result = await status(t);
    expect(statesIn(result)).toEqual({ bad: "drifted", key: "unknown" });
    expect(resultFor(result, "bad").message).toContain("it cannot be applied as it is");
    deny(t, ({ method }) => method === "apply");
    expect(JSON.stringify([result, await status(t)])).not.toContain("-value");
  });

  test("a crash's log hides the values that a rollback replaces, and those that have drifted", async () => {
    const t = await open();
    await t.create(o.object("v1", "ServiceAccount", "web"));
    const spec = {
      serviceAccountName: "web",
      schedulingGates: [{ name: "hold" }],
      containers: [{ name: "main", image: "web:1" }],
    };
    const pod = o.inGroup(1, o.object("v1", "Pod", "web", { spec }));
    for (const a of ["first-value", "second-value"])
      await t.apply([o.secret("key", { a }), pod], APP);
    const crash = {
      ...spec.containers[0],
      imageID: "",
      ready: false,
      restartCount: 2,
      state: { waiting: { reason: "CrashLoopBackOff" } },
      lastState: { terminated: { exitCode: 3, reason: "Error" } },
    };
    await t.setStatus(pod, { conditions: null, containerStatuses: [crash] });
    const logged = "third-value";
    t.intercept = ({ method }) => (method === "logs" ? `bad key ${logged}\n` : undefined);
    await t.edit(o.secret("key"), { data: { a: btoa(logged) } });
    expect(resultFor(await status(t), "web").logs).toEqual(["bad key (hidden)"]);

    const stop = new AbortController();
    const onProgress = ({ logs }) => logs && stop.abort(new Error("seen"));
    const report = await rollBack(t, {
      wait: "all",
      onConflict: "force",
      signal: stop.signal,
      onProgress,
    });
    expect(resultFor(report, "web").logs).toEqual(["bad key (hidden)"]);
  });

  test("what a revision yields, or only creates, is no drift", async () => {
    const t = await open();
    const once = o.annotated(o.configMap("once"), { "slipway.dev/create-only": "true" });
    await t.create(app("theirs"));
    await t.apply([app(1), once], { ...APP, onConflict: "yield" });
    await t.edit(once, { data: { a: "2" } });
    const result = await status(t);
    expect(result.state).toBe("ready");
    expect(resultFor(result, "app").yielded).toMatchObject([
      { path: ".data.version", owner: "other" },
    ]);
  });

  test("without rights to Secrets there is a history, and status says what it can", async () => {
    const t = await open();
    deny(t, ({ kind }) => kind === "Secret");
    await t.apply([app(1)], APP);
    await t.apply([app(2)], APP);
    expect(await history(t)).toEqual(["1 succeeded", "2 succeeded"]);
    expect(await status(t)).toMatchObject({
      state: "unknown",
      error: expect.stringContaining("revision 2 were never stored"),
      objects: [{ name: "app", state: "present", ready: true }],
    });
    await expect(rollBack(t)).rejects.toThrow("revision 1 were never stored");
  });

  test("a list has old and damaged records, and neither deleted rollouts nor their objects", async () => {
    const t = await open();
    const labels = { "app.kubernetes.io/managed-by": "slipway" };
    const record = (name, data) => o.withMetadata(o.configMap(`slipway-${name}`, data), { labels });
    const message = "long ".repeat(200);
    await t.apply([record("settings", { a: "1" })], { name: "web", message });
    await t.apply([o.annotated(o.configMap("kept"), { "slipway.dev/keep": "true" })], {
      name: "gone",
    });
    await t.deleteNamed("gone");
    await t.create(record("app", { version: "1", objects: `/ConfigMap/${t.namespace}/app\n` }));
    await t.create(record("future", { version: "9" }));
    const { namespace } = t;
    expect(await listRollouts(t.options())).toEqual([
      { name: "app", namespace, revision: null, outcome: null },
      { name: "future", namespace, revision: null, outcome: null },
      { name: "web", namespace, revision: 1, outcome: "succeeded" },
    ]);
    expect(t.warnings().join()).toContain("slipway-future is a record of version 9");
    expect(await historyOf(named(t, { name: "web" }))).toMatchObject([{ message }]);
    await expect(historyOf(named(t, { name: "gone" }))).rejects.toThrow("has been deleted");

    expect(await history(t)).toEqual([]);
    expect(await status(t)).toMatchObject({ state: "unknown", objects: [{ state: "missing" }] });
    await expect(rollBack(t)).rejects.toThrow("no revisions yet");
  });
});
