import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { decodeRecord, encodeRecord } from "../../dist/rollout/record/record-format.js";
import { eventually } from "../support/cli.ts";
import { denied, onEveryTarget, outcomes, resultFor, unique } from "./harness.ts";
import * as o from "./objects.ts";

const APP = { name: "app" };
const PRUNE = { name: "app", prune: true };
const RECORD = o.configMap("slipway-app");
const [stays, stale] = [o.configMap("stays"), o.configMap("stale")];
const recorded = async (t) =>
  [...decodeRecord(await t.get(RECORD)).content.ids].map((id) => id.split("/").at(-1));
const deletions = (t) => t.writes.filter((write) => write.startsWith("delete "));

onEveryTarget((open) => {
  test("the record is written first, keeps old keys, and is never a result", async () => {
    const t = await open();
    let listedFirst;
    t.intercept = async ({ method, name }) => {
      if (method === "apply" && name === "stale") listedFirst = await recorded(t);
    };
    await t.apply([stale], APP);
    expect([t.writes, listedFirst]).toEqual([["apply stale"], ["stale"]]);
    expect((await t.get(stale)).metadata.annotations).toEqual({
      "slipway.dev/rollout": `${t.namespace}/app`,
    });
    expect(outcomes(await t.apply([stays], APP))).toEqual({ stays: "created" });
    expect(await recorded(t)).toEqual(["stale", "stays"]);
    expect(outcomes(await t.apply([stays], PRUNE))).toEqual({
      stays: "unchanged",
      stale: "deleted",
    });
    expect([await t.get(stale), await recorded(t)]).toEqual([undefined, ["stays"]]);
  });

  test("nothing is applied if the record cannot be written, or is newer, or is no record", async () => {
    const t = await open();
    const homeless = { ...APP, recordNamespace: unique() };
    await expect(t.plan([stays], homeless)).rejects.toThrow(/Cannot write the record/);
    await expect(t.apply([stays], homeless)).rejects.toThrow(/Cannot write the record/);
    await t.create(RECORD);
    await expect(t.apply([stays], APP)).rejects.toThrow(/not a rollout's record/);
    await t.edit(RECORD, { data: { version: "3" } });
    await expect(t.apply([stays], APP)).rejects.toThrow(/version 3, which is newer/);
    await expect(t.deleteNamed("app")).rejects.toThrow(/newer/);
    expect(await t.get(stays)).toBeUndefined();
  });

  test("a run that gets in between the reads and the lock of another is not overlooked", async () => {
    const t = await open();
    await t.apply([stays], APP);
    t.intercept = async ({ method }) => {
      if (method !== "replace") return;
      t.intercept = undefined;
      await t.apply([o.configMap("rival")], APP);
    };
    await t.apply([stale], APP);
    expect(await recorded(t)).toEqual(["rival", "stale", "stays"]);
  });

  test("the record can live in a Namespace of the rollout, which is then deleted last", async () => {
    const t = await open();
    const home = o.namespace();
    const where = { ...APP, namespace: home.metadata.name };
    const input = [stays, home, o.inGroup(-1, o.inNamespace(t.namespace, stale))];
    expect(Object.values(outcomes(await t.plan(input, where)))).toEqual([
      "created",
      "created",
      "created",
    ]);
    expect(Object.values(outcomes(await t.apply(input, where)))).toEqual([
      "created",
      "created",
      "created",
    ]);
    const report = await t.deleteNamed("app", { ...where, deleteData: true });
    expect(report).toEqual({
      objects: ["stays", "stale", home.metadata.name].map((name) =>
        expect.objectContaining({ name, outcome: "deleted" }),
      ),
    });
    expect(await t.get(home)).toBeUndefined();
  });

  test("the record's Namespace is not pruned while the rollout goes on elsewhere", async () => {
    const t = await open();
    const home = o.namespace();
    const where = { ...PRUNE, recordNamespace: home.metadata.name, deleteData: true };
    await t.apply([home, stays], where);
    expect(outcomes(await t.apply([stays], where))[home.metadata.name]).toBe("kept");
  });

  test("another rollout's object is a conflict, but its Namespace just stays with it", async () => {
    const t = await open();
    const home = o.namespace();
    await t.apply([home, stays], { name: "first" });
    const changed = o.configMap("stays", { a: "2" });
    const report = await t.apply([home, changed], APP);
    expect(outcomes(report)).toEqual({ [home.metadata.name]: "unchanged", stays: "conflict" });
    expect(resultFor(report, "stays").conflicts[0].owner).toContain("/first");
    await t.apply([changed], { ...APP, onConflict: "yield" });
    expect((await t.get(stays)).data).toEqual({ a: "1" });
    // Without a name, an apply leaves objects in the rollout that they are in.
    expect(outcomes(await t.apply([stays]))).toEqual({ stays: "unchanged" });

    await t.apply([changed], { ...APP, onConflict: "force" });
    expect(resultFor(await t.deleteNamed("first"), "stays")).toMatchObject({
      outcome: "kept",
      message: expect.stringMatching(/belongs to/),
    });
    expect(await t.get(stays)).toBeDefined();
  });

  test("nothing is pruned after a failure", async () => {
    const t = await open();
    await t.apply([stale], APP);
    expect(outcomes(await t.plan([o.invalid("bad")], PRUNE))).toEqual({ bad: "failed" });
    expect(outcomes(await t.apply([o.invalid("bad")], PRUNE))).toEqual({ bad: "failed" });
    expect(deletions(t)).toEqual([]);
  });

  test("only recorded objects that still carry the annotation are pruned", async () => {
    const t = await open();
    await t.apply([stale], APP);
    await t.edit(stale, { metadata: { annotations: null } });
    await t.create(
      o.annotated(o.configMap("copy"), { "slipway.dev/rollout": `${t.namespace}/app` }),
    );
    expect(outcomes(await t.apply([stays], PRUNE))).toEqual({ stays: "created", stale: "kept" });
    expect(deletions(t)).toEqual([]);
  });

  test.each([
    [
      "marked to be kept",
      (t) => t.edit(stale, { metadata: { annotations: { "slipway.dev/keep": "true" } } }),
    ],
    ["replaced by someone else's", (t) => t.remove(stale).then(() => t.create(stale))],
  ])("an object that is %s between the read and the delete survives", async (_, meddle) => {
    const t = await open();
    await t.apply([stale], APP);
    t.intercept = async ({ method }) => {
      if (method !== "delete") return;
      t.intercept = undefined;
      await meddle(t);
    };
    expect(outcomes(await t.apply([stays], PRUNE)).stale).toBe("kept");
    expect(await t.get(stale)).toBeDefined();
  });

  test("an object that is still applied under another id is not pruned", async () => {
    const t = await open();
    const home = o.namespace();
    await t.apply([home], APP);
    // As recorded while its kind was unknown, and taken to be namespaced.
    const { objects } = (await t.get(RECORD)).data;
    await t.edit(RECORD, {
      data: { objects: `${objects}/Namespace/default/${home.metadata.name}\n` },
    });
    expect((await t.apply([home], { ...PRUNE, deleteData: true })).objects).toHaveLength(1);
    expect(await recorded(t)).toEqual([home.metadata.name]);
  });

  test("failed discovery, or a failed read, never means gone", async () => {
    const t = await open();
    await t.apply([stays, stale, o.job("hidden")], APP);
    t.intercept = async ({ method, name }) => {
      if (name === "stale") throw denied();
      if (method !== "discover") return undefined;
      const { resources } = await t.cluster.discover();
      const failures = new Map([["batch/v1", "it is down"]]);
      return { resources: resources.filter(({ group }) => group !== "batch"), failures };
    };
    expect(outcomes(await t.apply([stays], PRUNE))).toMatchObject({
      hidden: "failed",
      stale: "failed",
    });
    expect((await recorded(t)).sort()).toEqual(["hidden", "stale", "stays"]);
  });

  test("whatever holds data is kept, and stays recorded, unless its data may go", async () => {
    const t = await open();
    const spec = {
      capacity: { storage: "1Gi" },
      accessModes: ["ReadOnlyMany"],
      hostPath: { path: "/tmp" },
    };
    const input = [
      o.namespace(),
      o.widgets().crd(),
      o.claim("disk"),
      o.object("v1", "PersistentVolume", unique(), { spec }),
    ];
    const all = (report) => report.objects.map(({ outcome }) => outcome);
    await t.apply(input, APP);
    expect(all(await t.deleteListed(input))).toEqual(["kept", "kept", "kept", "kept"]);
    expect(all(await t.apply([stays], PRUNE))).toEqual(["created", "kept", "kept", "kept", "kept"]);
    expect(all(await t.deleteNamed("app")).sort()).toEqual([
      "deleted",
      "kept",
      "kept",
      "kept",
      "kept",
    ]);
    expect(all(await t.deleteNamed("app", { deleteData: true }))).toEqual(
      input.map(() => "deleted"),
    );
    expect(await Promise.all([...input, RECORD].map(t.get))).toEqual(Array(5).fill(undefined));
  });

  test("our keep annotation and the peers' keep any object", async () => {
    const t = await open();
    const input = Object.entries({
      "slipway.dev/keep": "true",
      "helm.sh/resource-policy": "keep",
      "argocd.argoproj.io/sync-options": "Validate=false, Prune=false",
      "kustomize.toolkit.fluxcd.io/prune": "disabled",
      "kustomize.toolkit.fluxcd.io/reconcile": "disabled",
      "kustomize.toolkit.fluxcd.io/ssa": "Ignore",
      "kapp.k14s.io/delete-strategy": "orphan",
      "eno.azure.io/deletion-strategy": "orphan",
      "cli-utils.sigs.k8s.io/on-remove": "keep",
      "client.lifecycle.config.k8s.io/deletion": "detach",
    }).map(([key, value], index) => o.annotated(o.configMap(`kept-${index}`), { [key]: value }));
    const labels = { "kustomize.toolkit.fluxcd.io/prune": "Disabled" };
    input.push(o.withMetadata(o.configMap("labelled"), { labels }));
    await t.apply([...input, o.annotated(stale, { "slipway.dev/keep": "false" })], APP);
    await t.deleteNamed("app", { deleteData: true });
    await t.deleteListed(input, { deleteData: true });
    expect(deletions(t)).toEqual(["delete stale"]);
  });

  test("a Namespace or CRD stays while it holds something that must", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    const [busy, cherished] = [o.namespace(), o.namespace()];
    const blue = o.inNamespace(busy.metadata.name, widget("blue"));
    const keepsake = o.inNamespace(
      cherished.metadata.name,
      o.annotated(stale, { "slipway.dev/keep": "true" }),
    );
    await t.apply([busy, cherished, crd(), blue, keepsake], APP);
    const report = await t.apply([blue], { ...PRUNE, deleteData: true });
    expect(report.objects.filter(({ outcome }) => outcome === "kept")).toHaveLength(4);
    expect(deletions(t)).toEqual([]);
  });

  test("deletion goes in reverse, waits for finalizers, names them, and keeps the key until then", async () => {
    const t = await open();
    const held = o.withMetadata(o.inGroup(1, o.configMap("held")), {
      finalizers: ["example.com/hold"],
    });
    await t.apply([stays, held, o.inGroup(2, stale)], APP);
    const clock = new ManualClock(Date.now());
    const deleting = t.deleteNamed("app", { clock, timeoutMs: 1000 });
    await eventually(() =>
      expect(t.waits()).toContain("held: finalizers hold it: example.com/hold"),
    );
    clock.advance(1000);
    expect((await deleting).objects).toMatchObject([
      { name: "stale", outcome: "deleted" },
      { name: "held", outcome: "failed", message: expect.stringMatching(/example.com\/hold/) },
      { name: "stays", outcome: "blocked" },
    ]);
    expect(await recorded(t)).toEqual(expect.arrayContaining(["held", "stays"]));

    const again = t.deleteNamed("app");
    await t.edit(held, { metadata: { finalizers: null } });
    expect(outcomes(await again).stays).toBe("deleted");
    expect(await t.get(RECORD)).toBeUndefined();
  });

  test("deleting what is not there is no failure", async () => {
    const t = await open();
    expect(outcomes(await t.deleteListed([stale, o.widgets().widget("blue")]))).toEqual({
      stale: "unchanged",
      blue: "unchanged",
    });
    expect(await t.deleteNamed("typo")).toEqual({ objects: [] });
    expect(t.warnings()).toEqual([expect.stringContaining("no rollout typo")]);
  });

  test("a delete in the wrong namespace names the right one", async () => {
    const t = await open();
    const name = unique();
    await t.apply([stays], { name });
    await t.deleteNamed(name, { namespace: "default" });
    expect(t.warnings()).toEqual([expect.stringContaining(`There is one in ${t.namespace}`)]);
  });

  test("a dry run of a delete says the same as the delete, and writes nothing", async () => {
    const t = await open();
    await t.apply([stays, o.claim("disk")], APP);
    const before = [t.writes.length, t.bookkeeping.length];
    const expected = { stays: "deleted", disk: "kept" };
    expect(outcomes(await t.deleteNamed("app", { dryRun: true }))).toEqual(expected);
    expect(outcomes(await t.deleteListed([stays, o.claim("disk")], { dryRun: true }))).toEqual(
      expected,
    );
    expect([t.writes.length, t.bookkeeping.length]).toEqual(before);
    expect(outcomes(await t.deleteNamed("app"))).toEqual(expected);
  });

  test("beyond --max-deletes nothing is written, and what is kept or gone does not count", async () => {
    const t = await open();
    await t.apply([stays, stale, o.configMap("more"), o.configMap("gone"), o.claim("disk")], APP);
    await t.remove(o.configMap("gone"));
    const before = [t.writes.length, t.bookkeeping.length];
    const changed = [o.configMap("stays", { a: "2" })];
    const message =
      /would delete 2, and --max-deletes allows 1: ConfigMap \S+more, ConfigMap \S+stale/;
    await expect(t.apply(changed, { ...PRUNE, maxDeletes: 1 })).rejects.toThrow(message);
    const plan = await t.plan(changed, { ...PRUNE, maxDeletes: 1 });
    expect([plan.error, outcomes(plan).stale]).toEqual([expect.stringMatching(message), "deleted"]);
    expect([t.writes.length, t.bookkeeping.length]).toEqual(before);
    expect(outcomes(await t.apply(changed, { ...PRUNE, maxDeletes: 2 })).stale).toBe("deleted");
  });

  test("--create-namespace makes a Namespace that is no part of the rollout", async () => {
    const t = await open();
    const home = o.namespace();
    const where = {
      ...PRUNE,
      namespace: home.metadata.name,
      createNamespace: true,
      deleteData: true,
    };
    const expected = { [home.metadata.name]: "created", stays: "created" };
    expect(outcomes(await t.plan([stays], where))).toEqual(expected);
    expect(outcomes(await t.apply([stays], where))).toEqual(expected);
    expect(outcomes(await t.apply([stays], where))).toEqual({ stays: "unchanged" });
    expect(outcomes(await t.deleteNamed("app", where))).toEqual({ stays: "deleted" });
    expect((await t.get(home)).metadata.annotations).toBeUndefined();
  });

  test("a repeat keeps the Namespace that the first delete kept for another rollout's object", async () => {
    const t = await open();
    const home = o.namespace();
    const shared = o.inNamespace(home.metadata.name, stays);
    await t.apply([home, shared], APP);
    await t.apply([shared], { name: "other", onConflict: "force" });
    for (const deleteData of [false, true, true]) await t.deleteNamed("app", { deleteData });
    expect(deletions(t)).toEqual([]);
    await t.deleteNamed("other");
    await t.deleteNamed("app", { deleteData: true });
    expect([await t.get(home), await t.get(RECORD)]).toEqual([undefined, undefined]);
  });

  test("a kind whose CRD serves no version is not gone, and one whose CRD is gone is", async () => {
    const t = await open();
    const { crd, widget, group } = o.widgets();
    const served = (isServed) =>
      eventually(async () => {
        expect((await t.cluster.discover()).resources.some((it) => it.group === group)).toBe(
          isServed,
        );
      });
    await t.apply([crd()]);
    await served(true);
    await t.apply([widget("blue")], APP);
    await t.edit(crd(), { spec: { versions: [{ ...crd().spec.versions[0], served: false }] } });
    await served(false);
    await eventually(async () =>
      expect((await t.deleteNamed("app")).objects[0].message).toMatch(/serves no version/),
    );
    t.intercept = ({ method }) => (method === "list" ? Promise.reject(denied()) : undefined);
    expect(outcomes(await t.deleteNamed("app"))).toEqual({ blue: "kept" });
    expect(await recorded(t)).toEqual(["blue"]);

    t.intercept = undefined;
    await t.edit(crd(), { spec: { versions: crd().spec.versions } });
    await t.remove(crd());
    await eventually(async () => expect(await t.get(crd())).toBeUndefined());
    await served(false);
    expect([await t.deleteNamed("app"), await t.get(RECORD)]).toEqual([{ objects: [] }, undefined]);
  });

  test("what old Pods may use outlasts a prune until their workload has rolled", async () => {
    const t = await open();
    const input = (version) => {
      const pod = { volumes: [{ name: "v", configMap: { name: `settings-${version}` } }] };
      const spec = { ...o.deployment("web", { pod }).spec, replicas: 1 };
      // No controller knows this kind, so the test alone says how far it has rolled.
      return [o.configMap(`settings-${version}`), widget("web", spec)];
    };
    const { crd, widget } = o.widgets();
    const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
    await t.apply([crd({ selector: anything, template: anything, replicas: { type: "integer" } })]);
    await t.apply([...input(1), o.role("old")], PRUNE);
    await t.setStatus(widget("web"), { observedGeneration: 1 });
    expect(outcomes(await t.apply(input(2), PRUNE))).toMatchObject({
      "settings-1": "kept",
      old: "deleted",
    });
    expect(await recorded(t)).toContain("settings-1");
    await t.setStatus(widget("web"), { observedGeneration: 2 });
    expect(outcomes(await t.apply(input(2), PRUNE))["settings-1"]).toBe("deleted");
  });

  test("an object that is deleted while an earlier group waits is created, though it was listed", async () => {
    const t = await open();
    const maps = Array.from({ length: 9 }, (_, index) => o.inGroup(1, o.configMap(`map-${index}`)));
    await t.apply(maps);
    const applying = t.apply([o.gate("gate"), ...maps]);
    await eventually(() => expect(t.waits()).not.toEqual([]));
    await t.remove(maps[3]);
    await t.edit(o.gate("gate"), { data: { open: "yes" } });
    expect(outcomes(await applying)).toMatchObject({ "map-2": "unchanged", "map-3": "created" });
  });

  test("a record of 20,000 long names fits in a ConfigMap", async () => {
    const t = await open();
    const ids = new Set(
      Array.from({ length: 20_000 }, () => `apps/Deployment/shop/${"web-".repeat(20)}${unique()}`),
    );
    const stored = await t.create({
      ...RECORD,
      ...encodeRecord({ ids, state: { stage: "installed", revisions: [] } }),
    });
    expect([...decodeRecord(stored).content.ids]).toEqual([...ids].sort());
  });
});
