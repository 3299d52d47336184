import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decideJob } from "../../dist/controllers/workloads/job/decide.js";
import { IndexSet } from "../../dist/controllers/workloads/job/index-set.js";

const NOW = Date.parse("2030-01-01T00:10:00Z");
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const TRACKED = ["batch.kubernetes.io/job-tracking"];
const INDEX = "batch.kubernetes.io/job-completion-index";
const FAILURES = "batch.kubernetes.io/job-index-failure-count";

function job(spec, status) {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "c", image: "i" }] } };
  const selector = { matchLabels: { job: "j" } };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { namespace: "default", name: "j", uid: "j", resourceVersion: "1" },
    spec: { parallelism: 1, completions: 1, backoffLimit: 6, selector, template, ...spec },
    status: { startTime: ago(600), ...status },
  };
}

function pod(name, phase, { endedAgo = 600, exitCode, index, failures, ...metadata } = {}) {
  const code = exitCode ?? Number(phase === "Failed");
  const terminated =
    phase === "Running" ? undefined : { exitCode: code, finishedAt: ago(endedAgo) };
  return {
    metadata: {
      namespace: "default",
      name,
      uid: name,
      creationTimestamp: ago(600),
      labels: { job: "j" },
      annotations: { [INDEX]: index?.toString(), [FAILURES]: failures?.toString() },
      ownerReferences: [{ uid: "j", controller: true }],
      finalizers: TRACKED,
      ...metadata,
    },
    spec: {},
    status: { phase, containerStatuses: [{ name: "c", restartCount: 0, state: { terminated } }] },
  };
}

/** The writes to Pods in words, the status, and the seconds until the next decision. */
function outcome(owner, pods) {
  const { actions, wakeAt } = decideJob(owner, pods, NOW);
  const writes = actions.flat().filter(({ verb }) => verb !== "record");
  const { status } = writes.find(({ subresource }) => subresource)?.object ?? owner;
  const onPods = writes.filter(({ kind }) => kind.kind === "Pod");
  const inWords = ({ verb, object: { metadata }, patch }) => {
    const change = patch?.body.metadata.finalizers ? "track" : "untrack";
    return `${patch ? change : verb} ${metadata.name ?? metadata.generateName}`;
  };
  const holding = (status.conditions ?? []).filter((condition) => condition.status === "True");
  return {
    pods: onPods.map(inWords),
    ...status,
    isUnchanged: status === owner.status,
    conditions: holding.map(({ type, reason }) => `${type} ${reason}`),
    wakesIn: wakeAt && (wakeAt - NOW) / 1000,
  };
}

const indexed = { completionMode: "Indexed", completions: 4, parallelism: 2 };
const counted = { finalizers: [] };
const onExit = (action, values) => ({
  rules: [{ action, onExitCodes: { operator: "In", values } }],
});

describe("a Job", () => {
  test.for([
    [
      "starts no more Pods than it has completions left",
      job({ parallelism: 5, completions: 3 }, { succeeded: 1 }),
      [],
      { pods: ["create j-", "create j-"] },
    ],
    [
      "lists an ended Pod before it lets go of it",
      job({ completions: 2 }),
      [pod("a", "Succeeded")],
      {
        succeeded: 0,
        uncountedTerminatedPods: { succeeded: ["a"] },
        pods: ["untrack a", "create j-"],
      },
    ],
    [
      "does not list a Pod twice after a crash",
      job({ completions: 2 }, { uncountedTerminatedPods: { succeeded: ["a"] } }),
      [pod("a", "Succeeded"), pod("b", "Running")],
      { succeeded: 0, uncountedTerminatedPods: { succeeded: ["a"] }, pods: ["untrack a"] },
    ],
    [
      "counts a listed Pod that is gone",
      job({}, { uncountedTerminatedPods: { succeeded: ["a"] } }),
      [],
      {
        succeeded: 1,
        conditions: ["SuccessCriteriaMet CompletionsReached", "Complete CompletionsReached"],
      },
    ],
    [
      "doubles its wait with each failure",
      job({}, { failed: 3 }),
      [60, 30, 5].map((endedAgo) => pod(`p${endedAgo}`, "Failed", { endedAgo, ...counted })),
      { pods: [], wakesIn: 35 },
    ],
    [
      "forgets the failures before a success",
      job({ completions: 2 }, { failed: 1, succeeded: 1 }),
      [
        pod("a", "Failed", { endedAgo: 2, ...counted }),
        pod("b", "Succeeded", { endedAgo: 1, ...counted }),
      ],
      { pods: ["create j-"] },
    ],
    [
      "stops its Pods past the backoff limit, and has not failed until they have ended",
      job({ backoffLimit: 0, parallelism: 2, completions: 2 }),
      [pod("a", "Failed"), pod("b", "Running")],
      {
        conditions: ["FailureTarget BackoffLimitExceeded"],
        uncountedTerminatedPods: { failed: ["a", "b"] },
        pods: ["untrack a", "untrack b", "delete b"],
      },
    ],
    [
      "wakes at its deadline",
      job({ activeDeadlineSeconds: 700 }),
      [pod("a", "Running")],
      { pods: [], wakesIn: 100 },
    ],
    [
      "has no deadline while suspended, and its stopped Pods are no failures",
      job({ activeDeadlineSeconds: 1, suspend: true }),
      [pod("a", "Running")],
      { conditions: ["Suspended JobSuspended"], failed: 0, pods: ["untrack a", "delete a"] },
    ],
    [
      "starts its time anew when resumed",
      job({ activeDeadlineSeconds: 60 }, { conditions: [{ type: "Suspended", status: "True" }] }),
      [],
      { conditions: [], pods: ["create j-"], wakesIn: 60 },
    ],
    [
      "ignores a failure that its policy names",
      job({ backoffLimit: 0, podFailurePolicy: onExit("Ignore", [42]) }),
      [pod("a", "Failed", { exitCode: 42 })],
      { isUnchanged: true, pods: ["untrack a", "create j-"] },
    ],
    [
      "fails at once on a failure that its policy names",
      job({ podFailurePolicy: onExit("FailJob", [42]) }),
      [pod("a", "Failed", { exitCode: 42 })],
      { conditions: ["FailureTarget PodFailurePolicy"] },
    ],
    [
      "waits for a terminating Pod if it replaces only failed ones",
      job({ podReplacementPolicy: "Failed" }),
      [pod("a", "Running", { deletionTimestamp: ago(100) })],
      { terminating: 1, pods: [] },
    ],
    [
      "needs no more Pods after a success if it has no completions",
      job({ completions: undefined, parallelism: 3 }, { succeeded: 1 }),
      [pod("a", "Running")],
      { conditions: [], pods: [] },
    ],
    [
      "tracks a Pod that it has adopted",
      job({}),
      [pod("a", "Running", counted)],
      { pods: ["track a"] },
    ],
    [
      "fills the lowest free indexes",
      job(indexed, { completedIndexes: "0" }),
      [pod("a", "Succeeded", { index: 2 })],
      { completedIndexes: "0,2", succeeded: 2, pods: ["untrack a", "create j-1-", "create j-3-"] },
    ],
    [
      "drops the second Pod of an index",
      job(indexed),
      [pod("a", "Running", { index: 0 }), pod("b", "Running", { index: 0 })],
      { pods: ["untrack b", "delete b"] },
    ],
    [
      "keeps an index's failed Pod until its replacement is due, while other indexes go on",
      job({ ...indexed, backoffLimitPerIndex: 2 }),
      [pod("a", "Failed", { index: 0, failures: 1, endedAgo: 5 })],
      { isUnchanged: true, pods: ["create j-1-"], wakesIn: 15 },
    ],
    [
      "fails once the other indexes have ended",
      job({ ...indexed, backoffLimitPerIndex: 1 }, { completedIndexes: "1-3" }),
      [pod("a", "Failed", { index: 0, failures: 1 })],
      { failedIndexes: "0", conditions: ["FailureTarget FailedIndexes"] },
    ],
    [
      "fails past its limit on failed indexes",
      job({ ...indexed, backoffLimitPerIndex: 0, maxFailedIndexes: 0 }),
      [pod("a", "Failed", { index: 0 })],
      { conditions: ["FailureTarget MaxFailedIndexesExceeded"] },
    ],
    [
      "succeeds by its policy, and does not count the Pods that it then stops",
      job({
        ...indexed,
        successPolicy: { rules: [{ succeededIndexes: "0,3", succeededCount: 1 }] },
      }),
      [pod("a", "Succeeded", { index: 0 }), pod("b", "Running", { index: 1 })],
      {
        conditions: ["SuccessCriteriaMet SuccessPolicy"],
        uncountedTerminatedPods: { failed: [] },
        pods: ["untrack a", "untrack b", "delete b"],
      },
    ],
    [
      "is left to the controller that it names",
      job({ managedBy: "example.com/q" }),
      [],
      { pods: [] },
    ],
  ])("%s", ([, owner, pods, expected]) => {
    expect(outcome(owner, pods)).toMatchObject(expected);
  });

  test("of two thousand million indexes starts a bounded number of Pods at a time", () => {
    const huge = job({ completionMode: "Indexed", completions: 2e9, parallelism: 100_000 });
    expect(outcome(huge, []).pods).toHaveLength(500);
  });
});

test("an IndexSet agrees with a plain set, also through its text", () => {
  const indexes = fc.array(fc.nat(24));
  const agrees = fc.property(indexes, indexes, fc.nat(24), (first, second, limit) => {
    const text = String(IndexSet.parse("", 0).with(first));
    const set = IndexSet.parse(text, limit).with(second);
    const model = new Set([...first.filter((index) => index < limit), ...second]);
    const all = [...Array(25).keys()];
    expect(set.size).toBe(model.size);
    expect(all.filter((index) => set.has(index))).toEqual(all.filter((index) => model.has(index)));
    expect([...set.absent(limit)]).toEqual(all.filter((it) => it < limit && !model.has(it)));
  });
  fc.assert(agrees, { seed: 1 });
  expect(String(IndexSet.parse("", 0).with([0, 1, 3, 4, 5, 9]))).toBe("0,1,3-5,9");
});
