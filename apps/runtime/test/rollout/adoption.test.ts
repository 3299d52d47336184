import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { parseExtraAnnotation } from "../../dist/rollout/input/annotate.js";
import { denied, onEveryTarget, outcomes, resultFor, yamlOf } from "./harness.ts";
import * as o from "./objects.ts";

const APP = { name: "app", prune: true };
const containersOf = async (t) =>
  (await t.get(web())).spec.template.spec.containers.map(({ name }) => name);
const managersOf = async (t, object) =>
  (await t.get(object)).metadata.managedFields
    .filter((it) => !it.subresource && it.manager !== "kube-controller-manager")
    .map(({ manager }) => manager);

function web({ sidecar = false, ...options } = {}) {
  const object = o.deployment("web", options);
  if (sidecar) object.spec.template.spec.containers.push({ name: "sidecar", image: "proxy:1" });
  return object;
}

/** Helm 3 creates and patches; Helm 4 applies. */
const WRITERS = {
  "client-side": (t, manager, object) => t.create(object, manager),
  "server-side": (t, manager, object) => t.applyAs(manager, object),
};

function inRelease(t, object, name = "app") {
  const annotations = {
    "meta.helm.sh/release-name": name,
    "meta.helm.sh/release-namespace": t.namespace,
  };
  return o.withMetadata(o.annotated(object, annotations), {
    labels: { "app.kubernetes.io/managed-by": "Helm" },
  });
}

function storeRelease(t, version, status, objects) {
  const release = gzipSync(JSON.stringify({ name: "app", manifest: yamlOf(objects) })).toString(
    "base64",
  );
  const labels = { owner: "helm", name: "app", version: String(version), status };
  return t.create(
    o.withMetadata(o.secret(`sh.helm.release.v1.app.v${version}`, { release }), { labels }),
    "helm",
  );
}

onEveryTarget((open) => {
  test.each([
    ["helm", "client-side"],
    ["helm", "server-side"],
    ["argocd-controller", "server-side"],
    ["someone", "client-side"],
  ])(
    "what %s wrote %s lingers with a warning, and goes once it is adopted",
    async (manager, how) => {
      const t = await open();
      await WRITERS[how](t, manager, web({ sidecar: true }));
      await t.apply([web({ sidecar: true })], APP);
      expect(t.warnings()).toEqual([]);
      await t.apply([web()], APP);
      const warning = `since ${manager} owns it: .spec.template.spec.containers[name="sidecar"]. To remove it, add --adopt ${manager}`;
      expect([await containersOf(t), t.warnings()]).toEqual([
        ["main", "sidecar"],
        [expect.stringContaining(warning)],
      ]);
      // Any other manager may have added a field for its own reasons.
      expect((await t.plan([web()], APP)).warnings).toHaveLength(manager === "someone" ? 0 : 1);

      const adopting = { ...APP, adopt: [manager] };
      const { changes } = resultFor(await t.plan([web({ image: "web:2" })], adopting), "web");
      expect(changes.map(({ change }) => change)).toEqual(["modified", "removed"]);
      expect(outcomes(await t.apply([web({ image: "web:2" })], adopting))).toEqual({
        web: "changed",
      });
      expect([await containersOf(t), await managersOf(t, web())]).toEqual([["main"], ["slipway"]]);
      expect(outcomes(await t.apply([web({ image: "web:2" })], adopting))).toEqual({
        web: "unchanged",
      });
    },
  );

  test.each(Object.keys(WRITERS))(
    "a %s Helm release is an upgrade, and its objects can be pruned",
    async (how) => {
      const t = await open();
      const [stays, dropped, failedUpgrade, moved] = [
        "stays",
        "dropped",
        "failed-upgrade",
        "moved",
      ].map((name) => o.configMap(name));
      const key = o.secret("key", { old: "1", same: "2" });
      for (const it of [stays, dropped, failedUpgrade, key])
        await WRITERS[how](t, "helm", inRelease(t, it));
      await t.create(inRelease(t, moved, "another"), "helm");
      await storeRelease(t, 9, "deployed", [stays, dropped, moved, key, o.configMap("gone")]);
      const record = await storeRelease(t, 10, "failed", [stays, failedUpgrade]);

      const hooks = ["pre-install", "pre-upgrade"].map((phase) =>
        o.helmHook(phase, o.configMap(phase)),
      );
      const chart = [stays, o.secret("key", { same: "2" }), ...hooks];
      const options = { ...APP, adopt: ["helm"] };
      const expected = {
        "pre-install": "skipped",
        "pre-upgrade": "created",
        stays: "changed",
        key: "changed",
        dropped: "deleted",
        "failed-upgrade": "deleted",
      };
      expect(outcomes(await t.plan(chart, options))).toEqual(expected);
      expect(outcomes(await t.apply(chart, options))).toEqual(expected);
      expect(t.warnings().at(-1)).toContain(
        `kubectl delete secret -n ${t.namespace} -l owner=helm,name=app`,
      );
      expect([Object.keys((await t.get(key)).data), await t.get(record)]).toEqual([
        ["same"],
        record,
      ]);

      // The release is read once.
      await t.create(inRelease(t, dropped), "helm");
      expect(outcomes(await t.apply(chart, options)).dropped).toBeUndefined();
    },
  );

  test("a release that is absent or hidden is a warning, and one that is damaged an error", async () => {
    const t = await open();
    const options = { ...APP, adopt: ["helm"] };
    expect((await t.plan([web()], options)).warnings).toEqual([
      expect.stringMatching(/no Helm release app/),
    ]);
    const release = await storeRelease(t, 1, "deployed", []);
    await t.edit(release, { data: { release: btoa("hunter2") } });
    await expect(t.apply([web()], options)).rejects.toThrow(/v1 does not hold a Helm release/);
    t.intercept = ({ method }) => (method === "list" ? Promise.reject(denied()) : undefined);
    expect((await t.plan([web()], options)).warnings).toEqual([
      expect.stringMatching(/right to list Secrets/),
    ]);
  });

  test.each(Object.keys(WRITERS))(
    "values that are equal once stored are no conflict with a %s owner",
    async (how) => {
      const t = await open();
      const container = {
        resources: { limits: { cpu: 1, memory: "1024Mi" }, requests: { cpu: 0.5 } },
        env: [{ name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
      };
      await WRITERS[how](t, "other", web({ container }));
      for (const outcome of ["changed", "unchanged"]) {
        expect((await t.apply([web({ container })])).objects).toEqual([
          expect.not.objectContaining({ conflicts: expect.anything() }),
        ]);
        expect(t.progress.at(-1).result.outcome).toBe(outcome);
      }
      expect((await managersOf(t, web())).sort()).toEqual(["other", "slipway"]);
      container.resources.limits.cpu = 2;
      expect(resultFor(await t.apply([web({ container })]), "web").conflicts).toMatchObject([
        { live: "1", applied: 2 },
      ]);
    },
  );

  test("yielded paths are left to their owners, even under force, and the rest still conflicts", async () => {
    const t = await open();
    const input = (image) => [
      o.annotated(web({ image }), {
        "slipway.dev/yield": ".spec.replicas, spec.template.spec.containers[*].image\n.spec.pasued",
      }),
    ];
    await t.apply(input("web:1"));
    expect(t.warnings()).toEqual([
      expect.stringMatching(/^app.yaml:6: .*\.spec\.pasued, which matches nothing/),
    ]);
    await t.applyAs("tuner", web({ replicas: 2, image: "web:tuned" }));
    for (const onConflict of ["fail", "force"]) {
      const { conflicts } = resultFor(await t.apply(input("web:2"), { onConflict }), "web");
      expect(conflicts.map(({ resolution }) => resolution)).toEqual(["yield", "yield"]);
    }
    expect((await t.get(web())).spec.replicas).toBe(2);
    expect(
      outcomes(await t.apply([o.annotated(web(), { "slipway.dev/yield": ".spec.replicas" })])),
    ).toEqual({ web: "conflict" });
  });

  test.each([
    [{ annotations: { "slipway.dev/create-only": "true" } }],
    [{ annotations: { "kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent" } }],
    [{ labels: { "kustomize.toolkit.fluxcd.io/ssa": "ifnotpresent" } }],
    [{ annotations: { "kapp.k14s.io/update-strategy": "skip" } }],
    [{ annotations: { "eno.azure.io/disable-updates": "true" } }],
  ])("with %j an object is created, and then left as it is", async (metadata) => {
    const t = await open();
    const password = (value) => [o.withMetadata(o.secret("db", { value }), metadata)];
    expect(outcomes(await t.apply(password("first"), APP))).toEqual({ db: "created" });
    expect(outcomes(await t.plan(password("second"), APP))).toEqual({ db: "unchanged" });
    expect(outcomes(await t.apply(password("second"), APP))).toEqual({ db: "unchanged" });
    expect((await t.get(o.secret("db"))).data.value).toBe(btoa("first"));
    expect(outcomes(await t.deleteNamed("app"))).toEqual({ db: "deleted" });
  });

  test("a keep annotation that a create-only object never gets is a warning", async () => {
    const t = await open();
    const createOnly = (name) => o.annotated(o.secret(name), { "slipway.dev/create-only": "true" });
    const kept = (name) =>
      o.annotated(o.secret(name), {
        "slipway.dev/create-only": "true",
        "helm.sh/resource-policy": "keep",
      });
    await t.apply([kept("early"), createOnly("late"), createOnly("never")], APP);
    await t.apply([kept("early"), kept("late"), createOnly("never")], APP);
    expect(t.warnings()).toEqual([
      expect.stringContaining("/late is create-only, so its annotation helm.sh/resource-policy"),
    ]);
  });

  test("--annotate counts as if the manifest had it, and is named where it is at fault", async () => {
    const t = await open();
    const annotate = (...texts) => ({ annotate: texts.map(parseExtraAnnotation) });
    const input = [o.configMap("a"), o.configMap("b"), o.role("system:c")];
    await t.apply(
      input,
      annotate(
        "cm/*:note=x=1,y:2",
        "ConfigMap/b:note=",
        "roles.rbac.authorization.k8s.io/system:c:a.b/c=d",
        "Secret/a:k=v",
      ),
    );
    const stored = await Promise.all(
      input.map(async (it) => (await t.get(it)).metadata.annotations),
    );
    expect(stored).toEqual([{ note: "x=1,y:2" }, { note: "" }, { "a.b/c": "d" }]);
    expect(t.warnings()).toEqual(["--annotate Secret/a:k=v matches no object of the input"]);
    for (const text of [
      "configmap/a:slipway.dev/group=first",
      "configmap/a:slipway.dev/yield=.data[",
      "configmap/a:slipway.dev/create-only=yes",
    ]) {
      await expect(t.apply(input, annotate(text))).rejects.toThrow(
        `--annotate ${text}: slipway.dev/`,
      );
    }
  });

  test("a change of API version alone is written", async () => {
    const t = await open();
    const { crd, widget, group } = o.widgets();
    const definition = crd();
    definition.spec.versions.push({
      ...definition.spec.versions[0],
      name: "v1beta1",
      storage: false,
    });
    await t.apply([definition, { ...widget("blue"), apiVersion: `${group}/v1beta1` }]);
    for (const outcome of ["changed", "unchanged"]) {
      expect(outcomes(await t.plan([widget("blue")]))).toEqual({ blue: outcome });
      expect(outcomes(await t.apply([widget("blue")]))).toEqual({ blue: outcome });
    }
    expect((await t.get(widget("blue"))).metadata.managedFields).toMatchObject([
      { apiVersion: `${group}/v1` },
    ]);
  });
});
