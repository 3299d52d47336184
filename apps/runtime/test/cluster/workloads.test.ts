// The workload controllers in a whole cluster, with its scheduler and Nodes.
import { conditionOf } from "@slipway/client";
import {
  ControllerRevision,
  DaemonSet,
  Deployment,
  Event,
  Node,
  PersistentVolumeClaim,
  Pod,
  ReplicaSet,
  ReplicationController,
  ResourceQuota,
  StatefulSet,
} from "@slipway/client/kinds";
import fc from "fast-check";
import { expect, test } from "vitest";
import { startCluster } from "./support.ts";
import { LABELS, template } from "./workload-objects.ts";

const REVISION = "deployment.kubernetes.io/revision";
const COURSES = { broken: "image-error" };

/** A cluster with one workload, `web`. Each change resolves once the controllers have answered it. */
async function startWith(kind, spec, before = []) {
  const plane = await startCluster({
    pods: ({ spec }) => COURSES[spec.containers[0].image] ?? "ready",
  });
  const { cluster, settled } = plane;
  for (const [otherKind, object] of before) await cluster.create(otherKind, object);
  await settled();
  const selector = kind === ReplicationController ? LABELS : { matchLabels: LABELS };
  const whole = { selector, template: template(), ...spec };
  await cluster.create(kind, { metadata: { name: "web" }, spec: whole });
  await settled();

  const list = async (listed) => (await cluster.list(listed, { namespace: "default" })).items;
  async function patch(patched, name, body, options) {
    await cluster.patch(patched, name, { type: "merge", body }, options);
    await settled();
  }
  return {
    ...plane,
    list,
    patch,
    get: () => cluster.get(kind, "web"),
    edit: (change) => patch(kind, "web", { spec: change }),
    names: async (listed) => (await list(listed)).map(({ metadata }) => metadata.name),
    images: async () => (await list(Pod)).map(({ spec }) => spec.containers[0].image).sort(),
    messages: async () => (await list(Event)).map(({ message }) => message),
  };
}

test.each([ReplicaSet, ReplicationController])("a $kind adopts and releases", async (kind) => {
  const orphan = { metadata: { name: "orphan", labels: LABELS }, spec: template().spec };
  const web = await startWith(kind, { replicas: 2 }, [[Pod, orphan]]);
  const ownersOfOrphan = async () =>
    (await web.cluster.get(Pod, "orphan")).metadata.ownerReferences;
  expect(await ownersOfOrphan()).toMatchObject([{ kind: kind.kind, controller: true }]);
  expect(await web.names(Pod)).toHaveLength(2);

  await web.patch(Pod, "orphan", { metadata: { labels: { app: "other" } } });
  expect(await ownersOfOrphan()).toBeUndefined();
  expect(await web.names(Pod)).toHaveLength(3);
  expect((await web.get()).status).toMatchObject({ replicas: 2, availableReplicas: 2 });
  expect(web.errors).toEqual([]);
});

test("a quota's refusal shows on the Deployment until it fits", async () => {
  const quota = { metadata: { name: "few" }, spec: { hard: { pods: "2" } } };
  const web = await startWith(Deployment, { replicas: 1_000_000 }, [[ResourceQuota, quota]]);
  expect(await web.names(Pod)).toHaveLength(2);
  expect(conditionOf(await web.get(), "ReplicaFailure")).toMatchObject({
    reason: "FailedCreate",
    message: expect.stringContaining("exceeded quota: few"),
  });
  await web.edit({ replicas: 2 });
  expect(conditionOf(await web.get(), "ReplicaFailure")).toBeUndefined();
});

test("a stuck rollout keeps serving, times out, and can be undone", async () => {
  const web = await startWith(Deployment, { replicas: 4 });
  const progress = async () => conditionOf(await web.get(), "Progressing").reason;
  await web.edit({ template: template("broken") });
  expect(await web.images()).toEqual(["broken", "broken", "web:1", "web:1", "web:1"]);
  await web.advance(599_000, 599_000);
  expect(await progress()).toBe("ReplicaSetUpdated");
  await web.advance(1000);
  expect(await progress()).toBe("ProgressDeadlineExceeded");
  expect(conditionOf(await web.get(), "Available").status).toBe("True");

  await web.edit({ template: template() });
  expect(await progress()).toBe("NewReplicaSetAvailable");
  expect(await web.images()).toEqual(Array(4).fill("web:1"));
  expect((await web.get()).metadata).toMatchObject({
    generation: 3,
    annotations: { [REVISION]: "3" },
  });
  expect(await web.messages()).toContainEqual(
    expect.stringMatching(/^Scaled down replica set web-\w+ from 4 to 3$/),
  );
  expect(web.errors).toEqual([]);
});

test("Recreate starts no Pod until the last old one has gone", async () => {
  // No Node of this name is there to end it.
  const held = template("web:1", { nodeName: "absent" });
  const web = await startWith(Deployment, { template: held, strategy: { type: "Recreate" } });
  await web.edit({ template: { spec: template("web:2").spec } });
  expect(await web.images()).toEqual(["web:1"]);
  await web.cluster.deleteCollection(Pod, { gracePeriodSeconds: 0 });
  await web.settled();
  expect(await web.images()).toEqual(["web:2"]);
});

test("a Deployment ends as its last spec says, whatever came before", async () => {
  const web = await startWith(Deployment, { replicas: 3, revisionHistoryLimit: 1 });
  const image = fc.constantFrom("web:1", "web:2", "web:3", "broken");
  const change = fc.oneof(
    fc.record({ replicas: fc.nat(6) }),
    fc.record({ paused: fc.boolean() }),
    fc.record({ template: image.map((name) => template(name)) }),
  );
  for (const changes of fc.sample(fc.array(change, { maxLength: 6 }), { seed: 1, numRuns: 8 })) {
    // They are not spaced out, so they race the controllers.
    for (const spec of changes) {
      await web.cluster.patch(Deployment, "web", { type: "merge", body: { spec } });
    }
    await web.edit({ paused: false, replicas: 3, template: template() });
    expect(await web.images()).toEqual(Array(3).fill("web:1"));
    expect((await web.get()).status).toMatchObject({ updatedReplicas: 3, availableReplicas: 3 });
    expect((await web.names(ReplicaSet)).length).toBeLessThanOrEqual(2);
  }
  expect(web.errors).toEqual([]);
});

test("a StatefulSet gives each Pod its identity and claim, and updates by partition", async () => {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const web = await startWith(StatefulSet, {
    replicas: 3,
    serviceName: "peers",
    volumeClaimTemplates: [{ metadata: { name: "data" }, spec }],
    persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" },
  });
  const last = await web.cluster.get(Pod, "web-2");
  expect(last.metadata.labels["apps.kubernetes.io/pod-index"]).toBe("2");
  expect(last.spec).toMatchObject({ hostname: "web-2", subdomain: "peers" });
  expect(last.spec.volumes[0].persistentVolumeClaim).toEqual({ claimName: "data-web-2" });

  const updateStrategy = { rollingUpdate: { partition: 1 } };
  await web.edit({ template: template("web:2"), updateStrategy });
  await web.cluster.delete(Pod, "web-0");
  await web.settled();
  expect(await web.images()).toEqual(["web:1", "web:2", "web:2"]);

  await web.edit({ replicas: 1 });
  await expect.poll(() => web.names(PersistentVolumeClaim)).toEqual(["data-web-0"]);
  expect(await web.messages()).toContain("delete Pod web-2 in StatefulSet web successful");
  expect(web.errors).toEqual([]);
});

test.each([StatefulSet, DaemonSet])("a $kind goes back to a revision's data", async (kind) => {
  const web = await startWith(kind, kind === StatefulSet ? { replicas: 2 } : {});
  const [first] = await web.list(ControllerRevision);
  await web.edit({ template: template("web:2") });
  expect(await web.images()).toEqual(["web:2", "web:2"]);

  await web.cluster.patch(kind, "web", { type: "strategic", body: first.data });
  await web.settled();
  expect(await web.images()).toEqual(["web:1", "web:1"]);
  expect((await web.cluster.get(ControllerRevision, first.metadata.name)).revision).toBe(3);
  expect(await web.names(ControllerRevision)).toHaveLength(2);
  expect(web.errors).toEqual([]);
});

test("a DaemonSet follows Node labels, and replaces failed Pods ever more slowly", async () => {
  const nodeSelector = { role: "edge" };
  const web = await startWith(DaemonSet, { template: template("web:1", { nodeSelector }) });
  expect(await web.names(Pod)).toEqual([]);
  await web.patch(Node, "node-2", { metadata: { labels: nodeSelector } });
  expect(await web.list(Pod)).toMatchObject([{ spec: { nodeName: "node-2" } }]);

  const phases = async () => (await web.list(Pod)).map(({ status }) => status.phase);
  for (const delayMs of [0, 1000, 2000]) {
    const [name] = await web.names(Pod);
    await web.patch(Pod, name, { status: { phase: "Failed" } }, { subresource: "status" });
    if (delayMs > 0) {
      await web.advance(delayMs - 1);
      expect(await phases()).toEqual(["Failed"]);
      await web.advance(1);
    }
    expect(await phases()).toEqual(["Running"]);
  }
});
