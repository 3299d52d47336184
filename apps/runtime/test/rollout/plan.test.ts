import { ConfigMap } from "@slipway/client/kinds";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planFromExport } from "../../dist/rollout/plan/offline/from-export.js";
import { manifestsOf, onEveryTarget, outcomes, resultFor } from "./harness.ts";
import * as o from "./objects.ts";

onEveryTarget((open, target) => {
  test("a plan sees through a Namespace, CRD and Role that are only planned, and stores nothing", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    const home = o.namespace();
    const inHome = (it) => o.inNamespace(home.metadata.name, it);
    const plan = await t.plan(
      [
        home,
        crd(),
        inHome(o.configMap("inside")),
        widget("blue"),
        widget("bad", { size: "big" }),
        o.role("reader"),
        o.binding("grant", "reader"),
      ],
      { name: "app" },
    );
    const predicted = plan.objects
      .filter((it) => it.predicted)
      .map(({ name, outcome }) => [name, outcome]);
    expect(Object.fromEntries(predicted)).toEqual({
      inside: "created",
      blue: "created",
      bad: "failed",
      grant: "created",
    });
    expect(resultFor(plan, "inside").changes).toContainEqual({
      path: ".data",
      change: "added",
      after: { a: "1" },
      owners: [],
    });
    expect([t.writes, await t.get(home)]).toEqual([[], undefined]);
  });

  test("a plan shows each field with its owners, what changes hands, replacements and deletions", async () => {
    const t = await open();
    const migrate = (image) =>
      o.annotated(o.job("migrate", { image }), { "slipway.dev/replace": "true" });
    await t.apply(
      [
        o.configMap("settings", { a: "1", b: "1", c: "1" }),
        migrate("task:1"),
        o.configMap("stale"),
      ],
      { name: "app" },
    );
    await t.edit(o.configMap("settings"), { data: { b: "theirs" } });
    t.writes.length = 0;
    const input = [o.configMap("settings", { a: "2", b: "1", d: "new" }), migrate("task:2")];
    const plan = await t.plan(input, { name: "app", prune: true, onConflict: "force" });

    expect(resultFor(plan, "settings")).toMatchObject({
      changes: [
        { path: ".data.a", change: "modified", before: "1", after: "2", owners: ["slipway"] },
        { path: ".data.b", change: "modified", before: "theirs", after: "1", owners: ["other"] },
        { path: ".data.c", change: "removed", before: "1" },
        { path: ".data.d", change: "added", after: "new", owners: [] },
      ],
      handovers: [{ path: ".data.b", from: ["other"], to: ["slipway"] }],
    });
    expect(resultFor(plan, "migrate")).toMatchObject({
      replaced: true,
      changes: [{ path: '.spec.template.spec.containers[name="main"].image', after: "task:2" }],
    });
    expect(plan.objects.at(-1)).toMatchObject({ name: "stale", outcome: "deleted" });
    expect(t.writes).toEqual([]);
  });

  test("a plan warns of selectors and references that lead nowhere", async () => {
    const t = await open();
    await t.create(o.deployment("live"));
    await t.create(o.configMap("live"));
    const refs = ["live", "planned", "absent"].map((name) => ({ configMapRef: { name } }));
    const envFrom = [...refs, { secretRef: { name: "spare", optional: true } }];
    const { warnings } = await t.plan([
      o.deployment("web", { container: { envFrom }, pod: { serviceAccountName: "nobody" } }),
      o.configMap("planned"),
      ...["web", "live", "typo"].map((name) => o.service(name)),
      o.object("policy/v1", "PodDisruptionBudget", "budget", {
        spec: { selector: { matchLabels: { app: "x" } } },
      }),
      o.object("networking.k8s.io/v1", "NetworkPolicy", "all", { spec: { podSelector: {} } }),
    ]);
    expect(warnings).toEqual(
      [
        /Service .*typo selects nothing/,
        /budget selects nothing/,
        /ServiceAccount nobody/,
        /ConfigMap absent/,
      ].map((it) => expect.stringMatching(it)),
    );
  });

  test("a plan from an export agrees with one from the cluster, and takes notes", async () => {
    const t = await open();
    await t.apply(
      ["same", "edited", "owned"].map((name) => o.configMap(name)),
      { name: "app" },
    );
    await t.edit(o.configMap("owned"), { data: { a: "theirs" } });
    const { items } = await t.cluster.list(ConfigMap, { namespace: t.namespace });
    const input = [o.configMap("edited", { b: "2" }), o.configMap("owned"), o.configMap("new")];
    const annotator = async (objects) =>
      new Map(objects.map(({ id, live }) => [id, [live ? "old" : "new"]]));
    const options = t.options({ name: "app", prune: true, onConflict: "force", annotator });

    const stage = await options.openScratch();
    const offline = await planFromExport(manifestsOf(input), manifestsOf(items), stage, {
      ...options,
      cluster: stage.cluster,
    });
    await stage.close();
    const online = await t.plan(input, options);
    expect(outcomes(online)).toEqual({
      edited: "changed",
      owned: "changed",
      new: "created",
      same: "deleted",
    });
    expect(offline.objects).toEqual(online.objects.map((it) => ({ ...it, predicted: true })));
    expect(resultFor(online, "new").notes).toEqual(["new"]);
  });

  test("whatever a plan predicts, the apply that follows does", async () => {
    const t = await open();
    const small = fc.nat(2);
    const variant = fc.option(small, { nil: undefined });
    const step = fc.record({
      variants: fc.record({
        map: variant,
        web: variant,
        task: variant,
        blue: variant,
        grant: variant,
        key: variant,
      }),
      crd: fc.nat(1),
      onConflict: fc.constantFrom("fail", "force", "yield"),
      prune: fc.boolean(),
      meddler: fc.constantFrom(undefined, "other", "kubectl-client-side-apply"),
    });

    const holds = fc.asyncProperty(
      fc.array(step, { minLength: 3, maxLength: 3 }),
      async (steps) => {
        const { crd, widget } = o.widgets();
        const home = o.namespace();
        const inHome = (it) => o.inNamespace(home.metadata.name, it);
        const makers = {
          map: (n) => o.configMap("map", [{ a: "1" }, { a: "2", b: "1" }, { b: "2" }][n]),
          web: (n) =>
            o.deployment("web", {
              image: `web:${n % 2}`,
              container: { resources: { limits: { cpu: ["1", "1000m", "0.5"][n] } } },
            }),
          task: (n) =>
            o.annotated(o.job("task", { image: `task:${n}` }), {
              "slipway.dev/replace": String(n > 0),
            }),
          blue: (n) =>
            widget(
              "blue",
              [{ size: 1 }, { size: 2, parts: [{ name: "x" }] }, { colour: "red" }][n],
            ),
          grant: (n) => o.binding("grant", n > 1 ? "absent" : "reader"),
          key: (n) => o.inGroup(1, o.secret("key", { [`k${n % 2}`]: `v${n}` })),
        };
        for (const { variants, crd: hasColour, meddler, ...flags } of steps) {
          const contents = Object.entries(variants).flatMap(([name, n]) =>
            n === undefined ? [] : makers[name](n),
          );
          const definition = crd(hasColour ? { colour: { type: "string", default: "grey" } } : {});
          const input = [home, definition, ...[o.role("reader"), ...contents].map(inHome)];
          const options = { ...flags, name: home.metadata.name, wait: "none" };

          const plan = await t.plan(input, options);
          const report = await t.apply(input, options);
          const essence = ({ objects }) =>
            Object.fromEntries(
              objects.map(({ id, outcome, conflicts, replaced }) => [
                id,
                { outcome, conflicts, replaced },
              ]),
            );
          expect(essence(report)).toEqual(essence(plan));
          const map = await t.get(inHome(makers.map(0)));
          const { outcome, changes = [] } = resultFor(plan, "map") ?? {};
          for (const { path, after } of outcome === "changed" ? changes : []) {
            expect(
              path
                .split(".")
                .slice(1)
                .reduce((value, key) => value?.[key], map),
            ).toEqual(after);
          }

          if (meddler && map) await t.edit(map, { data: { a: "theirs", c: "1" } }, meddler);
          const blue = meddler && (await t.get(inHome(makers.blue(0))));
          if (blue) await t.edit(blue, { spec: { size: 9 } }, meddler);
        }
      },
    );
    await fc.assert(holds, {
      seed: 6,
      numRuns: target === "embedded" ? 25 : 6,
      endOnFailure: true,
    });
  });
});
