import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { formatPlan } from "../../dist/cli/rollout/output/plan-text.js";
import { colorsFor } from "../../dist/cli/terminal.js";
import { planPage } from "../../dist/report/plan-page.js";
import { eventually } from "../support/cli.ts";
import { denied, onEveryTarget, openBare, outcomes, resultFor } from "./harness.ts";
import * as o from "./objects.ts";

const APP = { name: "app", prune: true };
const app = (version = "1") => o.configMap("app", { version });
const marker = (phases, more) => o.helmHook(phases, o.configMap(phases.replaceAll(",", ".")), more);
const ran = ({ objects }) =>
  objects.filter((it) => it.hook && it.outcome === "created").map(({ name }) => name);

/** Ends each Job as soon as it is written: it fails while `failing` has the start of its name. */
function playJobs(t, failing = []) {
  t.intercept = async ({ method, kind, name, args, isDry }) => {
    if (method !== "apply" || kind !== "Job" || isDry) return undefined;
    const applied = await t.cluster.apply(...args);
    const fails = failing.some((prefix) => name.startsWith(prefix));
    await t.setStatus(applied, fails ? o.JOB_STATUS.failed : o.JOB_STATUS.complete);
    return applied;
  };
  return failing;
}

onEveryTarget((open) => {
  const PHASES = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-delete",
    "post-delete",
    "pre-rollback",
    "test",
  ];

  test("each of Helm's phases runs on its own occasion, and only if something has changed", async () => {
    const t = await open();
    const chart = (version) => [app(version), ...PHASES.map((phase) => marker(phase))];
    const installed = await t.apply(chart("1"), APP);
    expect(t.writes).toEqual(["apply pre-install", "apply app", "apply post-install"]);
    expect(resultFor(installed, "pre-delete")).toMatchObject({
      outcome: "skipped",
      hook: "pre-delete",
    });
    expect(ran(await t.apply(chart("1"), APP))).toEqual([]);
    expect(ran(await t.apply(chart("2"), APP))).toEqual(["pre-upgrade", "post-upgrade"]);
    expect(ran(await t.apply(chart("3"), { ...APP, hooks: false }))).toEqual([]);
    await t.remove(app());
    expect(ran(await t.apply(chart("3"), APP))).toEqual(["pre-upgrade", "post-upgrade"]);

    const dry = await t.deleteNamed("app", { dryRun: true });
    t.writes.length = 0;
    const deleted = await t.deleteNamed("app");
    expect(outcomes(dry)).toEqual(outcomes(deleted));
    expect([t.writes[0], t.writes.at(-1)]).toEqual(["apply pre-delete", "apply post-delete"]);
    expect(await t.names("v1", "ConfigMap")).toEqual(["post-delete", "pre-delete"]);
    expect(ran(await t.apply(chart("1"), APP))).toEqual(["pre-install", "post-install"]);
  });

  test("a changed hook, or a prune, is a change", async () => {
    const t = await open();
    const hook = marker("pre-upgrade");
    await t.apply([app(), o.configMap("extra"), hook], APP);
    const edited = { ...hook, data: { a: "2" } };
    expect(ran(await t.apply([app(), o.configMap("extra"), edited], APP))).toEqual(["pre-upgrade"]);
    expect(ran(await t.apply([edited, app()], { name: "app" }))).toEqual([]);
    expect(ran(await t.apply([app(), edited], APP))).toEqual(["pre-upgrade"]);
  });

  test("without a name they always run, and what exists tells an upgrade from an install", async () => {
    const t = await open();
    const kept = o.annotated(o.configMap("kept"), { "helm.sh/resource-policy": "keep" });
    const chart = [
      app(),
      kept,
      o.claim("disk"),
      marker("pre-install"),
      marker("pre-upgrade"),
      marker("pre-delete"),
    ];
    expect(ran(await t.apply(chart))).toEqual(["pre-install"]);
    expect(ran(await t.apply(chart))).toEqual(["pre-upgrade"]);
    expect(ran(await t.deleteListed(chart))).toEqual(["pre-delete"]);
    expect(ran(await t.deleteListed(chart))).toEqual([]);
    expect(ran(await t.apply(chart))).toEqual(["pre-install"]);
  });

  test("a failed hook stops all that follows, and the next run is still the install", async () => {
    const t = await open();
    const failing = playJobs(t, ["migrate"]);
    const migrate = o.helmHook("pre-install", o.job("migrate"), {
      "hook-delete-policy": "hook-succeeded",
    });
    const later = marker("pre-install", { "hook-weight": "1" });
    const chart = [app(), migrate, later, marker("post-install"), marker("pre-upgrade")];
    expect(outcomes(await t.apply(chart, APP))).toEqual({
      migrate: "failed",
      "pre-install": "skipped",
      app: "blocked",
      "post-install": "skipped",
      "pre-upgrade": "skipped",
    });
    expect(t.writes).toEqual(["apply migrate"]);

    failing.length = 0;
    expect(ran(await t.apply(chart, APP))).toEqual(["migrate", "pre-install", "post-install"]);
    expect(await t.get(migrate)).toBeUndefined();
  });

  test("an upgrade whose last hook failed runs its hooks again, though no object changes", async () => {
    const t = await open();
    const failing = playJobs(t, ["check"]);
    const check = o.helmHook("post-upgrade", o.job("check"));
    await t.apply([app("1"), check], APP);
    expect(outcomes(await t.apply([app("2"), check], APP))).toEqual({
      app: "changed",
      check: "failed",
    });
    failing.length = 0;
    expect(outcomes(await t.apply([app("2"), check], APP))).toEqual({
      app: "unchanged",
      check: "created",
    });
  });

  test("hooks go by weight; then Jobs go last, one at a time by name, each to completion", async () => {
    const t = await open();
    const hook = (base, weight) => o.helmHook("pre-install", base, { "hook-weight": weight });
    const applying = t.apply([
      app(),
      hook(o.job("b"), "9"),
      hook(o.job("a"), "9"),
      hook(o.configMap("z"), "9"),
      hook(o.configMap("last"), "10"),
      hook(o.configMap("first"), "-5"),
    ]);
    for (const [name, writes] of [
      ["a", 3],
      ["b", 4],
    ]) {
      await eventually(() => expect(t.waits()).toContain(`${name}: it has not started`));
      await t.setStatus(o.job(name), o.JOB_STATUS.started);
      await eventually(() => expect(t.waits().at(-1)).toMatch(`${name}: it has not completed`));
      expect(t.writes).toHaveLength(writes);
      await t.setStatus(o.job(name), o.JOB_STATUS.complete);
    }
    await applying;
    expect(t.writes).toEqual(
      ["first", "z", "a", "b", "last", "app"].map((name) => `apply ${name}`),
    );
  });

  test("an immutable hook is replaced, and one in two phases runs in both", async () => {
    const t = await open();
    playJobs(t);
    const hook = (image) =>
      o.helmHook("post-install,pre-upgrade,post-upgrade", o.job("check", { image }));
    await t.apply([app("1"), hook("check:1")], APP);
    t.writes.length = 0;
    const plan = await t.plan([app("2"), hook("check:2")], APP);
    const report = await t.apply([app("2"), hook("check:2")], APP);
    expect(t.writes).toEqual([
      "delete check",
      "apply check",
      "apply app",
      "delete check",
      "apply check",
    ]);
    const turns = ({ objects }) => objects.map(({ name, outcome, hook }) => [name, outcome, hook]);
    expect(turns(plan)).toEqual(turns(report));
    expect(turns(report).map((it) => it[2])).toEqual(["pre-upgrade", undefined, "post-upgrade"]);
  });

  test("Helm deletes hooks after their phase, by how each ended, but never one that is kept", async () => {
    const t = await open();
    playJobs(t, ["bad"]);
    const hook = (base, policy) =>
      o.helmHook("pre-install", base, { "hook-delete-policy": policy });
    const kept = o.annotated(o.configMap("kept"), { "helm.sh/resource-policy": "keep" });
    await t.apply([
      hook(o.configMap("spent"), "hook-succeeded"),
      hook(o.configMap("stays"), "hook-failed"),
      hook(kept, "hook-succeeded"),
      hook(o.claim("disk"), "hook-succeeded"),
      hook(o.job("bad"), "before-hook-creation, hook-failed"),
    ]);
    expect(t.writes.slice(4).map((it) => it.split(" ")[0])).toEqual(["apply", "delete", "delete"]);
    expect([await t.names("v1", "ConfigMap"), await t.names("batch/v1", "Job")]).toEqual([
      ["kept", "stays"],
      [],
    ]);
    expect(await t.get(o.claim("disk"))).toBeDefined();
  });

  test("no policy deletes a Namespace or CRD, even with --delete-data", async () => {
    const t = await open();
    const hooks = [o.namespace(), o.widgets().crd()].map((it) =>
      o.helmHook("pre-install,pre-upgrade", it, {
        "hook-delete-policy": "before-hook-creation,hook-succeeded",
      }),
    );
    for (const version of ["1", "2"])
      await t.apply([app(version), ...hooks], { ...APP, deleteData: true });
    expect(t.writes.filter((write) => write.startsWith("delete"))).toEqual([]);
  });

  test("a plan says when a hook's data would be deleted", async () => {
    const t = await open();
    const claim = o.helmHook("pre-install,pre-upgrade", {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    });
    await t.apply([app("1"), claim], APP);
    const planned = async (deleteData) =>
      resultFor(await t.plan([app("2"), claim], { ...APP, deleteData }), "data");
    expect((await planned(false)).outcome).toBe("unchanged");
    expect((await planned(true)).message).toMatch(/deleted first, with its data/);
  });

  test("without the right to delete, a Job cannot run again, and any other hook is applied in place", async () => {
    const t = await open();
    playJobs(t);
    const settings = (a) => o.helmHook("pre-install,pre-upgrade", o.configMap("settings", { a }));
    const task = o.helmHook("post-install,post-upgrade", o.job("task"));
    await t.apply([app(), settings("1"), task], APP);
    t.intercept = ({ method }) => (method === "delete" ? Promise.reject(denied()) : undefined);
    const expected = { settings: "changed", app: "unchanged", task: "failed" };
    expect(outcomes(await t.plan([app(), settings("2"), task], APP))).toEqual(expected);
    const report = await t.apply([app(), settings("2"), task], APP);
    expect(outcomes(report)).toEqual(expected);
    expect(resultFor(report, "task").message).toMatch(
      /until the earlier one is deleted.*not allowed/,
    );
  });

  test("Argo CD's phases and waves, with its hooks deleted only at the end", async () => {
    const t = await open();
    playJobs(t);
    const inWave = (wave, base) => o.annotated(base, { "argocd.argoproj.io/sync-wave": wave });
    const report = await t.apply([
      o.argoHook("PostSync", o.configMap("post")),
      inWave("2", app()),
      inWave("1", o.argoHook("Sync", o.job("sync"))),
      o.configMap("early"),
      inWave(
        "5",
        o.argoHook("PreSync", o.configMap("pre"), { "hook-delete-policy": "HookSucceeded" }),
      ),
      o.argoHook("SyncFail", o.configMap("alarm")),
      o.argoHook("Skip", marker("pre-install")),
    ]);
    expect(t.writes).toEqual([
      ...["pre", "early", "sync", "app", "post"].map((it) => `apply ${it}`),
      "delete pre",
    ]);
    expect(outcomes(report)).toMatchObject({ alarm: "skipped", "pre-install": "skipped" });
  });

  test("SyncFail hooks run after a failure, and after a timeout too", async () => {
    const t = await open();
    const hooks = [
      o.argoHook("SyncFail", o.configMap("alarm")),
      o.argoHook("PostSync", o.configMap("post")),
    ];
    expect(outcomes(await t.apply([o.invalid("bad"), ...hooks]))).toEqual({
      bad: "failed",
      post: "skipped",
      alarm: "created",
    });

    const clock = new ManualClock(Date.now());
    const applying = t.apply([o.gate("gate"), ...hooks], { ...APP, clock, timeoutMs: 1000 });
    await eventually(() => expect(t.waits().join()).toMatch(/gate: /));
    clock.advance(1000);
    expect(outcomes(await applying)).toEqual({ gate: "failed", post: "skipped", alarm: "created" });
    expect((await t.record()).content.state.outcome).toBe("failed");
  });

  test("a hook with generateName is new each time, is recorded first, and goes with the rollout", async () => {
    const t = await open();
    const generated = (prefix, more) =>
      o.argoHook("PreSync", { ...o.configMap(""), metadata: { generateName: prefix } }, more);
    const hooks = [generated("log-"), generated("tmp-", { "hook-delete-policy": "HookSucceeded" })];
    expect(ran(await t.plan([app(), ...hooks], APP))).toEqual(["log-xxxxx", "tmp-xxxx2"]);
    for (const version of ["1", "2", "2"]) await t.apply([app(version), ...hooks], APP);
    const name = expect.stringMatching(/log-\w{5}$/);
    expect(await t.names("v1", "ConfigMap")).toEqual(["app", name, name, "slipway-app"]);
    expect([...(await t.record()).content.ids]).toEqual([
      expect.stringMatching(/app$/),
      name,
      name,
    ]);
    await t.deleteNamed("app");
    expect(await t.names("v1", "ConfigMap")).toEqual([]);
  });

  test("the Namespace and CRD that a first hook needs go before it, and after a last one", async () => {
    const t = await open();
    const [home, { crd, widget }] = [o.namespace(), o.widgets()];
    const options = { ...APP, namespace: home.metadata.name, deleteData: true };
    const chart = [app(), o.helmHook("pre-install,post-delete", widget("blue")), crd(), home];
    const all = (report) => report.objects.map(({ outcome }) => outcome);
    expect(all(await t.plan(chart, options))).toEqual(Array(4).fill("created"));
    expect(all(await t.apply(chart, options))).toEqual(Array(4).fill("created"));
    t.writes.length = 0;
    expect((await t.deleteNamed("app", options)).error).toBeUndefined();
    expect(t.writes.slice(2)).toEqual([
      "apply blue",
      `delete ${crd().metadata.name}`,
      `delete ${home.metadata.name}`,
    ]);
  });

  test("a delete whose first hook fails deletes nothing, and one that got past it does not run it again", async () => {
    const t = await open();
    const failing = playJobs(t, ["backup", "notify"]);
    await t.apply(
      [
        app(),
        o.helmHook("pre-delete", o.job("backup")),
        o.helmHook("post-delete", o.job("notify")),
      ],
      APP,
    );
    expect(outcomes(await t.deleteNamed("app"))).toEqual({ backup: "failed", notify: "skipped" });
    failing.shift();
    expect(outcomes(await t.deleteNamed("app"))).toMatchObject({
      app: "deleted",
      notify: "failed",
    });
    failing.shift();
    t.writes.length = 0;
    expect(outcomes(await t.deleteNamed("app")).notify).toBe("created");
    expect(t.writes).not.toContain("apply backup");
    expect(await t.record()).toBeUndefined();
  });

  test("a record of format 1 lists hooks as objects: none is pruned, and they run once something changes", async () => {
    const t = await open();
    const hooks = [marker("pre-install"), marker("pre-upgrade"), marker("pre-delete")];
    const all = [app(), ...hooks, o.configMap("stale")];
    for (const it of all)
      await t.applyAs("slipway", o.annotated(it, { "slipway.dev/rollout": `${t.namespace}/app` }));
    const objects = all.map((it) => `/ConfigMap/${t.namespace}/${it.metadata.name}\n`).join("");
    await t.create(o.configMap("slipway-app", { version: "1", objects }));

    await t.apply([app(), ...hooks], { name: "app" });
    expect(t.writes).toEqual([]);
    await t.apply([app(), ...hooks], APP);
    expect(t.writes).toEqual(["delete pre-upgrade", "apply pre-upgrade", "delete stale"]);
    expect(outcomes(await t.apply([app()], APP))).toMatchObject({ "pre-install": "deleted" });
  });

  test("no hook runs for the sake of an object that is malformed", async () => {
    const t = await open();
    const report = await t.apply([
      { ...app(), date: {} },
      o.configMap("other"),
      marker("pre-install"),
    ]);
    expect([outcomes(report), t.writes]).toEqual([
      { app: "failed", "pre-install": "skipped", other: "blocked" },
      [],
    ]);
  });
});

test.each([
  [{ "helm.sh/hook": "pre-instal" }, /app.yaml:6: helm.sh\/hook has "pre-instal".*pre-install/],
  [{ "helm.sh/hook": "" }, /app.yaml:6: helm.sh\/hook is empty/],
  [{ "argocd.argoproj.io/hook": "pre-install" }, /app.yaml:6: .*PreSync/],
  [
    { "helm.sh/hook": "test", "helm.sh/hook-weight": "1.5" },
    /app.yaml:7: helm.sh\/hook-weight must be/,
  ],
  [{ "helm.sh/hook": "test", "helm.sh/hook-weight": 5 }, /app.yaml:7: .* in quotes/],
  [
    { "helm.sh/hook": "test", "helm.sh/hook-delete-policy": "always" },
    /app.yaml:7: .*hook-succeeded/,
  ],
])("the annotations %j are refused before any write", async (annotations, message) => {
  const t = await openBare();
  await expect(t.apply([o.annotated(app(), annotations)], APP)).rejects.toMatchObject({
    code: "INVALID_MANIFESTS",
    message: expect.stringMatching(message),
  });
  expect([...t.writes, ...t.bookkeeping]).toEqual([]);
});

test("one object may be defined for several moments, but not twice for one", async () => {
  const t = await openBare();
  const twin = (phases) => o.helmHook(phases, app());
  await t.apply([twin(" Pre-Install "), twin("pre-upgrade"), app("2")]);
  expect((await t.get(app())).data).toEqual({ version: "2" });
  await expect(t.apply([twin("pre-install"), o.argoHook("PreSync", app())])).rejects.toThrow(
    /is also at/,
  );
});

test("a plan shows which hooks would run and when, as text and as a page", async () => {
  const t = await openBare();
  const both = marker("pre-install,post-install", {
    "hook-weight": "3",
    "hook-delete-policy": "hook-succeeded",
  });
  const plan = await t.plan([marker("test"), both, app()]);
  const headings = [
    "Hooks: pre-install",
    "Group 0",
    "Hooks: post-install",
    "Hooks that do not run",
  ];
  const text = formatPlan(plan, colorsFor({}));
  expect(text.match(/^(Hooks|Group).*/gm)).toEqual(headings);
  expect(text).toContain("a pre-install hook of weight 3, deleted once it has succeeded");
  expect(planPage(plan).match(/(?<=class="list"><h3>)[^<]*/g)).toEqual(headings);
});
