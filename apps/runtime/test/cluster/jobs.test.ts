import { conditionOf } from "@slipway/client";
import { CronJob, Event, Job, Pod, ResourceQuota } from "@slipway/client/kinds";
import { expect, test } from "vitest";
import { merge } from "./by-hand.ts";
import { startCluster } from "./support.ts";

const MINUTE = 60_000;

function jobSpec(course, spec, restartPolicy = "Never") {
  const metadata = { annotations: course && { "slipway.dev/simulate": course } };
  const containers = [{ name: "c", image: "worker" }];
  return { template: { metadata, spec: { restartPolicy, containers } }, ...spec };
}

async function withJob(spec) {
  const plane = await startCluster();
  const { cluster, settled } = plane;
  await cluster.create(Job, { metadata: { name: "j" }, spec });
  await settled();
  const change = async (spec) => {
    await cluster.patch(Job, "j", { type: "merge", body: { spec } });
    await settled();
  };
  const pods = async () => (await cluster.list(Pod)).items;
  return { ...plane, change, pods, job: () => cluster.get(Job, "j") };
}

async function withCronJob(course, spec) {
  const plane = await startCluster();
  const jobTemplate = { spec: jobSpec(course) };
  const cronJob = {
    metadata: { name: "c" },
    spec: { schedule: "* * * * *", jobTemplate, ...spec },
  };
  await plane.cluster.create(CronJob, cronJob);
  /** The minutes since the start for which a Job exists. */
  const minutes = async () =>
    (await plane.cluster.list(Job)).items.map(({ metadata }) => metadata.name.slice(2) - 31557600);
  return { ...plane, minutes };
}

test("an indexed Job runs each index once, and leaves no finalizer", async () => {
  const spec = { completionMode: "Indexed", completions: 5, parallelism: 2 };
  const { job, pods, errors } = await withJob(jobSpec(undefined, spec));
  expect((await job()).status).toMatchObject({ succeeded: 5, completedIndexes: "0-4" });
  expect(conditionOf(await job(), "Complete").status).toBe("True");
  const found = (await pods()).map(({ spec, metadata }) => [spec.hostname, metadata.finalizers]);
  expect(found).toEqual([0, 1, 2, 3, 4].map((index) => [`j-${index}`, undefined]));
  expect(errors).toEqual([]);
});

test("a failing Job waits 10 and 20 seconds, and then gives up", async () => {
  const { cluster, job, pods, advance, errors } = await withJob(
    jobSpec("fail", { backoffLimit: 2 }),
  );
  await advance(29_000);
  expect(await pods()).toHaveLength(2);
  await advance(1000);
  expect((await job()).status.failed).toBe(3);
  expect(conditionOf(await job(), "Failed").reason).toBe("BackoffLimitExceeded");
  const { items } = await cluster.list(Event, {
    fieldSelector: "involvedObject.kind=Job,type=Warning",
  });
  expect(items.map(({ reason }) => reason)).toEqual(["BackoffLimitExceeded"]);
  expect(errors).toEqual([]);
});

test("a Job whose container restarts in place also reaches its backoff limit", async () => {
  const { job, advance } = await withJob(jobSpec("fail", {}, "OnFailure"));
  await advance(20 * MINUTE, 10_000);
  expect(conditionOf(await job(), "Failed").reason).toBe("BackoffLimitExceeded");
});

test("restarts reach any backoff limit, also across a jump in time", async () => {
  const { job, advance, errors } = await withJob(
    jobSpec("fail", { backoffLimit: 250 }, "OnFailure"),
  );
  await advance(20 * 60 * MINUTE, Infinity);
  expect((await job()).status.active).toBe(1);
  await advance(60 * MINUTE, Infinity);
  expect(conditionOf(await job(), "Failed").reason).toBe("BackoffLimitExceeded");
  expect(errors).toEqual([]);
});

test("a Job goes on within a minute of its quota being raised", async () => {
  const { cluster, advance } = await startCluster();
  await cluster.create(ResourceQuota, { metadata: { name: "q" }, spec: { hard: { pods: "0" } } });
  await cluster.create(Job, { metadata: { name: "j" }, spec: jobSpec() });
  await advance(20 * MINUTE, MINUTE);
  expect((await cluster.list(Pod)).items).toEqual([]);
  await cluster.patch(ResourceQuota, "q", merge({ spec: { hard: { pods: "1" } } }));
  await advance(MINUTE, MINUTE);
  expect((await cluster.get(Job, "j")).status.succeeded).toBe(1);
});

test("each index has its own tries", async () => {
  const spec = {
    completionMode: "Indexed",
    completions: 2,
    parallelism: 2,
    backoffLimitPerIndex: 1,
  };
  const { job, advance, errors } = await withJob(jobSpec("fail", spec));
  await advance(10_000);
  expect((await job()).status).toMatchObject({ failed: 4, failedIndexes: "0,1" });
  expect(conditionOf(await job(), "Failed").reason).toBe("FailedIndexes");
  expect(errors).toEqual([]);
});

test("a Job is suspended, resumed, ended by its deadline and deleted after its TTL", async () => {
  const spec = { activeDeadlineSeconds: 60, ttlSecondsAfterFinished: 30 };
  const { job, pods, change, advance, errors } = await withJob(jobSpec("ready", spec));
  await change({ suspend: true });
  await advance(2 * MINUTE, 10_000);
  expect(await pods()).toEqual([]);
  await change({ suspend: false });
  await advance(50_000, 10_000);
  expect((await job()).status).toMatchObject({ active: 1, ready: 1 });
  await advance(30_000, 10_000);
  expect((await job()).status.failed).toBe(1);
  expect(conditionOf(await job(), "Failed").reason).toBe("DeadlineExceeded");
  await advance(10_000);
  expect(await job()).toBeUndefined();
  expect(errors).toEqual([]);
});

test("the Pods of a deleted Job go, though they have its finalizer", async () => {
  const { cluster, pods, settled } = await withJob(jobSpec("ready", { parallelism: 2 }));
  expect(await pods()).toHaveLength(2);
  await cluster.delete(Job, "j");
  await settled();
  expect(await pods()).toEqual([]);
});

test.for([
  ["keeps three that succeeded", undefined, {}, [3, 4, 5]],
  ["lets Jobs overlap", "ready", {}, [1, 2, 3, 4, 5]],
  ["waits if they may not overlap", "ready", { concurrencyPolicy: "Forbid" }, [1]],
  ["replaces one that still runs", "ready", { concurrencyPolicy: "Replace" }, [5]],
  ["starts none while suspended", undefined, { suspend: true }, []],
  ["follows its time zone", undefined, { schedule: "32 5 * * *", timeZone: "Asia/Kolkata" }, [2]],
])("a CronJob %s", async ([, course, spec, expected]) => {
  const { advance, minutes, errors } = await withCronJob(course, spec);
  await advance(5 * MINUTE, MINUTE);
  expect(await minutes()).toEqual(expected);
  expect(errors).toEqual([]);
});

test("after a year's pause a CronJob runs once, unless its starting deadline has passed", async () => {
  const YEAR = 365 * 24 * 60 * MINUTE;
  const [patient, strict] = await Promise.all([
    withCronJob(undefined, {}),
    withCronJob(undefined, { startingDeadlineSeconds: 10 }),
  ]);
  for (const { advance } of [patient, strict]) await advance(YEAR + 30_000, Infinity);
  expect([await patient.minutes(), await strict.minutes()]).toEqual([[YEAR / MINUTE], []]);
  const { status } = await patient.cluster.get(CronJob, "c");
  expect(status).toEqual({
    lastScheduleTime: "2031-01-01T00:00:00Z",
    lastSuccessfulTime: "2031-01-01T00:00:30Z",
  });
});
