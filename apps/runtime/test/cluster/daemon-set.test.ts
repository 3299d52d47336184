import { expect, test } from "vitest";
import { decideDaemonSet } from "../../dist/controllers/workloads/daemon-set/decide.js";
import { NOW, pod, statusIn, stored, template, workload, writesTo } from "./workload-objects.ts";

const rolling = (maxUnavailable, maxSurge) => ({
  updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable, maxSurge } },
});
const SURGE = rolling(0, 1);
const taint = (effect, key = "example.com/busy") => ({ spec: { taints: [{ key, effect }] } });

/** `pods` has the Pods of each Node: their states, with "old" before those of a former template. */
function decide(spec, pods, { firstNode, retryAt = 0 } = {}) {
  const owner = workload("DaemonSet", { ...rolling(1, 0), ...spec });
  const data = { spec: { template: { ...owner.spec.template, $patch: "replace" } } };
  const revisions = [stored("ControllerRevision", "new", { owner, revision: 1, data })];
  const nodes = Object.keys(pods).map((name, at) => stored("Node", name, at ? {} : firstNode));
  const all = Object.entries(pods).flatMap(([node, texts]) =>
    texts.map((text, at) => {
      const [state, revision = "new"] = text.split(" ").reverse();
      const labels = { "controller-revision-hash": revision };
      return pod(owner, `${node}${at}`, state, { node, labels });
    }),
  );
  const facts = { pods: all, nodes, revisions, isNameTaken: () => false, retryAt: () => retryAt };
  return decideDaemonSet(owner, facts, NOW);
}

function brief({ verb, object }) {
  if (verb === "delete") return `delete ${object.metadata.name}`;
  const required = object.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution;
  return `start on ${required.nodeSelectorTerms[0].matchFields[0].values}`;
}

// biome-ignore format: one row for each case
test.each([
  ["starts on each Node", {}, { a: [], b: ["ready"], c: [] }, ["start on a", "start on c"]],
  ["and on a cordoned one", {}, { a: [] }, ["start on a"], { firstNode: taint("NoSchedule", "node.kubernetes.io/unschedulable") }],
  ["keeps off a tainted one", {}, { a: [] }, [], { firstNode: taint("NoSchedule") }],
  ["stays despite NoSchedule", {}, { a: ["ready"] }, [], { firstNode: taint("NoSchedule") }],
  ["leaves for NoExecute", {}, { a: ["ready"] }, ["delete a0"], { firstNode: taint("NoExecute") }],
  ["leaves a Node that it does not select", { template: template("x", { nodeSelector: { gpu: "yes" } }) }, { a: ["ready"], b: [] }, ["delete a0"]],
  ["deletes a second Pod", {}, { a: ["ready", "ready"] }, ["delete a1"]],
  ["deletes Pods that have ended", {}, { a: ["failed"], b: ["succeeded"] }, ["delete a0", "delete b0"]],
  ["backs off from failures", SURGE, { a: ["failed"] }, [], { retryAt: NOW + 1 }],
  ["waits for a terminating Pod", {}, { a: ["terminating"] }, []],
  ["updates one Node", {}, { a: ["old ready"], b: ["old ready"] }, ["delete a0"]],
  ["or a share, rounded up", rolling("34%", 0), { a: ["old ready"], b: ["old ready"], c: ["old ready"] }, ["delete a0", "delete b0"]],
  ["waits for the new Pod", {}, { a: ["unready"], b: ["old ready"] }, []],
  ["replaces broken Pods at once", {}, { a: ["old unready"], b: ["old unready"], c: ["old ready"] }, ["delete a0", "delete b0"]],
  ["updates nothing with OnDelete", { updateStrategy: { type: "OnDelete" } }, { a: ["old unready"] }, []],
  ["surges on one Node", SURGE, { a: ["old ready"], b: ["old ready"] }, ["start on a"]],
  ["and on any with a broken Pod", SURGE, { a: ["old ready", "unready"], b: ["old ready"], c: ["old unready"] }, ["start on c"]],
  ["ends a surge when the new Pod is available", SURGE, { a: ["old ready", "ready"] }, ["delete a0"]],
  ["not when it is only ready", { ...SURGE, minReadySeconds: 10 }, { a: ["old ready", "fresh"] }, []],
  ["gives up a Node that it cannot surge on", SURGE, { a: ["old ready"], b: ["ready"] }, ["delete a0"], { firstNode: taint("NoSchedule") }],
])("a DaemonSet %s", (_title, spec, pods, expected, options) => {
  expect(writesTo("Pod", decide(spec, pods, options)).map(brief)).toEqual(expected);
});

test("the status counts Nodes", () => {
  const pods = { a: ["ready"], b: ["old ready"], c: ["fresh"], d: ["unready"], e: [] };
  const decision = decide({ minReadySeconds: 10 }, pods, { firstNode: taint("NoSchedule") });
  expect(statusIn(decision)).toEqual({
    observedGeneration: 1,
    desiredNumberScheduled: 4,
    currentNumberScheduled: 3,
    updatedNumberScheduled: 2,
    numberMisscheduled: 1,
    numberReady: 2,
    numberAvailable: 1,
    numberUnavailable: 3,
  });
  expect(decision.wakeAt).toBe(NOW + 5000);
});
