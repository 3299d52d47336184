import { expect, test } from "vitest";
import { openBare } from "./harness.ts";
import * as o from "./objects.ts";

const dependsOn = (text, base) => o.annotated(base, { "config.kubernetes.io/depends-on": text });
const nameIn = (id) => id.split("/").at(-1);

async function orderOf(input) {
  const t = await openBare();
  const { order, warnings } = await t.plan(input);
  return {
    groups: order.groups.map(({ group, ids }) => [group, ...ids.map(nameIn)]),
    edges: order.edges
      .map((it) => `${nameIn(it.prerequisite)} ${it.until} > ${nameIn(it.dependent)}`)
      .sort(),
    warnings,
  };
}

test("groups come from our annotation, Eno's or Argo CD's, and hooks get a warning", async () => {
  const { groups, warnings } = await orderOf([
    o.annotated(o.configMap("argo"), { "argocd.argoproj.io/sync-wave": "-2" }),
    o.annotated(o.configMap("eno"), { "eno.azure.io/readiness-group": "10" }),
    o.inGroup(9, o.annotated(o.configMap("ours"), { "argocd.argoproj.io/sync-wave": "-2" })),
    o.annotated(o.configMap("hook"), { "helm.sh/hook": "pre-install" }),
  ]);
  expect(groups).toEqual([
    [-2, "argo"],
    [0, "hook"],
    [9, "ours"],
    [10, "eno"],
  ]);
  expect(warnings).toEqual([expect.stringMatching(/^app.yaml:\d+: helm.sh\/hook is ignored/)]);
});

test("edges are inferred from references, roles, backends and webhook rules", async () => {
  const pod = {
    serviceAccountName: "account",
    volumes: [{ name: "v", projected: { sources: [{ secret: { name: "key" } }] } }],
  };
  const backend = { namespace: "default", name: "front" };
  const webhooks = [
    { clientConfig: { service: backend }, rules: [{ apiGroups: ["*"], resources: ["roles"] }] },
  ];
  const namespaced = [
    o.deployment("web", { pod, container: { envFrom: [{ configMapRef: { name: "settings" } }] } }),
    o.object("v1", "ServiceAccount", "account"),
    o.secret("key", {}),
    o.configMap("settings"),
    o.binding("grant", "reader"),
    o.role("reader"),
    o.service("front", { app: "web" }),
    dependsOn("apps/namespaces/default/Deployment/web", o.configMap("last")),
  ];
  const { edges } = await orderOf([
    ...namespaced.map((it) => o.inNamespace("default", it)),
    o.object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook", {
      webhooks,
    }),
    o.object("apiregistration.k8s.io/v1", "APIService", "api", { spec: { service: backend } }),
  ]);
  expect(edges).toEqual([
    "account applied > web",
    "front applied > api",
    "front applied > hook",
    "key applied > web",
    "reader applied > grant",
    "reader applied > hook",
    "settings applied > web",
    "web applied > api",
    "web applied > hook",
    "web ready > last",
  ]);
});

test("an inferred edge gives way to a stated order, and a Namespace with no group goes first", async () => {
  const contents = [o.inGroup(-1, o.binding("grant", "reader")), o.role("reader")];
  const { groups, edges } = await orderOf([
    ...contents.map((it) => o.inNamespace("home", it)),
    o.namespace("home"),
  ]);
  expect(groups).toEqual([
    [-1, "grant", "home"],
    [0, "reader"],
  ]);
  expect(edges).toEqual(["home applied > grant", "home applied > reader"]);
});

const here = (base) => o.inNamespace("default", base);
const map = (name) => `/namespaces/default/ConfigMap/${name}`;

test.each([
  [
    "a duplicate",
    [o.configMap("a"), o.configMap("a")],
    /app.yaml:8: ConfigMap .*a is also at app.yaml:1/,
  ],
  ["a duplicate of a cluster-scoped object", [o.namespace("a"), here(o.namespace("a"))], /also at/],
  [
    "a cycle",
    [here(dependsOn(map("b"), o.configMap("a"))), here(dependsOn(map("a"), o.configMap("b")))],
    /cycle/,
  ],
  [
    "a Namespace later than its contents",
    [o.inGroup(1, o.namespace("default")), here(o.configMap("a"))],
    /cycle/,
  ],
  [
    "a dangling depends-on",
    [dependsOn(map("b"), o.configMap("a"))],
    /app.yaml:6: .* not in the input/,
  ],
  ["a malformed depends-on", [dependsOn("ConfigMap/b", o.configMap("a"))], /Write GROUP/],
  [
    "a group that is no number",
    [o.inGroup("first", o.configMap("a"))],
    /app.yaml:6: .* whole number/,
  ],
  [
    "malformed CEL",
    [o.annotated(o.configMap("a"), { "slipway.dev/ready": "self.(" })],
    /app.yaml:6: .*CEL/,
  ],
  ["the record itself", [o.configMap("slipway-app")], /keeps its record/],
])("%s is refused before anything is written", async (_, input, message) => {
  const t = await openBare();
  const applying = t.apply([...input, o.configMap("innocent")], { name: "app" });
  await expect(applying).rejects.toMatchObject({
    code: "INVALID_MANIFESTS",
    message: expect.stringMatching(message),
  });
  expect(t.writes).toEqual([]);
});
