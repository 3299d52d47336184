import {
  Namespace,
  Pod,
  ReplicaSet,
  ResourceQuota,
  RuntimeClass,
  ServiceAccount,
} from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { startPlane } from "../support/plane.ts";
import { startCluster } from "./support.ts";

const MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const pod = (name, spec, metadata) => ({
  metadata: { name, ...metadata },
  spec: { containers: [{ name: "app", image: "app" }], ...spec },
});

test("a Pod created right after its Namespace gets the default account and its token", async () => {
  const { cluster } = await startCluster({ nodes: 0 });
  await cluster.create(Namespace, { metadata: { name: "shop" } });
  const initContainers = [{ name: "init", image: "app" }];
  const { spec } = await cluster.create(Pod, pod("a", { initContainers }, { namespace: "shop" }));
  expect(spec).toMatchObject({ serviceAccountName: "default", serviceAccount: "default" });
  const [{ name, projected }] = spec.volumes;
  expect(name).toMatch(/^kube-api-access-\w{5}$/);
  expect(projected.defaultMode).toBe(0o644);
  expect(projected.sources[2].downwardAPI.items[0].fieldRef.apiVersion).toBe("v1");
  for (const { volumeMounts } of [...spec.initContainers, ...spec.containers]) {
    expect(volumeMounts).toEqual([{ name, readOnly: true, mountPath: MOUNT_PATH }]);
  }
});

test("the account gives its pull secrets and its say on mounting, unless the Pod has its own", async () => {
  const { cluster } = await startCluster({ nodes: 0 });
  const imagePullSecrets = [{ name: "registry" }];
  const account = { imagePullSecrets, automountServiceAccountToken: false };
  await cluster.create(ServiceAccount, { metadata: { name: "ci" }, ...account });
  const plain = await cluster.create(Pod, pod("a", { serviceAccountName: "ci" }));
  expect([plain.spec.volumes, plain.spec.imagePullSecrets]).toEqual([undefined, imagePullSecrets]);
  const own = { automountServiceAccountToken: true, imagePullSecrets: [{ name: "own" }] };
  const { spec } = await cluster.create(Pod, pod("b", { serviceAccountName: "ci", ...own }));
  expect([spec.volumes.length, spec.imagePullSecrets]).toEqual([1, own.imagePullSecrets]);
});

const strict = { serviceAccountName: "strict" };
const envFrom = [{ secretRef: { name: "other" } }];
const mirror = { annotations: { "kubernetes.io/config.mirror": "x" } };
test.for([
  [
    pod("a", { serviceAccountName: "none" }),
    'pods "a" is forbidden: error looking up service account default/none: serviceaccount "none" not found',
  ],
  [
    pod("a", { ...strict, volumes: [{ name: "v", secret: { secretName: "other" } }] }),
    'volume with secret.secretName="other" is not allowed because service account strict does not reference that secret',
  ],
  [
    pod("a", { ...strict, initContainers: [{ name: "i", image: "i", envFrom }] }),
    'init container i with envFrom referencing secret.secretName="other" is not allowed',
  ],
  [
    pod("a", { ...strict, imagePullSecrets: [{ name: "listed" }] }),
    'imagePullSecrets[0].name="listed" is not allowed',
  ],
  [
    pod("a", { ...strict, nodeName: "n" }, mirror),
    "a mirror pod may not reference service accounts",
  ],
])("refuses a Pod that its account does not allow: %#", async ([refused, message]) => {
  const { cluster } = await startCluster({ nodes: 0 });
  const annotations = { "kubernetes.io/enforce-mountable-secrets": "true" };
  const secrets = [{ name: "listed" }];
  await cluster.create(ServiceAccount, { metadata: { name: "strict", annotations }, secrets });
  await expect(cluster.create(Pod, refused)).rejects.toThrow(message);
  const volumes = [{ name: "v", secret: { secretName: "listed" } }];
  await cluster.create(Pod, pod("b", { ...strict, volumes }));
});

test("a plain control plane asks for no account, and has no limit on Pods", async () => {
  const { cluster } = await startPlane({ maxPods: 0 });
  const { spec } = await cluster.create(Pod, pod("a", { serviceAccountName: "none" }));
  expect(spec.volumes).toBeUndefined();
});

test("racing writes cannot pass the limit on Pods, and a deletion makes room", async () => {
  const { cluster } = await startCluster({ nodes: 0, maxPods: 5 });
  const creations = Array.from({ length: 20 }, (_, at) => cluster.create(Pod, pod(`p${at}`)));
  const refusals = (await Promise.allSettled(creations)).flatMap(({ reason }) => reason ?? []);
  expect(refusals).toHaveLength(15);
  expect(refusals[0].code).toBe("Forbidden");
  expect(refusals[0].message).toContain(
    "exceeded quota: slipway-cluster, requested: pods=1, used: pods=5, limited: pods=5",
  );
  const [{ metadata }] = (await cluster.list(Pod)).items;
  await cluster.patch(Pod, metadata, { type: "merge", body: { metadata: { labels: { a: "b" } } } });
  await cluster.delete(Pod, metadata);
  await cluster.create(Pod, pod("dry"), { dryRun: true });
  await cluster.create(Pod, pod("next"));
  await expect(cluster.create(Pod, pod("last"))).rejects.toThrow("exceeded quota");
});

test("a million replicas stop at the limit, and the ReplicaSet says why", async () => {
  const { cluster, settled } = await startCluster({ nodes: 0, maxPods: 20 });
  const labels = { app: "web" };
  const template = pod(undefined, {}, { labels });
  const spec = { replicas: 1_000_000, selector: { matchLabels: labels }, template };
  await cluster.create(ReplicaSet, { metadata: { name: "web" }, spec });
  await settled();
  expect((await cluster.list(Pod)).items).toHaveLength(20);
  expect((await cluster.get(ReplicaSet, "web")).status.conditions).toMatchObject([
    { type: "ReplicaFailure", message: expect.stringContaining("exceeded quota") },
  ]);
});

test("a quota's status is put right after someone overwrites it", async () => {
  const { cluster } = await startCluster({ nodes: 0 });
  await cluster.create(ResourceQuota, { metadata: { name: "q" }, spec: { hard: { pods: "1" } } });
  const change = { type: "merge", body: { status: { hard: { pods: "9" } } } };
  await cluster.patch(ResourceQuota, "q", change, { subresource: "status" });
  await expect
    .poll(async () => (await cluster.get(ResourceQuota, "q")).status)
    .toEqual({ hard: { pods: "1" }, used: { pods: "0" } });
});

test("a RuntimeClass's node selector may have any key, such as constructor", async () => {
  const { cluster } = await startPlane();
  const scheduling = { nodeSelector: { constructor: "acme" } };
  await cluster.create(RuntimeClass, { metadata: { name: "vm" }, handler: "vm", scheduling });
  const own = { runtimeClassName: "vm", nodeSelector: { disk: "ssd" } };
  const { spec } = await cluster.create(Pod, pod("a", own));
  expect(spec.nodeSelector).toEqual({ constructor: "acme", disk: "ssd" });
});
