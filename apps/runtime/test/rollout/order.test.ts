import fc from "fast-check";
import { expect, test } from "vitest";
import { memberOf } from "../../dist/rollout/objects/member.js";
import { applyOrder, removalOrder } from "../../dist/rollout/order/order.js";
import { eventually } from "../support/cli.ts";
import { onEveryTarget, openBare, outcomes } from "./harness.ts";
import * as o from "./objects.ts";

const dependsOn = (text, base) => o.annotated(base, { "config.kubernetes.io/depends-on": text });
const nameIn = (id) => id.split("/").at(-1);

async function orderOf(input) {
  const t = await openBare();
  const { order } = await t.plan(input);
  return {
    groups: order.groups.map(({ group, ids }) => [group, ...ids.map(nameIn)]),
    edges: order.edges
      .map((it) => `${nameIn(it.prerequisite)} ${it.until} > ${nameIn(it.dependent)}`)
      .sort(),
  };
}

test("groups come from our annotation, Eno's or Argo CD's", async () => {
  const { groups } = await orderOf([
    o.annotated(o.configMap("argo"), { "argocd.argoproj.io/sync-wave": "-2" }),
    o.annotated(o.configMap("eno"), { "eno.azure.io/readiness-group": "10" }),
    o.inGroup(9, o.annotated(o.configMap("ours"), { "argocd.argoproj.io/sync-wave": "-2" })),
    o.configMap("plain"),
  ]);
  expect(groups).toEqual([
    [-2, "argo"],
    [0, "plain"],
    [9, "ours"],
    [10, "eno"],
  ]);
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

const CLUSTER_SCOPED =
  /Class$|^(Cluster|Validating|PersistentVolume$|Flow|Priority|Custom|ServiceCIDR)/;

/** `type` is the apiVersion and the kind. */
function member(type, name, fields = {}) {
  const [apiVersion, kind] = type.split(" ");
  const namespace = CLUSTER_SCOPED.test(kind) ? "" : "here";
  const metadata = { namespace, name, ...fields.metadata };
  return memberOf({ apiVersion, kind, ...fields, metadata }, { plural: `${kind.toLowerCase()}s` });
}

const pods = (pod, more, name = "web") =>
  member("apps/v1 StatefulSet", name, {
    spec: { template: { spec: { containers: [], ...pod } }, ...more },
  });
const withSpec = (type, spec) => member(type, "then", { spec });
const claimOf = (spec) => withSpec("v1 PersistentVolumeClaim", spec);
const defaultClass = (kind) => ({
  metadata: { annotations: { [`${kind}.kubernetes.io/is-default-class`]: "true" } },
});
const BINDING = "admissionregistration.k8s.io/v1 ValidatingAdmissionPolicyBinding";
const POLICY = "admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy";
const WEBHOOKS = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration";
const INGRESS = "networking.k8s.io/v1 Ingress";
const STORAGE_CLASS = "storage.k8s.io/v1 StorageClass";
const deploymentRef = { apiVersion: "apps/v1", kind: "Deployment", name: "x" };

test.each([
  [
    "v1 ServiceAccount",
    member("v1 Secret", "token", {
      metadata: { annotations: { "kubernetes.io/service-account.name": "x" } },
    }),
  ],
  ["v1 ServiceAccount", pods({ serviceAccount: "x" })],
  ["v1 Secret", member("v1 ServiceAccount", "then", { imagePullSecrets: [{ name: "x" }] })],
  ["v1 Secret", pods({ volumes: [{ csi: { nodePublishSecretRef: { name: "x" } } }] })],
  ["scheduling.k8s.io/v1 PriorityClass", pods({ priorityClassName: "x" })],
  ["scheduling.k8s.io/v1 PriorityClass", pods(), { globalDefault: true }],
  ["node.k8s.io/v1 RuntimeClass", pods({ runtimeClassName: "x" })],
  ["v1 PersistentVolumeClaim", pods({ volumes: [{ persistentVolumeClaim: { claimName: "x" } }] })],
  [
    "v1 PersistentVolumeClaim",
    claimOf({ dataSource: { kind: "PersistentVolumeClaim", name: "x" } }),
  ],
  [STORAGE_CLASS, claimOf({ storageClassName: "x" })],
  [STORAGE_CLASS, pods({}, { volumeClaimTemplates: [{ spec: { storageClassName: "x" } }] })],
  [STORAGE_CLASS, claimOf({}), defaultClass("storageclass")],
  ["v1 PersistentVolume", claimOf({ volumeName: "x" })],
  ["v1 PersistentVolume", claimOf({ storageClassName: "a" }), { spec: { storageClassName: "a" } }],
  ["networking.k8s.io/v1 IngressClass", withSpec(INGRESS, { ingressClassName: "x" })],
  ["networking.k8s.io/v1 IngressClass", withSpec(INGRESS, {}), defaultClass("ingressclass")],
  ["networking.k8s.io/v1 ServiceCIDR", withSpec("v1 Service", {})],
  ["v1 Service", pods({}, { serviceName: "x" })],
  ["v1 LimitRange", pods()],
  ["v1 LimitRange", claimOf({})],
  ["v1 ResourceQuota", pods()],
  ["v1 ResourceQuota", withSpec("v1 Service", {}), { spec: { hard: { "services.nodeports": 1 } } }],
  [
    "rbac.authorization.k8s.io/v1 RoleBinding",
    pods(),
    { subjects: [{ kind: "ServiceAccount", name: "default" }] },
  ],
  [
    "rbac.authorization.k8s.io/v1 ClusterRole",
    member("rbac.authorization.k8s.io/v1 RoleBinding", "then", {
      roleRef: { kind: "ClusterRole", name: "x" },
    }),
  ],
  [
    "apps/v1 Deployment",
    withSpec("autoscaling/v2 HorizontalPodAutoscaler", { scaleTargetRef: deploymentRef }),
  ],
  [
    "apps/v1 Deployment",
    member("v1 ConfigMap", "then", { metadata: { ownerReferences: [deploymentRef] } }),
  ],
  [POLICY, withSpec(BINDING, { policyName: "x" })],
  [
    "flowcontrol.apiserver.k8s.io/v1 PriorityLevelConfiguration",
    withSpec("flowcontrol.apiserver.k8s.io/v1 FlowSchema", {
      priorityLevelConfiguration: { name: "x" },
    }),
  ],
  [
    "resource.k8s.io/v1 DeviceClass",
    withSpec("resource.k8s.io/v1 ResourceClaim", {
      devices: { requests: [{ exactly: { deviceClassName: "x" } }] },
    }),
  ],
])("%s goes before what needs it (%#), and is removed after it", (type, then, fields = {}) => {
  const first = member(type, "x", fields);
  const bystander = member("v1 ConfigMap", "bystander");
  const edges = applyOrder([then, bystander, first]).graph.edges();
  expect(edges).toMatchObject([{ prerequisite: first, dependent: then, until: "applied" }]);
  expect(removalOrder([first, then]).prerequisitesOf(first)).toEqual([then]);
});

test.each([{ name: "limits" }, { selector: {} }])(
  "a policy's binding goes after its parameters %j",
  (paramRef) => {
    const paramKind = { apiVersion: "example.com/v1", kind: "Limit" };
    const binding = withSpec(BINDING, { policyName: "policy", paramRef });
    const policy = member(POLICY, "policy", { spec: { paramKind } });
    const limits = member("example.com/v1 Limit", "limits");
    const crd = member("apiextensions.k8s.io/v1 CustomResourceDefinition", "crd", {
      spec: { group: "example.com", names: { kind: "Limit" } },
    });
    const { graph } = applyOrder([binding, policy, limits, crd]);
    expect(graph.prerequisitesOf(binding)).toEqual([policy, limits]);
    expect(graph.prerequisitesOf(policy)).toEqual([crd]);
  },
);

/** All that a member waits for, however indirectly. */
function allBefore(graph, start) {
  const found = new Set([start]);
  for (const it of found) for (const other of graph.prerequisitesOf(it)) found.add(other);
  return found;
}

const times = (count, make) => Array.from({ length: count }, (_, n) => make(`n${n}`, n));
const inGroup = (group) => ({ annotations: { "slipway.dev/group": `${group}` } });
const webhookOn = (name, resources, metadata) =>
  member(WEBHOOKS, name, { metadata, webhooks: [{ rules: [{ apiGroups: ["*"], resources }] }] });

test("however many they are, webhooks wait for all that they match in their group", () => {
  const PLURALS = ["configmaps", "secrets", "*"];
  const some = (maxLength) => fc.array(fc.tuple(fc.nat(2), fc.nat(1)), { maxLength, size: "max" });
  const holds = fc.property(some(80), some(60), (objectDraws, webhookDraws) => {
    const objects = objectDraws.map(([kind, group], n) =>
      member(`v1 ${["ConfigMap", "Secret", "Service"][kind]}`, `o${n}`, {
        metadata: inGroup(group),
      }),
    );
    const webhooks = webhookDraws.map(([rule, group], n) =>
      webhookOn(`w${n}`, [PLURALS[rule]], inGroup(group)),
    );
    const { graph } = applyOrder([...webhooks, ...objects]);
    for (const [n, [rule, group]] of webhookDraws.entries()) {
      const before = allBefore(graph, webhooks[n]);
      const matched = objects.filter(
        (it) => graph.groupOf(it) === group && ["*", it.resource.plural].includes(PLURALS[rule]),
      );
      expect(matched.filter((it) => !before.has(it))).toEqual([]);
    }
  });
  fc.assert(holds, { seed: 12, numRuns: 30 });
});

test("400 wildcard webhooks and 8,000 objects need an edge each, not one for each pair", () => {
  const members = [
    ...times(400, (name) => webhookOn(name, ["*"])),
    ...times(8000, (name, n) => member(n % 2 ? "v1 ConfigMap" : "example.com/v1 Widget", name)),
  ];
  expect(applyOrder(members).edges.length).toBeLessThan(members.length);
  expect(removalOrder(members).edges().length).toBeLessThan(2 * members.length);
});

test.each([1, 20])("%i custom resources are removed before any part of an operator", (count) => {
  const resources = times(count, (name) => member("gateway.networking.k8s.io/v1 Gateway", name));
  const operators = times(count, (name) => [
    pods({ serviceAccountName: name }, {}, name),
    member("v1 ServiceAccount", name),
    member("rbac.authorization.k8s.io/v1 ClusterRole", name),
  ]).flat();
  const graph = removalOrder([...operators, webhookOn("all", ["*"]), ...resources]);
  for (const part of operators) {
    const before = allBefore(graph, part);
    expect(resources.filter((it) => !before.has(it))).toEqual([]);
  }
  const waitsForOthers = (it) =>
    resources.some((other) => other !== it && allBefore(graph, it).has(other));
  expect(resources.filter(waitsForOthers)).toEqual([]);
});

onEveryTarget((open) => {
  test.each(["delete", "prune"])(
    "on %s an operator stays until its resource is gone",
    async (how) => {
      const t = await open();
      const { crd, widget } = o.widgets();
      const operator = [o.deployment("operator"), o.role("rights")];
      const held = o.withMetadata(widget("blue"), { finalizers: ["example.com/close"] });
      await t.apply([crd(), ...operator, held], { name: "app" });
      const removing =
        how === "delete" ? t.deleteNamed("app") : t.apply([crd()], { name: "app", prune: true });
      await eventually(() => expect(t.waits().at(-1)).toMatch(/^blue: finalizers hold it/));
      await t.edit(held, { metadata: { finalizers: null } });
      const gone = { blue: "deleted", operator: "deleted", rights: "deleted" };
      const results = outcomes(await removing);
      expect(results).toMatchObject(gone);
      expect(Object.keys(results).find((name) => name in gone)).toBe("blue");
    },
  );

  test("a token Secret is written after its ServiceAccount", async () => {
    const t = await open();
    const token = o.annotated(
      o.object("v1", "Secret", "token", { type: "kubernetes.io/service-account-token" }),
      { "kubernetes.io/service-account.name": "robot" },
    );
    const account = o.object("v1", "ServiceAccount", "robot");
    let accountThen;
    t.intercept = async ({ method, name }) => {
      if (method === "apply" && name === "token") accountThen = await t.get(account);
    };
    await t.apply([token, account]);
    expect([t.writes, accountThen?.kind]).toEqual([
      ["apply robot", "apply token"],
      "ServiceAccount",
    ]);
  });
});
