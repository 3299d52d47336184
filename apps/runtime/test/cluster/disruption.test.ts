import { timestamp } from "@slipway/client";
import {
  CustomResourceDefinition,
  Deployment,
  Node,
  Pod,
  PodDisruptionBudget,
} from "@slipway/client/kinds";
import { describe, expect, test } from "vitest";
import { decideBudget } from "../../dist/controllers/housekeeping/disruption/budget-status.js";
import { decideTaints } from "../../dist/controllers/housekeeping/nodes/condition-taints.js";
import { decideStranded } from "../../dist/controllers/housekeeping/nodes/stranded-pods.js";
import { decideEviction } from "../../dist/controllers/housekeeping/nodes/taint-eviction.js";
import { WIDGET_CRD, WIDGETS } from "../support/plane.ts";
import { actionsOf, merge, podNamed, report, runningAt, runPod } from "./by-hand.ts";
import { START, startCluster } from "./support.ts";

const selector = { matchLabels: { app: "web" } };
const secondsAgo = (seconds) => timestamp(START - seconds * 1000);

describe("a budget", () => {
  const pod = (name, isReady, metadata) => ({
    ...podNamed(name, {}, metadata),
    status: runningAt("10.0.0.1", isReady),
  });
  const pods = [
    ...["a", "b", "c"].map((name) => pod(name, true)),
    pod("unready", false),
    pod("leaving", true, { deletionTimestamp: "now" }),
  ];

  // The figures are: expected, desired, healthy and allowed.
  test.for([
    [{ minAvailable: 2 }, undefined, {}, [5, 2, 3, 1]],
    [{ minAvailable: 4 }, undefined, {}, [5, 4, 3, 0]],
    [{ minAvailable: "25%" }, 5, {}, [5, 2, 3, 1]],
    [{ maxUnavailable: 2 }, 4, {}, [4, 2, 3, 1]],
    [{ maxUnavailable: "30%" }, 4, {}, [4, 2, 3, 1]],
    [{ maxUnavailable: 9 }, 4, {}, [4, 0, 3, 3]],
    [{ maxUnavailable: 1 }, 0, {}, [0, 0, 3, 0]],
    [{}, undefined, {}, [0, 0, 3, 0]],
    [{ minAvailable: 2 }, undefined, { a: secondsAgo(119) }, [5, 2, 2, 0]],
    [{ minAvailable: 2 }, undefined, { a: secondsAgo(120), gone: secondsAgo(0) }, [5, 2, 3, 1]],
  ])("with %j, a scale of %s and evictions %j", ([spec, replicas, disruptedPods, figures]) => {
    const budget = { metadata: { generation: 1 }, spec, status: { disruptedPods } };
    const scale = replicas === undefined ? undefined : { replicas };
    const decision = decideBudget(budget, pods, scale, START);
    const { status } = actionsOf(decision)[0].object;
    const { expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed } = status;
    expect([expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed]).toEqual(figures);
    expect(status.conditions[0].status).toBe(disruptionsAllowed ? "True" : "False");
    const isAwaited = currentHealthy === 2;
    expect(Object.keys(status.disruptedPods)).toEqual(isAwaited ? ["a"] : []);
    expect(decision.wakeAt).toBe(isAwaited ? START + 1000 : undefined);
  });

  async function startWithBudget(spec) {
    const plane = await startCluster({ nodes: 0 });
    const { cluster, settled } = plane;
    const budget = { metadata: { name: "web" }, spec: { selector, ...spec } };
    await cluster.create(PodDisruptionBudget, budget);
    async function status() {
      await settled();
      return (await cluster.get(PodDisruptionBudget, "web")).status;
    }
    return { ...plane, status };
  }

  test("lets racing evictions take only what it allows", async () => {
    const { cluster, status, http, errors } = await startWithBudget({ minAvailable: 2 });
    const names = ["a", "b", "c"];
    for (const name of names) await runPod(cluster, podNamed(name), runningAt("10.0.0.1"));
    expect(await status()).toMatchObject({ disruptionsAllowed: 1, observedGeneration: 1 });
    const evictions = names.map((name) => {
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
      return http.send("POST", `/api/v1/namespaces/default/pods/${name}/eviction`, eviction);
    });
    expect((await Promise.all(evictions)).map(({ code }) => code).sort()).toEqual([201, 429, 429]);
    const after = await status();
    expect(after).toMatchObject({ currentHealthy: 2, disruptionsAllowed: 0 });
    expect(after.disruptedPods).toBeUndefined();
    expect(errors).toEqual([]);
  });

  test("expects as many Pods as their Deployment wants", async () => {
    const { cluster, status } = await startWithBudget({ maxUnavailable: "50%" });
    const { metadata, spec } = podNamed(undefined);
    const template = { metadata, spec };
    await cluster.create(Deployment, {
      metadata: { name: "web" },
      spec: { replicas: 3, selector, template },
    });
    expect(await status()).toMatchObject({ expectedPods: 3, desiredHealthy: 1 });
    // No Pod gets ready, so the rollout stops with two ReplicaSets.
    const edit = { replicas: 4, template: { metadata: { annotations: { a: "b" } } } };
    await cluster.patch(Deployment, "web", merge({ spec: edit }));
    expect(await status()).toMatchObject({ expectedPods: 4, desiredHealthy: 2 });
  });

  test.for([
    [true, { expectedPods: 7, conditions: [{ reason: "InsufficientPods" }] }],
    [
      false,
      {
        conditions: [
          {
            reason: "SyncFailed",
            message: "widgets.example.com does not implement the scale subresource",
          },
        ],
      },
    ],
  ])("asks a custom owner for its scale, if it has one: %s", async ([hasScale, expected]) => {
    const { cluster, status, settled } = await startWithBudget({ maxUnavailable: 1 });
    const crd = structuredClone(WIDGET_CRD);
    const scale = { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" };
    if (hasScale) crd.spec.versions[0].subresources = { scale };
    await cluster.create(CustomResourceDefinition, crd);
    await settled();
    const widget = await cluster.create(WIDGETS, { metadata: { name: "w" }, spec: { size: 7 } });
    const { apiVersion, kind, metadata } = widget;
    const ownerReferences = [{ apiVersion, kind, name: "w", uid: metadata.uid, controller: true }];
    await cluster.create(Pod, podNamed("a", {}, { ownerReferences }));
    expect(await status()).toMatchObject(expected);
  });
});

test("a Pod that was marked for disruption and never deleted loses the mark", async () => {
  const { cluster, advance } = await startCluster({ nodes: 0 });
  await cluster.create(Pod, podNamed("a"));
  const mark = { type: "DisruptionTarget", status: "True", lastTransitionTime: secondsAgo(0) };
  await report(cluster, "a", { conditions: [mark] });
  const marked = async () => (await cluster.get(Pod, "a")).status.conditions[0].status;
  await advance(119_000, 119_000);
  expect(await marked()).toBe("True");
  await advance(1000);
  expect(await marked()).toBe("False");
});

describe("taints", () => {
  const own = { key: "own", effect: "NoSchedule" };
  const notReady = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" };
  test.for([
    [{ Ready: "True" }, { taints: [own] }, undefined],
    [{ Ready: "True" }, { taints: [notReady, own] }, "own:NoSchedule"],
    [{ Ready: "False" }, {}, "not-ready:NoSchedule not-ready:NoExecute"],
    [{ Ready: "Unknown" }, { taints: [notReady] }, "unreachable:NoSchedule unreachable:NoExecute"],
    [{ DiskPressure: "True", PIDPressure: "False" }, {}, "disk-pressure:NoSchedule"],
    [{}, { unschedulable: true }, "unschedulable:NoSchedule"],
  ])("follow the conditions %j and the spec %j", ([reported, spec, expected]) => {
    const conditions = Object.entries(reported).map(([type, status]) => ({ type, status }));
    const [write] = actionsOf(decideTaints({ metadata: {}, spec, status: { conditions } }, START));
    const shown = write?.patch.body.spec.taints.map((it) => `${it.key}:${it.effect}`).join(" ");
    expect(shown?.replaceAll("node.kubernetes.io/", "")).toBe(expected);
  });

  const forSeconds = (tolerationSeconds, key = "a") => ({
    key,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds,
  });
  const taints = ["a", "b"].map((key) => ({
    taint: { key, effect: "NoExecute" },
    since: START - 10_000,
  }));
  test.for([
    ["no toleration", [], 99, "now"],
    ["one of two tolerated", [forSeconds(undefined)], 99, "now"],
    ["all tolerated", [{ operator: "Exists" }], 99, undefined],
    ["the shorter time", [forSeconds(60), forSeconds(30, "b")], 99, 20],
    ["from the Pod's arrival", [forSeconds(30, "")], 4, 26],
    ["a time that is up", [forSeconds(10, "")], 99, "now"],
  ])("evict: %s", ([, tolerations, age, expected]) => {
    const metadata = { creationTimestamp: secondsAgo(age) };
    const pod = { ...podNamed("a", { tolerations }, metadata), status: {} };
    const decision = decideEviction(pod, taints, START);
    const [marking, deletion] = actionsOf(decision);
    if (expected === "now") {
      expect(marking.object.status.conditions[0].reason).toBe("DeletionByTaintManager");
      expect(deletion.verb).toBe("delete");
    } else expect(decision).toEqual({ actions: [], wakeAt: expected && START + expected * 1000 });
  });

  test("evict on the cluster's clock, unless they are lifted first", async () => {
    const { cluster, advance, errors } = await startCluster({ nodes: 0 });
    const taint = (name, taints) => cluster.patch(Node, name, merge({ spec: { taints } }));
    for (const name of ["x", "y"]) {
      await cluster.create(Node, { metadata: { name } });
      const spec = { nodeName: name, tolerations: [forSeconds(30)] };
      await cluster.create(Pod, podNamed(name, spec, { finalizers: ["example.com/hold"] }));
      await taint(name, [{ key: "a", effect: "NoExecute" }]);
    }
    const evicted = async () =>
      (await cluster.list(Pod)).items.flatMap(({ metadata, status }) => {
        const mark = status.conditions?.find(({ type }) => type === "DisruptionTarget");
        return metadata.deletionTimestamp ? `${metadata.name} ${mark.reason}` : [];
      });
    await advance(29_000, 29_000);
    expect(await evicted()).toEqual([]);
    await taint("y", []);
    await advance(1000);
    expect(await evicted()).toEqual(["x DeletionByTaintManager"]);
    expect(errors).toEqual([]);
  });
});

describe("a stranded Pod", () => {
  const down = { spec: { taints: [{ key: "node.kubernetes.io/out-of-service" }] }, status: {} };
  const leaving = { deletionTimestamp: "soon" };
  test.for([
    ["on a Node", "n", {}, { spec: {}, status: {} }, ""],
    ["on a deleted Node", "n", {}, "deleted", "replace delete"],
    ["new, on an unknown Node", "n", {}, "unknown", ""],
    ["old, on one", "n", { creationTimestamp: secondsAgo(40) }, "unknown", "replace delete"],
    ["staying on a Node that is out of service", "n", {}, down, ""],
    ["leaving one", "n", leaving, down, "replace delete"],
    ["without a Node", undefined, {}, "unknown", ""],
    [
      "leaving without",
      undefined,
      { ...leaving, deletionGracePeriodSeconds: 0 },
      "unknown",
      "replace",
    ],
  ])("%s", ([, nodeName, metadata, node, verbs]) => {
    const created = { creationTimestamp: secondsAgo(0), ...metadata };
    const pod = { ...podNamed("a", { nodeName }, created), status: {} };
    const actions = actionsOf(decideStranded(pod, node, START));
    expect(actions.map(({ verb }) => verb).join(" ")).toBe(verbs);
  });

  test("fails and goes with its Node", async () => {
    const { cluster, settled, advance } = await startCluster({ nodes: 0 });
    await cluster.create(Node, { metadata: { name: "x" } });
    const finalizers = ["example.com/hold"];
    await cluster.create(Pod, podNamed("held", { nodeName: "x" }, { finalizers }));
    await cluster.create(Pod, podNamed("plain", { nodeName: "x" }));
    await cluster.create(Pod, podNamed("waiting", { nodeName: "never" }));
    await settled();
    await cluster.delete(Node, "x");
    await settled();
    const [held, ...others] = (await cluster.list(Pod)).items;
    expect(others.map(({ metadata }) => metadata.name)).toEqual(["waiting"]);
    expect(held.status.phase).toBe("Failed");
    expect(held.status.conditions).toContainEqual(
      expect.objectContaining({ type: "DisruptionTarget", reason: "DeletionByPodGC" }),
    );
    await advance(40_000, 40_000);
    expect(await cluster.get(Pod, "waiting")).toBeUndefined();
  });
});
