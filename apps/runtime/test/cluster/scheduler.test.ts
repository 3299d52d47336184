import {
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  PriorityClass,
  StorageClass,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "@slipway/client/kinds";
import { describe, expect, test } from "vitest";
import { asking, conditionIn, container, HOSTNAME, startWithPods } from "./pods.ts";

const whyNot = (pod) => conditionIn(pod, "PodScheduled").message;
const on = (node) => ({ nodeSelector: { [HOSTNAME]: node } });
const labelled = (app) => ({ labels: { app } });
const term = (app, more) => ({
  labelSelector: { matchLabels: { app } },
  topologyKey: HOSTNAME,
  ...more,
});
const must = (side, ...terms) => ({
  affinity: { [side]: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});

async function countByNode({ cluster }, labelSelector) {
  const counts = {};
  for (const { spec } of (await cluster.list(Pod, { labelSelector })).items) {
    counts[spec.nodeName ?? "none"] = (counts[spec.nodeName ?? "none"] ?? 0) + 1;
  }
  return counts;
}

function addMany({ create, after }, count, spec, metadata) {
  return after(
    Promise.all(Array.from({ length: count }, (_, n) => create(`p${n}`, spec, metadata))),
  );
}

describe("filters", () => {
  test("each Node's reason is counted, and a change to a Node is tried", async () => {
    const { add, get, editNode, eventsOf } = await startWithPods({ nodes: 4 });
    await editNode("node-1", { spec: { unschedulable: true } });
    await editNode("node-2", { spec: { taints: [{ key: "gpu", effect: "NoSchedule" }] } });
    await editNode("node-3", { metadata: { labels: { "kubernetes.io/os": "windows" } } });
    const spec = { nodeSelector: { "kubernetes.io/os": "linux" }, ...asking({ "a.io/gpu": "1" }) };
    const message =
      "0/4 nodes are available: 1 Insufficient a.io/gpu, 1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable. no new claims to deallocate, preemption: 0/4 nodes are available: 4 Preemption is not helpful for scheduling.";
    expect(conditionIn(await add("a", spec), "PodScheduled")).toMatchObject({
      reason: "Unschedulable",
      message,
    });
    await editNode("node-4", { status: { capacity: { "a.io/gpu": "1" } } }, "status");
    expect((await get("a")).status.phase).toBe("Running");
    expect(await eventsOf("a")).toEqual([
      `FailedScheduling: ${message}`,
      "Scheduled: Successfully assigned default/a to node-4",
    ]);
  });

  const cpu = (name, amount, more) =>
    container(name, { resources: { requests: { cpu: amount } }, ...more });
  const sidecar = (amount) => cpu("side", amount, { restartPolicy: "Always" });
  test.each([
    ["an init container runs alone", [cpu("init", "32")], "32", true],
    ["a sidecar runs beside the others", [sidecar("1m")], "32", false],
    ["and beside later init containers", [sidecar("2"), cpu("init", "31")], "1", false],
    ["but not beside earlier ones", [cpu("init", "31"), sidecar("2")], "1", true],
  ])("%s", async (_, initContainers, amount, fits) => {
    const { add } = await startWithPods({ nodes: 1 });
    const { spec } = await add("a", { initContainers, containers: [cpu("app", amount)] });
    expect(spec.nodeName !== undefined).toBe(fits);
  });

  test("a burst never overfills, and room for one Pod costs the others no write", async () => {
    const plane = await startWithPods();
    await addMany(plane, 30, asking({ cpu: "10" }));
    expect(await countByNode(plane)).toEqual({ "node-1": 3, "node-2": 3, none: 24 });
    const list = async (fieldSelector) => (await plane.cluster.list(Pod, { fieldSelector })).items;
    const before = await list("spec.nodeName=");
    await plane.remove((await list("spec.nodeName=node-1"))[0].metadata.name);
    const after = await list("spec.nodeName=");
    expect(after).toHaveLength(23);
    expect(before).toEqual(expect.arrayContaining(after));
    await plane.after(plane.cluster.create(Node, { metadata: { name: "more" } }));
    expect(await countByNode(plane)).toEqual({ "node-1": 3, "node-2": 3, more: 3, none: 20 });
    for (const pod of await list("spec.nodeName=")) expect(whyNot(pod)).toMatch(/^0\/3 nodes/);
  });

  test("host ports collide by protocol and address", async () => {
    const { add } = await startWithPods({ nodes: 1 });
    const port = (more) => asking({}, { ports: [{ containerPort: 80, hostPort: 80, ...more }] });
    await add("a", port({ hostIP: "127.0.0.1" }));
    expect(whyNot(await add("b", port({ hostIP: "127.0.0.2" })))).toBeUndefined();
    expect(whyNot(await add("c", port({ protocol: "UDP" })))).toBeUndefined();
    expect(whyNot(await add("d", port()))).toContain("didn't have free ports");
  });

  test("gated Pods and those of other schedulers are left alone", async () => {
    const { add, edit } = await startWithPods();
    expect((await add("a", { schedulerName: "mine" })).status.conditions).toBeUndefined();
    expect((await add("b", { schedulingGates: [{ name: "hold" }] })).spec.nodeName).toBeUndefined();
    expect((await edit("b", { spec: { schedulingGates: null } })).status.phase).toBe("Running");
  });

  test("a refused Binding is told, gives its room back, and is tried again", async () => {
    const { cluster, add, get, after, advance, errors } = await startWithPods({ nodes: 1 });
    const metadata = { name: "no" };
    const rule = {
      apiGroups: [""],
      apiVersions: ["v1"],
      operations: ["CREATE"],
      resources: ["pods/binding"],
    };
    const validations = [{ expression: "request.name != 'a'", message: "not this one" }];
    const policy = { matchConstraints: { resourceRules: [rule] }, validations };
    await cluster.create(ValidatingAdmissionPolicy, { metadata, spec: policy });
    const spec = { policyName: "no", validationActions: ["Deny"] };
    await cluster.create(ValidatingAdmissionPolicyBinding, { metadata, spec });
    expect(whyNot(await add("a", asking({ cpu: "32" })))).toContain("not this one");
    expect(whyNot(await add("b", asking({ cpu: "32" })))).toBeUndefined();
    await cluster.delete(ValidatingAdmissionPolicy, "no");
    await advance(1000);
    await after(cluster.delete(Pod, "b"));
    expect((await get("a")).status.phase).toBe("Running");
    expect(errors.splice(0)).toEqual([expect.stringContaining("not this one")]);
  });
});

describe("other Pods", () => {
  test("anti-affinity holds both ways, and within its namespaces", async () => {
    const plane = await startWithPods();
    await addMany(plane, 3, must("podAntiAffinity", term("db")), labelled("db"));
    expect(await countByNode(plane)).toEqual({ "node-1": 1, "node-2": 1, none: 1 });
    expect(whyNot(await plane.add("plain", {}, labelled("db")))).toContain(
      "2 node(s) didn't satisfy existing pods anti-affinity rules",
    );
    await plane.cluster.create(Namespace, { metadata: { name: "team" } });
    const inTeam = async (name, spec) => {
      await plane.create(name, spec, { namespace: "team", ...labelled("db") });
      return whyNot(await plane.after(undefined, { namespace: "team", name }));
    };
    expect(await inTeam("a")).toBeUndefined();
    const everywhere = must("podAntiAffinity", term("db", { namespaceSelector: {} }));
    expect(await inTeam("b", everywhere)).toContain(
      "2 node(s) didn't match pod anti-affinity rules",
    );
  });

  test("affinity waits for its partner, unless the Pod is the first of its own", async () => {
    const plane = await startWithPods({ nodes: 3 });
    expect(whyNot(await plane.add("web", must("podAffinity", term("db"))))).toContain(
      "pod affinity rules",
    );
    await plane.add("db", on("node-3"));
    await plane.edit("db", { metadata: labelled("db") });
    expect((await plane.get("web")).spec.nodeName).toBe("node-3");
    await addMany(plane, 4, must("podAffinity", term("herd")), labelled("herd"));
    expect(Object.values(await countByNode(plane, "app=herd"))).toEqual([4]);
    expect(await countByNode(plane, "app=herd")).not.toHaveProperty("none");
  });

  test("a spread keeps its skew, and counts a cordoned Node's zone", async () => {
    const plane = await startWithPods({ nodes: 3 });
    await plane.editNode("node-1", { metadata: { labels: { zone: "a" } } });
    await plane.editNode("node-2", {
      metadata: { labels: { zone: "b" } },
      spec: { unschedulable: true },
    });
    const spread = term("web", {
      topologyKey: "zone",
      maxSkew: 2,
      whenUnsatisfiable: "DoNotSchedule",
    });
    await addMany(plane, 8, { topologySpreadConstraints: [spread] }, labelled("web"));
    expect(await countByNode(plane)).toEqual({ "node-1": 2, none: 6 });
    await plane.editNode("node-2", { spec: { unschedulable: false } });
    const counts = await countByNode(plane);
    expect(counts["node-1"] + counts["node-2"]).toBe(8);
    expect(Math.abs(counts["node-1"] - counts["node-2"])).toBeLessThanOrEqual(2);
  });

  test("Pods spread evenly, and a preference finds its one Node among many", async () => {
    const plane = await startWithPods({ nodes: 32 });
    await addMany(plane, 64);
    expect(new Set(Object.values(await countByNode(plane)))).toEqual(new Set([2]));
    const prefer = (side, wish) => ({
      affinity: {
        [side]: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, ...wish }] },
      },
    });
    const preference = {
      matchExpressions: [{ key: HOSTNAME, operator: "In", values: ["node-27"] }],
    };
    await plane.add("db", prefer("nodeAffinity", { preference }), labelled("db"));
    const { spec } = await plane.add("web", prefer("podAffinity", { podAffinityTerm: term("db") }));
    expect(spec.nodeName).toBe("node-27");
  });
});

describe("claims", () => {
  const using = (claimName) => ({ volumes: [{ name: "v", persistentVolumeClaim: { claimName } }] });
  const claim = (name, spec) => ({
    metadata: { name },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
  });

  test("a Pod waits for its claim, and for the sole use of one that allows no other", async () => {
    const { cluster, add, get, after, remove } = await startWithPods();
    expect(whyNot(await add("a", using("data")))).toContain(
      'persistentvolumeclaim "data" not found',
    );
    await after(
      cluster.create(PersistentVolumeClaim, claim("data", { accessModes: ["ReadWriteOncePod"] })),
    );
    expect(whyNot(await add("b", using("data")))).toContain("already in-use by another pod");
    await remove("a");
    expect((await get("b")).status.phase).toBe("Running");
    await cluster.create(PersistentVolumeClaim, claim("never", { storageClassName: "" }));
    expect(whyNot(await add("c", using("never")))).toContain("unbound immediate");
  });

  test("a claim that waits for its first consumer is bound where a volume is", async () => {
    const { cluster, add, get, after } = await startWithPods({ nodes: 3 });
    await cluster.create(StorageClass, {
      metadata: { name: "local" },
      provisioner: "kubernetes.io/no-provisioner",
      volumeBindingMode: "WaitForFirstConsumer",
    });
    await cluster.create(PersistentVolumeClaim, claim("data", { storageClassName: "local" }));
    expect(whyNot(await add("a", using("data")))).toContain("3 node(s) didn't find available");
    const matchExpressions = [{ key: HOSTNAME, operator: "In", values: ["node-2"] }];
    const spec = {
      storageClassName: "local",
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      local: { path: "/data" },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    };
    await after(cluster.create(PersistentVolume, { metadata: { name: "disk" }, spec }));
    expect((await get("a")).spec.nodeName).toBe("node-2");
    const elsewhere = await add("b", { ...using("data"), ...on("node-1") });
    expect(whyNot(elsewhere)).toContain("1 node(s) didn't match PersistentVolume's node affinity");
  });
});

describe("preemption", () => {
  async function withPriorities(nodes) {
    const plane = await startWithPods({ nodes });
    const classes = [
      { value: 1 },
      { value: 2 },
      { value: 3 },
      { value: 9, preemptionPolicy: "Never" },
    ];
    for (const fields of classes) {
      await plane.cluster.create(PriorityClass, {
        metadata: { name: `p${fields.value}` },
        ...fields,
      });
    }
    const add = (name, priority, cpu, spec, metadata) =>
      plane.add(name, { priorityClassName: `p${priority}`, ...asking({ cpu }), ...spec }, metadata);
    async function running() {
      const { items } = await plane.cluster.list(Pod, { fieldSelector: "status.phase=Running" });
      return items.map(({ metadata }) => metadata.name);
    }
    return { ...plane, add, running };
  }

  test("takes the least that will do, and marks it", async () => {
    const { add, get, running, eventsOf } = await withPriorities(2);
    await add("small", 1, "2", on("node-1"));
    await add("low", 1, "15", on("node-1"), { finalizers: ["a.io/hold"] });
    await add("mid", 2, "15", on("node-1"));
    await add("other", 2, "32", on("node-2"));
    const { metadata, status } = await add("high", 3, "15");
    expect(await running()).toEqual(["high", "mid", "other", "small"]);
    expect(status.nominatedNodeName).toBeUndefined();
    expect(conditionIn(await get("low"), "DisruptionTarget").reason).toBe("PreemptionByScheduler");
    expect(await eventsOf("low")).toContain(
      `Preempted: Preempted by pod ${metadata.uid} on node node-1`,
    );
  });

  test("spares what a budget guards if it can, and removes what the Pod repels", async () => {
    const { cluster, add, running } = await withPriorities(2);
    const spec = { minAvailable: 1, selector: { matchLabels: { app: "db" } } };
    await cluster.create(PodDisruptionBudget, { metadata: { name: "db" }, spec });
    await add("guarded", 1, "32", {}, labelled("db"));
    await add("free", 2, "32");
    await add("first", 3, "32");
    expect(await running()).toEqual(["first", "guarded"]);
    await add("second", 3, "0", { ...must("podAntiAffinity", term("db")), ...on("node-1") });
    expect(await running()).toEqual(["first", "second"]);
  });

  test("a Pod that may not preempt waits, but at the front", async () => {
    const { add, remove, running } = await withPriorities(1);
    await add("holder", 2, "32");
    expect(whyNot(await add("equal", 2, "32"))).toContain("1 No preemption victims found");
    expect(whyNot(await add("polite", 9, "32"))).toContain("preemptionPolicy=Never");
    await remove("holder");
    expect(await running()).toEqual(["polite"]);
  });

  test("the room is kept for the preemptor while its victim lingers", async () => {
    const { add, get, editNode, running } = await withPriorities(1);
    const tolerant = { tolerations: [{ operator: "Exists" }] };
    const report = (status) =>
      editNode("node-1", { status: { conditions: [{ type: "Ready", status }] } }, "status");
    await add("low", 1, "20", tolerant);
    await report("Unknown");
    await add("high", 3, "32", tolerant);
    expect((await get("high")).status.nominatedNodeName).toBe("node-1");
    expect(whyNot(await add("small", 1, "1", tolerant))).toContain("Insufficient cpu");
    await report("True");
    expect(await running()).toEqual(["high"]);
  });
});
