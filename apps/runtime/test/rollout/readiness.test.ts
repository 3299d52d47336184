import { describe, expect, test } from "vitest";
import { compile } from "../../dist/cel/program.js";
import { expressionRule } from "../../dist/readiness/expression.js";
import { hookReadiness, readinessOf } from "../../dist/readiness/readiness.js";
import * as o from "./objects.ts";

const condition = (type, status, more) => ({ type, status, ...more });
const counts = {
  observedGeneration: 2,
  replicas: 2,
  updatedReplicas: 2,
  readyReplicas: 2,
  availableReplicas: 2,
};
const progressing = (reason) => [
  condition("Available", "True"),
  condition("Progressing", "True", { reason }),
];
const rolledOut = { ...counts, conditions: progressing("NewReplicaSetAvailable") };
const daemons = {
  observedGeneration: 2,
  desiredNumberScheduled: 1,
  currentNumberScheduled: 1,
  updatedNumberScheduled: 1,
  numberReady: 1,
};
const partitioned = { updateStrategy: { rollingUpdate: { partition: 1 } } };

test.each([
  ["apps/v1", "Deployment", rolledOut, "ready"],
  ["apps/v1", "Deployment", { ...rolledOut, observedGeneration: 1 }, "waiting"],
  ["apps/v1", "Deployment", { ...rolledOut, observedGeneration: undefined }, "waiting"],
  ["apps/v1", "Deployment", { ...rolledOut, availableReplicas: 1 }, "waiting"],
  ["apps/v1", "Deployment", { ...rolledOut, replicas: 3 }, "waiting"],
  ["apps/v1", "Deployment", { ...counts, conditions: progressing("ReplicaSetUpdated") }, "waiting"],
  [
    "apps/v1",
    "Deployment",
    { ...counts, conditions: progressing("ProgressDeadlineExceeded") },
    "failed",
  ],
  ["apps/v1", "StatefulSet", { ...counts, currentRevision: "a", updateRevision: "a" }, "ready"],
  ["apps/v1", "StatefulSet", { ...counts, currentRevision: "a", updateRevision: "b" }, "waiting"],
  [
    "apps/v1",
    "StatefulSet",
    { ...counts, updatedReplicas: 1, updateRevision: "b" },
    "ready",
    partitioned,
  ],
  ["apps/v1", "DaemonSet", { ...daemons, numberAvailable: 1 }, "ready"],
  ["apps/v1", "DaemonSet", daemons, "waiting"],
  ["batch/v1", "Job", o.JOB_STATUS.started, "ready"],
  ["v1", "Pod", { conditions: [condition("Ready", "True")] }, "ready"],
  [
    "v1",
    "Pod",
    { containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] },
    "failed",
  ],
  [
    "v1",
    "Pod",
    { conditions: [condition("PodScheduled", "False", { reason: "Unschedulable" })] },
    "failed",
  ],
  ["v1", "PersistentVolumeClaim", { phase: "Pending" }, "waiting"],
  ["example.com/v1", "Job", undefined, "ready"],
  ["example.com/v1", "Widget", { conditions: [condition("Ready", "Unknown")] }, "waiting"],
  [
    "example.com/v1",
    "Widget",
    { conditions: [condition("Ready", "True", { observedGeneration: 1 })] },
    "waiting",
  ],
  ["example.com/v1", "Widget", { conditions: [condition("Reconciling", "True")] }, "waiting"],
  ["example.com/v1", "Widget", { conditions: [condition("Stalled", "True")] }, "failed"],
])("%s %s with the status %j is %s", (apiVersion, kind, status, state, spec = {}) => {
  const metadata = { generation: 2, creationTimestamp: "1970-01-01T00:00:00Z" };
  const object = { apiVersion, kind, metadata, spec: { replicas: 2, ...spec }, status };
  expect(readinessOf(object, { now: 60_000, isPrerequisite: false }).state).toBe(state);
});

/** `type` is the apiVersion and the kind. Gives the state, followed by its note or reason. */
function verdict(type, spec, status, { annotations, deletionTimestamp, ...context } = {}) {
  const [apiVersion, kind] = type.split(" ");
  const metadata = { generation: 2, creationTimestamp: "1970-01-01T00:00:00Z" };
  const object = { apiVersion, kind, metadata: { ...metadata, annotations, deletionTimestamp } };
  const { state, note, why } = readinessOf(
    { ...object, spec: { replicas: 2, ...spec }, status },
    { now: 60_000, isPrerequisite: false, ...context },
  );
  return [state, note ?? why].filter(Boolean).join(": ");
}

const [DEPLOYMENT, STATEFUL_SET, DAEMON_SET] = ["Deployment", "StatefulSet", "DaemonSet"].map(
  (kind) => `apps/v1 ${kind}`,
);
const [JOB, POD, WIDGET] = ["batch/v1 Job", "v1 Pod", "example.com/v1 Widget"];
const seen = { observedGeneration: 2 };
const paused = { paused: true };
const onDelete = { updateStrategy: { type: "OnDelete" } };
const outdatedDaemons = { ...daemons, updatedNumberScheduled: 0 };
const gated = { schedulingGates: [{ name: "example.com/queue" }] };
const unavailable = { conditions: [condition("Available", "False")] };
const first = { isPrerequisite: true };

test.each([
  [DEPLOYMENT, paused, { ...counts, updatedReplicas: 0 }, /^ready: it is paused, with 0 of 2/],
  [DEPLOYMENT, paused, { ...seen, ...unavailable }, /^ready: it is paused/],
  [DEPLOYMENT, paused, { ...counts, ...unavailable }, /^waiting: it is paused/],
  [DEPLOYMENT, paused, {}, /^waiting: its controller has not seen/],
  [DEPLOYMENT, paused, rolledOut, /^ready$/],
  [DEPLOYMENT, { replicas: 0 }, { ...rolledOut, replicas: 0 }, /^ready: it is scaled to zero/],
  [DEPLOYMENT, { replicas: 0 }, rolledOut, /^waiting: old Pods/],
  [STATEFUL_SET, onDelete, { ...counts, updatedReplicas: 0 }, /^ready: it updates OnDelete.*2$/],
  [STATEFUL_SET, onDelete, { ...counts, readyReplicas: 0 }, /^waiting: 0 of 2 Pods are ready$/],
  [STATEFUL_SET, partitioned, { ...counts, updatedReplicas: 1 }, /^ready: its partition is 1/],
  [STATEFUL_SET, partitioned, { ...counts, updatedReplicas: 0 }, /^waiting: 0 of 1/],
  [
    STATEFUL_SET,
    { updateStrategy: { rollingUpdate: { partition: 9 } } },
    { ...counts, updatedReplicas: 0 },
    /^ready: its partition is 9/,
  ],
  [STATEFUL_SET, { minReadySeconds: 9 }, { ...counts, availableReplicas: 1 }, /^waiting: 1 of 2/],
  [STATEFUL_SET, { replicas: 0 }, seen, /^ready: it is scaled to zero/],
  [DAEMON_SET, onDelete, { ...outdatedDaemons, numberAvailable: 1 }, /^ready: it updates OnDelete/],
  [DAEMON_SET, onDelete, outdatedDaemons, /^waiting: 0 of 1 Pods are available, and it updates/],
  [DAEMON_SET, {}, { ...outdatedDaemons, numberAvailable: 1 }, /^waiting: .* up to date/],
  [DAEMON_SET, {}, seen, /^ready: no Node is eligible/],
  ["apps/v1 ReplicaSet", { replicas: 0 }, seen, /^ready: it is scaled to zero/],
  [JOB, { suspend: true }, {}, /^waiting: it is suspended/, first],
  [JOB, { parallelism: 0 }, {}, /^ready: its parallelism is 0/],
  [JOB, { parallelism: 0 }, {}, /^failed: its parallelism is 0/, first],
  [JOB, { parallelism: 0, completions: 0 }, {}, /^waiting/, first],
  [JOB, {}, { ...o.JOB_STATUS.started, active: 0 }, /^waiting: .* no Pod yet/],
  [
    JOB,
    {},
    { ...o.JOB_STATUS.started, conditions: [condition("FailureTarget", "True")] },
    /^failed/,
  ],
  [JOB, {}, o.JOB_STATUS.complete, /^ready$/, { deletionTimestamp: "now" }],
  [JOB, {}, o.JOB_STATUS.started, /^waiting: it is being deleted/, { deletionTimestamp: "now" }],
  [POD, {}, { phase: "Succeeded" }, /^waiting: it is being deleted/, { deletionTimestamp: "now" }],
  [POD, {}, { phase: "Failed" }, /^failed/],
  [POD, gated, {}, /^ready: SchedulingGated by example.com/],
  [POD, gated, {}, /^waiting: SchedulingGated/, first],
  ["v1 PersistentVolumeClaim", {}, { phase: "Lost" }, /^failed/],
  [WIDGET, {}, { observedGeneration: "1" }, /^waiting/],
  [WIDGET, {}, { observedGeneration: "2" }, /^ready$/],
  [WIDGET, {}, { observedGeneration: 3 }, /^waiting/],
  [WIDGET, {}, { observedGeneration: "5f7c9" }, /^ready$/],
  [
    WIDGET,
    {},
    { conditions: [condition("Ready", "True", { observedGeneration: "1" })] },
    /^waiting/,
  ],
  [
    WIDGET,
    {},
    { conditions: [condition("Stalled", "True", { observedGeneration: 1 })] },
    /^waiting/,
  ],
])("%s with %j and the status %j is %s", (type, spec, status, expected, context = {}) => {
  expect(verdict(type, spec, status, context)).toMatch(expected);
});

const running = { phase: "Running", conditions: [condition("Ready", "True")] };
const never = { restartPolicy: "Never" };
const containerThat = (fields) => [{ name: "main", ...fields }];
const waitingFor = (reason, more) => containerThat({ state: { waiting: { reason, ...more } } });

test.each([
  [{ containerStatuses: waitingFor("ImagePullBackOff") }, "container main: ImagePullBackOff"],
  [
    { containerStatuses: waitingFor("CreateContainerConfigError", { message: "no secret" }) },
    "container main: CreateContainerConfigError (no secret)",
  ],
  [
    {
      initContainerStatuses: waitingFor("CrashLoopBackOff"),
      containerStatuses: waitingFor("PodInitializing"),
    },
    "failed: init container main: CrashLoopBackOff",
  ],
  [
    {
      containerStatuses: containerThat({
        lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } },
      }),
    },
    "exited with 137 (OOMKilled)",
  ],
  [{ containerStatuses: containerThat({ state: { running: {} } }) }, "its readiness probe"],
  [
    { containerStatuses: containerThat({ started: false, state: { running: {} } }) },
    "its startup probe",
  ],
  [{ conditions: [condition("Ready", "False", { message: "gate lb" })] }, "not ready (gate lb)"],
])("a Pod with the status %j says %s", (status, text) => {
  expect(verdict(POD, {}, status)).toContain(text);
});

test.each([
  [POD, never, running, /^waiting: it has not completed/],
  ["v1 Service", { type: "LoadBalancer" }, {}, /^waiting: its load balancer/],
  ["networking.k8s.io/v1 Ingress", {}, {}, /^waiting: its load balancer/],
  [
    "autoscaling/v2 HorizontalPodAutoscaler",
    {},
    { conditions: [condition("AbleToScale", "False")] },
    /^waiting/,
  ],
  ["argoproj.io/v1alpha1 Workflow", {}, { phase: "Error" }, /^failed/],
])("%s with %j and %j holds up a later sync wave, and nothing else", (type, spec, status, held) => {
  const annotations = { "argocd.argoproj.io/sync-wave": "0" };
  expect(verdict(type, spec, status, { annotations, ...first })).toMatch(held);
  expect(verdict(type, spec, status, { annotations })).toBe("ready");
  expect(verdict(type, spec, status, first)).toBe("ready");
});

test.each([
  [JOB, {}, o.JOB_STATUS.started, /^waiting/],
  [JOB, {}, o.JOB_STATUS.complete, /^ready/],
  [POD, never, running, /^waiting/],
  [POD, never, { phase: "Succeeded" }, /^ready/],
  [POD, never, { phase: "Failed" }, /^failed/],
  [
    POD,
    { restartPolicy: "OnFailure" },
    { containerStatuses: waitingFor("CrashLoopBackOff") },
    /^waiting/,
  ],
  [POD, {}, running, /^failed: it can never complete/],
  ["v1 ConfigMap", {}, undefined, /^ready/],
])("as a hook, %s with %j and %j is %s", (type, spec, status, expected) => {
  expect(verdict(type, spec, status, { rule: hookReadiness })).toMatch(expected);
});

describe("Eno's expressions", () => {
  const status = {
    size: "1Gi",
    conditions: [{ type: "Odd" }, condition("Ready", "False"), condition("Up", "True")],
  };
  const stateOf = (source) =>
    verdict(WIDGET, {}, status, { rule: expressionRule(source) }).split(":")[0];

  test.each([
    "self.status.conditions",
    "self.status.conditions.filter(c, c.type == 'Up')",
    "compareResourceQuantities(self.status.size, '1024Mi') == 0",
    "compareResourceQuantities('500m', '1') == -1",
    "base64.encode(b'hi') == 'aGk=' && string(base64.decode('aGk=')) == 'hi'",
    "[3, 1, 2].sort() == [1, 2, 3] && ['b', 'a'].sort()[0] == 'a'",
    "self.status.conditions.sortBy(c, size(c.type))[0].type == 'Up'",
    "[1, 2, 1].distinct().reverse() == [2, 1] && 'ab'.reverse() == 'ba'",
    "[[1], [[2]]].flatten() == [1, [2]] && [[1], [[2]]].flatten(2) == [1, 2]",
    "lists.range(4).slice(1, 3) == [1, 2]",
  ])("%s holds", (source) => expect(stateOf(source)).toBe("ready"));

  test.each([
    "self.status.conditions.filter(c, c.type == 'Ready')",
    "self.status.conditions.filter(c, c.type == 'Odd')",
    "[true]",
    "compareResourceQuantities('lots', '1') > 0",
    "size(base64.decode('%%')) == 0",
    "size([1].slice(0, 2)) > 0",
    "size(lists.range(1000000000)) > 0",
  ])("%s does not hold", (source) => expect(stateOf(source)).toBe("waiting"));

  test.each(["[1].sort()", "[1].sortBy(a, a)", "base64.encode(b'')"])(
    "%s stays unknown to the rules of a CRD",
    (source) => expect(() => compile(source, new Map())).toThrow(/undeclared reference/),
  );
});
