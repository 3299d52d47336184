import { ManualClock } from "@slipway/core";
import { expect, test } from "vitest";
import { readinessOf } from "../../dist/kinds/readiness/readiness.js";
import { eventually } from "../support/cli.ts";
import { denied, onEveryTarget, outcomes, resultFor, unique } from "./harness.ts";
import * as o from "./objects.ts";

const after = o.inGroup(1, o.configMap("after"));
const waitingOn = (t, pattern) => eventually(() => expect(t.waits().at(-1)).toMatch(pattern));

onEveryTarget((open) => {
  test.each(["watching", "polling"])(
    "a group waits for the one before, and says why, by %s",
    async (how) => {
      const t = await open();
      if (how === "polling")
        t.intercept = ({ method }) => (method === "list" ? Promise.reject(denied()) : undefined);
      const applying = t.apply([after, o.gate("gate")]);
      await waitingOn(t, /gate: self.data.open == 'yes' is not true/);
      expect(await t.get(after)).toBeUndefined();
      await t.edit(o.gate("gate"), { data: { open: "yes" } });
      expect((await applying).objects.map(({ name }) => name)).toEqual(["gate", "after"]);
    },
  );

  test("a prerequisite Job must complete, and one that fails blocks what follows", async () => {
    const t = await open();
    const applying = t.apply([o.job("good"), after]);
    await waitingOn(t, /has not started/);
    await t.setStatus(o.job("good"), o.JOB_STATUS.started);
    await waitingOn(t, /has not completed/);
    await t.setStatus(o.job("good"), o.JOB_STATUS.complete);
    expect(outcomes(await applying)).toEqual({ good: "created", after: "created" });

    const failing = t.apply([o.job("bad"), after]);
    await waitingOn(t, /bad: /);
    await t.setStatus(o.job("bad"), o.JOB_STATUS.failed);
    expect((await failing).objects).toMatchObject([
      { outcome: "failed", message: expect.stringMatching(/out of tries/) },
      { outcome: "blocked" },
    ]);
  });

  test("Eno's expressions must all hold, and may give a list of conditions", async () => {
    const t = await open();
    const { crd, widget } = o.widgets();
    const blue = o.annotated(widget("blue"), {
      "eno.azure.io/readiness": "self.status.conditions.filter(c, c.type == 'Up')",
      "eno.azure.io/readiness-count": "self.status.count > 1",
    });
    const applying = t.apply([crd(), blue], { wait: "all" });
    await waitingOn(t, /blue: self.status.conditions/);
    await t.setStatus(blue, { count: 1, conditions: [{ type: "Up" }] });
    await waitingOn(t, /blue: self.status.count > 1 is not true$/);
    await t.setStatus(blue, { count: 2 });
    expect(outcomes(await applying).blue).toBe("created");
  });

  test("the final wait skips suspended Jobs and claims that wait for a consumer", async () => {
    const t = await open();
    const fields = { provisioner: "example.com/disk", volumeBindingMode: "WaitForFirstConsumer" };
    const lazy = await t.create(o.object("storage.k8s.io/v1", "StorageClass", unique(), fields));
    const input = [
      o.job("later", { suspend: true }),
      o.claim("disk", { storageClassName: lazy.metadata.name }),
    ];
    expect(outcomes(await t.apply(input, { wait: "all" }))).toEqual({
      later: "created",
      disk: "created",
    });
  });

  test("at the deadline, what is not ready has failed and says why", async () => {
    const t = await open();
    const clock = new ManualClock(Date.now());
    const applying = t.apply([o.deployment("web", { replicas: 1 }), after], {
      clock,
      timeoutMs: 1000,
    });
    await waitingOn(t, /^web: /);
    clock.advance(1000);
    const report = await applying;
    expect(outcomes(report)).toEqual({ web: "failed", after: "blocked" });
    expect([report.error, resultFor(report, "web").message]).toEqual([
      "Timed out after 1s.",
      expect.stringMatching(/timed out waiting/),
    ]);
  });

  test("an interrupted run reports what it did", async () => {
    const t = await open();
    const interrupt = new AbortController();
    const applying = t.apply([o.gate("gate"), after], { signal: interrupt.signal });
    await waitingOn(t, /^gate: /);
    interrupt.abort(new Error("Interrupted."));
    expect(await applying).toMatchObject({
      objects: [{ outcome: "created", ready: false }, { outcome: "blocked" }],
      error: "Interrupted.",
    });
    expect(await t.get(after)).toBeUndefined();
  });

  test("an object that is still being deleted is waited for, and then created", async () => {
    const t = await open();
    const dying = await t.create(
      o.withMetadata(o.configMap("again"), { finalizers: ["example.com/hold"] }),
    );
    await t.remove(dying);
    const applying = t.apply([o.configMap("again")]);
    await waitingOn(t, /example.com\/hold/);
    await t.edit(dying, { metadata: { finalizers: null } });
    expect(outcomes(await applying)).toEqual({ again: "created" });
    expect((await t.get(dying)).metadata.deletionTimestamp).toBeUndefined();
  });
});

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
