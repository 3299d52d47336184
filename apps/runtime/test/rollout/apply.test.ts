import { ApiError } from "@slipway/client";
import { expect, test } from "vitest";
import { denied, onEveryTarget, outcomes, resultFor } from "./harness.ts";
import * as o from "./objects.ts";

const managersOf = ({ metadata }) => metadata.managedFields.map(({ manager }) => manager);

onEveryTarget((open) => {
  test("one pass applies a resource listed before its CRD and Namespace; a second writes nothing", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    const home = o.namespace();
    const container = {
      ports: [{ containerPort: 80 }],
      resources: { limits: { cpu: "1000m", memory: "1.5Gi" } },
    };
    const contents = [
      widget("blue", { parts: [{ name: "defaulted" }] }),
      { ...o.deployment("web", { container }), status: {} },
      o.service("entry"),
      o.secret("token", { key: "value" }),
      o.object("v1", "ServiceAccount", "bare"),
      ...Array.from({ length: 9 }, (_, index) => o.configMap(`many-${index}`)),
    ];
    const input = [...contents.map((it) => o.inNamespace(home.metadata.name, it)), crd(), home];

    expect(new Set(Object.values(outcomes(await t.apply(input))))).toEqual(new Set(["created"]));
    t.writes.length = 0;
    const again = await t.apply(input);
    expect(again.objects.map(({ outcome }) => outcome)).toEqual(input.map(() => "unchanged"));
    expect(t.writes).toEqual([]);
    expect(resultFor(again, home.metadata.name)).toMatchObject({
      kind: "Namespace",
      namespace: "",
    });
  });

  test("a change of ownership alone is a change", async () => {
    const t = await open();
    await t.create(o.configMap("shared"));
    expect(outcomes(await t.apply([o.configMap("shared")]))).toEqual({ shared: "changed" });
    expect(managersOf(await t.get(o.configMap("shared")))).toContain("slipway");
  });

  test("a key removed from stringData leaves the Secret", async () => {
    const t = await open();
    await t.apply([o.secret("db", { user: "ann", password: "pw" })]);
    await t.apply([o.secret("db", { user: "ann" })]);
    expect((await t.get(o.secret("db"))).data).toEqual({ user: btoa("ann") });
  });

  test("an exported object can be applied as it is", async () => {
    const t = await open();
    const exported = await t.create(o.configMap("copy"));
    await t.remove(exported);
    expect(outcomes(await t.apply([exported]))).toEqual({ copy: "created" });
  });

  test("a failure blocks its dependents, and the others go on", async () => {
    const t = await open();
    const user = o.deployment("user", {
      container: { envFrom: [{ configMapRef: { name: "bad" } }] },
    });
    const report = await t.apply([
      o.invalid("bad"),
      user,
      o.configMap("free"),
      o.inGroup(1, o.configMap("late")),
    ]);
    expect(outcomes(report)).toEqual({
      bad: "failed",
      user: "blocked",
      late: "blocked",
      free: "created",
    });
    expect(resultFor(report, "user").message).toContain(`ConfigMap ${t.namespace}/bad`);
    expect(await t.get(user)).toBeUndefined();
  });

  test.each([
    ["an unknown field", "  replicaz: 1", /spec\.replicaz is an unknown field/],
    ["a wrong type", "  replicas: three", /spec\.replicas has the wrong type/],
    ["a bad value", "  replicas: -1", /spec\.replicas: Invalid value/],
  ])("%s is reported with its file and line", async (_, text, message) => {
    const t = await open();
    const { selector, template } = o.deployment("web").spec;
    const head = ["apiVersion: apps/v1", "kind: Deployment", "metadata: {name: web}", "spec:"];
    const rest = [
      `  selector: ${JSON.stringify(selector)}`,
      `  template: ${JSON.stringify(template)}`,
    ];
    const { objects } = await t.apply([...head, ...rest, text].join("\n"));
    expect(objects).toMatchObject([
      { outcome: "failed", file: "app.yaml", line: 7, message: expect.stringMatching(message) },
    ]);
  });

  test("a custom resource's unknown field has its line too, and an unknown kind says what to do", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    const report = await t.apply([
      widget("odd", { size: 1, colour: "red" }),
      o.widgets().widget("lost"),
      crd(),
    ]);
    expect(resultFor(report, "odd")).toMatchObject({
      line: 7,
      message: "spec.colour is an unknown field",
    });
    expect(resultFor(report, "lost").message).toMatch(/no kind Widget.*add its CRD/);
  });

  test("a resource waits for a server that is slow to take up its changed CRD", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    await t.apply([crd()]);
    t.intercept = ({ method, kind }) => {
      if (method !== "apply" || kind !== "Widget") return;
      t.intercept = undefined;
      throw new ApiError({ code: 500, message: ".spec.colour: field not declared in schema" });
    };
    const input = [crd({ colour: { type: "string" } }), widget("red", { colour: "red" })];
    expect(outcomes(await t.apply(input)).red).toBe("created");
  });

  test("a default that its CRD gains is no change to a resource, even on a server that lags", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    await t.apply([crd(), widget("blue")]);
    const stale = await t.get(widget("blue"));
    t.intercept = ({ method, kind }) => (method === "get" && kind === "Widget" ? stale : undefined);
    const input = [crd({ colour: { type: "string", default: "grey" } }), widget("blue")];
    expect(outcomes(await t.apply(input)).blue).toBe("unchanged");
  });

  test("a misspelt field in a later group is reported before the first write", async () => {
    const t = await open();
    let finishedBefore;
    t.intercept = ({ method, isDry }) => {
      if (method === "apply" && !isDry)
        finishedBefore ??= t.progress.filter(({ result }) => result);
    };
    await t.apply([o.configMap("early"), o.inGroup(1, { ...o.configMap("late"), dta: {} })]);
    expect(finishedBefore).toMatchObject([{ result: { name: "late", outcome: "failed" } }]);
  });

  test("a conflict names the field, its owner and both values; yield leaves it and force takes it", async () => {
    const t = await open();
    await t.apply([o.deployment("web")]);
    await t.edit(o.deployment("web"), { spec: { replicas: 1 } }, "autoscaler");
    const next = [o.deployment("web", { image: "web:2" })];
    const conflict = { path: ".spec.replicas", owner: "autoscaler", live: 1, applied: 0 };
    const stored = async () => {
      const { spec } = await t.get(next[0]);
      return [spec.replicas, spec.template.spec.containers[0].image];
    };

    expect((await t.apply(next)).objects).toMatchObject([
      { outcome: "conflict", conflicts: [conflict] },
    ]);
    expect(await stored()).toEqual([1, "web:1"]);
    expect(outcomes(await t.apply(next, { onConflict: "yield" }))).toEqual({ web: "changed" });
    expect(await stored()).toEqual([1, "web:2"]);
    t.writes.length = 0;
    expect(outcomes(await t.apply(next, { onConflict: "yield" }))).toEqual({ web: "unchanged" });
    expect(t.writes).toEqual([]);
    expect(outcomes(await t.apply(next, { onConflict: "force" }))).toEqual({ web: "changed" });
    expect(await stored()).toEqual([0, "web:2"]);
  });

  test("a conflict that arises between the read and the write is reported in full", async () => {
    const t = await open();
    await t.apply([o.configMap("raced")]);
    t.intercept = async ({ method }) => {
      if (method === "apply") await t.edit(o.configMap("raced"), { data: { a: "theirs" } });
    };
    const { objects } = await t.apply([o.configMap("raced", { a: "ours" })]);
    expect(objects[0].conflicts).toMatchObject([
      { owner: "other", live: "theirs", applied: "ours" },
    ]);
  });

  test("with no schema to be had, conflicts come from the server and can still be yielded", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    await t.apply([crd(), widget("blue")]);
    await t.edit(widget("blue"), { spec: { size: 5 } });
    t.intercept = ({ method, kind }) => {
      if (method === "openApi" || kind === "CustomResourceDefinition") throw denied();
    };
    const { objects } = await t.apply([widget("blue")]);
    expect(objects[0].conflicts).toMatchObject([{ path: ".spec.size", live: 5, applied: 1 }]);
    expect(outcomes(await t.apply([widget("blue")], { onConflict: "yield" }))).toEqual({
      blue: "unchanged",
    });
  });

  test("fields left by client-side kubectl apply are adopted, and so can be changed and removed", async () => {
    const t = await open();
    const old = o.annotated(o.configMap("legacy", { a: "old", gone: "x" }), {
      "kubectl.kubernetes.io/last-applied-configuration": "{}",
    });
    await t.create(old, "kubectl-client-side-apply");
    expect(outcomes(await t.apply([o.configMap("legacy", { a: "new" })]))).toEqual({
      legacy: "changed",
    });
    const stored = await t.get(old);
    expect([stored.data, stored.metadata.annotations]).toEqual([{ a: "new" }, undefined]);
    expect(managersOf(stored)).toEqual(["slipway"]);
  });

  test("a change to an immutable field fails, unless the object asks to be replaced", async () => {
    const t = await open();
    await t.apply([o.job("migrate")]);
    const { uid } = (await t.get(o.job("migrate"))).metadata;
    const next = o.job("migrate", { image: "task:2" });
    const replaceable = (it) => o.annotated(it, { "slipway.dev/replace": "true" });

    expect((await t.apply([next])).objects[0].message).toMatch(
      /spec.template is immutable.*slipway.dev\/replace/,
    );
    const broken = replaceable(o.job("migrate", { image: "task:2", backoffLimit: -1 }));
    expect(outcomes(await t.apply([broken]))).toEqual({ migrate: "failed" });
    t.intercept = ({ method }) => (method === "create" ? Promise.reject(denied()) : undefined);
    expect(outcomes(await t.apply([replaceable(next)]))).toEqual({ migrate: "failed" });
    expect((await t.get(next)).metadata.uid).toBe(uid);

    t.intercept = undefined;
    expect((await t.apply([replaceable(next)])).objects).toMatchObject([
      { outcome: "changed", replaced: true },
    ]);
    expect((await t.get(next)).metadata.uid).not.toBe(uid);
  });

  test("rights to one namespace are enough, with or without list", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    await t.apply([crd()]);
    t.intercept = ({ method, args: [resource] }) => {
      if (method === "list" || resource.namespaced === false) throw denied();
    };
    const maps = Array.from({ length: 9 }, (_, index) => o.configMap(`many-${index}`));
    const input = [widget("blue"), o.job("task"), o.service("alone"), ...maps];
    const all = (report) => [...new Set(Object.values(outcomes(report)))];
    expect(all(await t.plan(input, { name: "app" }))).toEqual(["created"]);
    expect(all(await t.apply(input, { name: "app" }))).toEqual(["created"]);
    expect(all(await t.apply(input, { name: "app" }))).toEqual(["unchanged"]);
    expect(all(await t.deleteNamed("app"))).toEqual(["deleted"]);
  });

  test("a Secret's values reach no report, whoever quotes them", async () => {
    const t = await open();
    const [live, planned] = ["live-s3cret", "planned-s3cret"];
    const lastApplied = {
      "kubectl.kubernetes.io/last-applied-configuration": live,
      "kapp.k14s.io/original": live,
    };
    await t.create(
      o.annotated(o.secret("old", { a: live }), lastApplied),
      "kubectl-client-side-apply",
    );
    for (const name of ["owned", "misspelt"]) await t.create(o.secret(name, { a: live }));
    t.intercept = ({ method, name, args }) => {
      if (method !== "apply" || name !== "vetoed") return;
      args[2].onWarning(`weak: ${planned}`);
      throw new ApiError({
        code: 400,
        message: `admission webhook "vet" denied the request: ${planned}`,
      });
    };
    const input = [
      ...["new", "old", "owned", "vetoed"].map((name) => o.secret(name, { a: planned })),
      o.object("v1", "Secret", "misspelt", { stringdata: { a: planned } }),
      o.secret("number", { a: 8675309 }),
      o.object("v1", "Secret", "unencoded", { data: { a: planned } }),
      o.object("v1", "Secret", "flat", { data: planned }),
      {
        ...o.secret("docker", { ".dockerconfigjson": planned }),
        type: "kubernetes.io/dockerconfigjson",
      },
    ];
    const [plan, report] = [await t.plan(input), await t.apply(input)];
    expect(outcomes(report)).toMatchObject({
      old: "changed",
      owned: "conflict",
      number: "failed",
      flat: "failed",
    });
    expect(resultFor(plan, "old").changes).toContainEqual(
      expect.objectContaining({ path: ".data.a" }),
    );
    expect(resultFor(report, "vetoed").message).toContain('webhook "vet" denied');
    const shown = JSON.stringify([plan, report, t.progress]);
    for (const value of ["s3cret", "8675309", btoa(live), btoa(planned)])
      expect(shown).not.toContain(value);
  });
});
