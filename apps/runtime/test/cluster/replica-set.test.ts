import { expect, test } from "vitest";
import { decideReplicas } from "../../dist/controllers/workloads/replica-set/decide.js";
import { NOW, pod, secondsAgo, statusIn, workload, writesTo } from "./workload-objects.ts";

const replicaSet = (replicas, spec = {}, rest = {}) =>
  workload("ReplicaSet", { replicas, ...spec }, rest);
const decide = (set, pods, related = []) =>
  decideReplicas(set, { pods, relatedPods: () => related }, NOW);
const owner = replicaSet(1);

test.each([
  [3, [], 3],
  [3, ["ready", "pending", "unready"], 0],
  [3, ["ready", "failed", "succeeded", "terminating"], 2],
  [1_000_000, [], 500],
])("for %i replicas and the Pods %j it creates %i", (replicas, states, created) => {
  const pods = states.map((state) => pod(owner, state, state));
  const verbs = writesTo("Pod", decide(replicaSet(replicas), pods)).map(({ verb }) => verb);
  expect(verbs).toEqual(Array(created).fill("create"));
});

const cost = (amount) => ({
  annotations: { "controller.kubernetes.io/pod-deletion-cost": amount },
});
const restarted = { status: { containerStatuses: [{ restartCount: 2 }] } };

test.each([
  ["an unbound Pod before a pending one", ["pending", { node: "" }], ["pending"]],
  ["a pending Pod before a running one", ["pending"], ["unready"]],
  ["an unready Pod before a cheap one", ["unready"], ["ready", cost("-5")]],
  ["a cheap Pod before a young one", ["ready", cost("-5")], ["fresh"]],
  ["a Pod on a crowded Node before a young one", ["ready", { node: "crowded" }], ["fresh"]],
  ["a young Pod before one that restarts", ["fresh"], ["ready", restarted]],
  ["a Pod that restarts before a steady one", ["ready", restarted], ["ready"]],
])("scaling down takes %s", (_title, goes, stays) => {
  const pods = [pod(owner, "a-stays", ...stays), pod(owner, "z-goes", ...goes)];
  const related = [...pods, pod(undefined, "sibling", "ready", { node: "crowded" })];
  expect(writesTo("Pod", decide(owner, pods, related))).toMatchObject([
    { verb: "delete", object: { metadata: { name: "z-goes" } } },
  ]);
});

test("the status counts active Pods, and it wakes when the next is available", () => {
  const set = replicaSet(3, { minReadySeconds: 30 });
  set.spec.template.metadata = { labels: { app: "web", tier: "front" } };
  const pods = ["fresh", "pending", "terminating"].map((state) => pod(set, state, state));
  const decision = decide(set, [
    ...pods,
    pod(set, "whole", "ready", { labels: { tier: "front" } }),
  ]);
  expect(statusIn(decision)).toEqual({
    replicas: 3,
    fullyLabeledReplicas: 1,
    readyReplicas: 2,
    availableReplicas: 1,
    observedGeneration: 1,
    conditions: [],
  });
  expect(decision.wakeAt).toBe(NOW + 25_000);
});

test("one that is being deleted makes no Pods", () => {
  const set = replicaSet(3, {}, { metadata: { deletionTimestamp: secondsAgo(1) } });
  expect(writesTo("Pod", decide(set, []))).toEqual([]);
});
