import { Event, Pod, ReplicaSet } from "@slipway/client/kinds";
import { ManualClock } from "@slipway/core";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../support/cli.ts";
import { denied, onEveryTarget, resultFor } from "./harness.ts";
import * as o from "./objects.ts";

const HOUR_MS = 3_600_000;
const containers = [{ name: "main", image: "web:1" }];
const REVISION = "deployment.kubernetes.io/revision";

function containerStatus(fields) {
  return [{ name: "main", image: "web:1", imageID: "", ready: false, restartCount: 0, ...fields }];
}

const stuckIn = (reason) => ({
  containerStatuses: containerStatus({ state: { waiting: { reason } } }),
});

const CRASHING = {
  containerStatuses: containerStatus({
    restartCount: 2,
    state: { waiting: { reason: "CrashLoopBackOff" } },
    lastState: { terminated: { exitCode: 3, reason: "Error" } },
  }),
};

/** Starts a rollout on a clock of its own, and lets the test play the controllers and kubelets. */
async function stage(t, input, { logs = async () => "" } = {}) {
  const clock = new ManualClock(Date.now());
  const stopping = new AbortController();
  const cluster = { ...t.options().cluster, logs };
  const options = { cluster, clock, wait: "all", timeoutMs: HOUR_MS, signal: stopping.signal };
  const report = t.apply(input, options);
  onTestFinished(() => stopping.abort() ?? report);
  const waiting = () => new Set(t.progress.flatMap((it) => (it.type === "waiting" ? it.id : [])));
  await eventually(() => expect(waiting().size).toBe(input.length));

  function childOf({ apiVersion, kind, metadata: { name, uid } }, childName, labels) {
    const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    return { namespace: t.namespace, name: childName, labels, ownerReferences };
  }
  return {
    report,
    clock,
    /** Lets time pass until the check holds. */
    until: (check) =>
      eventually(() => {
        clock.advance(200);
        return check();
      }),
    replicaSet(deployment, name, revision) {
      const metadata = childOf(deployment, name, deployment.spec.selector.matchLabels);
      const { selector, template } = deployment.spec;
      return t.cluster.create(ReplicaSet, {
        metadata: { ...metadata, annotations: { [REVISION]: revision } },
        spec: { selector, template },
      });
    },
    async pod(owner, name, status, labels) {
      const metadata = childOf(owner, name, { ...owner.spec.selector.matchLabels, ...labels });
      const pod = await t.cluster.create(Pod, { metadata, spec: { containers } });
      await t.setStatus(pod, status);
      return pod;
    },
    event({ kind, metadata: { name, uid } }, reason, seconds, type = "Warning") {
      return t.cluster.create(Event, {
        metadata: { namespace: t.namespace, generateName: "event-" },
        involvedObject: { kind, namespace: t.namespace, name, uid },
        lastTimestamp: `2100-01-01T00:00:${seconds}Z`,
        type,
        reason,
        message: "so it goes",
      });
    },
  };
}

const web = o.deployment("web", { replicas: 1 });
const lastWait = (t) => t.progress.findLast(({ type }) => type === "waiting");

function noteLists(t, refuses = () => false) {
  const kinds = [];
  t.intercept = ({ method, kind }) => {
    if (method !== "list" || !["Pod", "ReplicaSet", "Event"].includes(kind)) return;
    kinds.push(kind);
    if (refuses(kind)) throw denied();
  };
  return kinds;
}

onEveryTarget((open) => {
  test("a failed Job gives the exit code and last lines of its Pod", async () => {
    const t = await open();
    const asked = [];
    const logs = async ({ name }, { previous }) => asked.push([name, previous]) && "one\r\ntwo\n";
    const { report, pod } = await stage(t, [o.job("migrate")], { logs });
    const state = { terminated: { exitCode: 7, reason: "Error" } };
    const status = { phase: "Failed", containerStatuses: containerStatus({ state }) };
    await pod(await t.get(o.job("migrate")), "migrate-a", status);
    await t.setStatus(o.job("migrate"), o.JOB_STATUS.failed);
    expect(resultFor(await report, "migrate")).toMatchObject({
      outcome: "failed",
      message: expect.stringMatching(
        /out of tries. Pod migrate-a: container main: it exited with 7/,
      ),
      logs: ["one", "two"],
    });
    expect(asked).toEqual([["migrate-a", false]]);
  });

  test("a rollout that is quick sends no request for the sake of a diagnosis", async () => {
    const t = await open();
    const lists = noteLists(t);
    const { report, clock } = await stage(t, [o.job("quick")]);
    clock.advance(900);
    await t.setStatus(o.job("quick"), o.JOB_STATUS.complete);
    expect([resultFor(await report, "quick").outcome, lists]).toEqual(["created", []]);
  });
});

// A real cluster's own controllers would join in. It has the tests of nodes.test.ts.
onEveryTarget(
  (open) => {
    test("a stuck Deployment names its Pod, the newest warning and the log of the crash", async () => {
      const t = await open();
      const logs = async (_, { container, previous }) => `${container} ${previous}\n`;
      const { report, clock, until, replicaSet, pod, event } = await stage(t, [web], { logs });
      const live = await t.get(web);
      await pod(await replicaSet(live, "web-old", "9"), "web-old-a", CRASHING);
      const current = await replicaSet(live, "web-new", "10");
      const stranger = await t.create({ ...web, kind: "ReplicaSet" });
      await pod(stranger, "stranger", CRASHING);
      const stuck = await pod(current, "web-new-a", stuckIn("ImagePullBackOff"));
      await event(stuck, "Newest", 20);
      await event(stuck, "Older", 10);
      await event(stuck, "Harmless", 30, "Normal");
      await until(() =>
        expect(lastWait(t).why).toMatch(
          /Pod web-new-a: container main: ImagePullBackOff. Last warning, of Pod web-new-a: Newest: so it goes$/,
        ),
      );

      await t.setStatus(stuck, CRASHING);
      await until(() => expect(lastWait(t).logs).toEqual(["main true"]));
      clock.advance(HOUR_MS);
      expect(resultFor(await report, "web")).toMatchObject({
        outcome: "failed",
        message: expect.stringMatching(/^timed out .* Pod web-new-a: .* CrashLoopBackOff.* 3/),
        logs: ["main true"],
      });
    });

    test("a StatefulSet is judged by the Pods of its update revision", async () => {
      const t = await open();
      const db = { ...o.deployment("db", { replicas: 2 }), kind: "StatefulSet" };
      const { until, pod } = await stage(t, [db]);
      const live = await t.setStatus(db, { observedGeneration: 1, updateRevision: "new" });
      await pod(live, "db-0", CRASHING, { "controller-revision-hash": "old" });
      await pod(live, "db-1", stuckIn("ErrImagePull"), { "controller-revision-hash": "new" });
      await until(() => expect(lastWait(t).why).toMatch(/Pod db-1: container main: ErrImagePull$/));
    });

    test("what may not be read is asked for once, and the rest is still shown", async () => {
      const t = await open();
      const lists = noteLists(t, (kind) => kind !== "Pod");
      const logs = async () => lists.push("log") && Promise.reject(denied());
      const { report, clock, until, replicaSet, pod } = await stage(t, [web], { logs });
      const message = 'ReplicaSet "web-new" is progressing.';
      const conditions = [{ type: "Progressing", status: "True", message }];
      const live = await t.setStatus(web, { observedGeneration: 1, conditions });
      await pod(await replicaSet(live, "web-new", "1"), "web-new-a", CRASHING);
      await until(() => expect(lists.filter((kind) => kind === "Pod").length).toBeGreaterThan(2));
      clock.advance(HOUR_MS);
      const result = resultFor(await report, "web");
      expect(result.message).toMatch(/Pod web-new-a: container main: CrashLoopBackOff/);
      expect([result.logs, t.warnings()]).toEqual([undefined, []]);
      expect(lists.filter((kind) => kind !== "Pod").sort()).toEqual(["Event", "ReplicaSet", "log"]);
    });

    test("a read that hangs does not hold up a workload that gets ready", async () => {
      const t = await open();
      let isHanging = false;
      t.intercept = ({ method, kind }) => {
        if (method !== "list" || kind !== "Pod") return;
        isHanging = true;
        return new Promise(() => {});
      };
      const { report, until } = await stage(t, [o.job("slow")]);
      await until(() => expect(isHanging).toBe(true));
      await t.setStatus(o.job("slow"), o.JOB_STATUS.complete);
      expect(resultFor(await report, "slow").outcome).toBe("created");
    });

    test("a hundred waiting workloads share three lists", async () => {
      const t = await open();
      const lists = noteLists(t);
      const input = Array.from({ length: 100 }, (_, n) => o.deployment(`w${n}`, { replicas: 1 }));
      const { clock, event } = await stage(t, input);
      await event(await t.get(input[99]), "Refused", 10);
      clock.advance(1000);
      await eventually(() => expect(t.waits().join()).toMatch(/w99: .* Refused/));
      expect(lists.sort()).toEqual(["Event", "Pod", "ReplicaSet"]);
    });
  },
  { but: "real" },
);
