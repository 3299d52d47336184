// Plays the example for a week of virtual time, on eight Nodes of eight GPUs. Besides its own Jobs,
// the three teams keep sending small ones that have no booking.
import { Job, Node, Pod } from "@slipway/client/kinds";
import { Informer } from "@slipway/controller";
import { startControlPlane } from "@slipway/runtime";
import { expect, onTestFinished, test } from "vitest";

const GPU = "nvidia.com/gpu";
const TEAMS = ["ml", "speech", "vision"];
const MONDAY = new Date("2030-01-07T00:00:00Z");
const HOUR = 3_600_000;
const API = { group: "slipway.dev", version: "v1alpha1", namespaced: true };
const Reservation = { ...API, kind: "Reservation", plural: "reservations" };

const isExperiment = ({ metadata }) => metadata.name.startsWith("experiment");
const hoursIn = (time) => (new Date(time).getTime() - MONDAY.getTime()) / HOUR;

/** It needs a few hours in one piece, on two to six Pods of one to three GPUs. */
function experiment(number) {
  const limits = { [GPU]: 1 + (number % 3) };
  const annotations = { "slipway.dev/simulate-after": `${3 + (number % 7)}h` };
  const containers = [{ name: "main", image: "experiment:1", resources: { limits } }];
  const template = { metadata: { annotations }, spec: { restartPolicy: "Never", containers } };
  const metadata = { namespace: TEAMS[Math.floor(number / 2) % 3], name: `experiment-${number}` };
  return { metadata, spec: { parallelism: 2 + (number % 5), template } };
}

/** By the name of each Job but the experiments: the hours in which all of its Pods ran. */
async function recordRuns({ cluster, clock }) {
  const runs = {};
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  function onChange({ current: job }) {
    if (!job || isExperiment(job)) return;
    runs[job.metadata.name] ??= [];
    const spans = runs[job.metadata.name];
    const isWhole = job.status?.ready === job.spec.parallelism;
    const isOpen = spans.at(-1)?.length === 1;
    if (isWhole && !isOpen) spans.push([hoursIn(clock.now())]);
    if (!isWhole && isOpen) spans.at(-1).push(hoursIn(clock.now()));
  }
  await new Informer(cluster, Job, { signal: stopping.signal, clock, onChange }).synced;
  return runs;
}

test("for a week, no booked Job waits for room that an unbooked Job holds", async () => {
  await using plane = await startControlPlane({
    nodes: 0,
    virtualTime: MONDAY,
    seed: 1,
    manifests: import.meta.dirname,
    // The sweep and the Jobs of the other two Reservations never end by themselves.
    pods: (pod) => (/^(fine-tuning|experiment)/.test(pod.metadata.name) ? "succeed" : "ready"),
  });
  const { cluster } = plane;
  const runs = await recordRuns(plane);
  const allocatable = { [GPU]: 8, cpu: 64, memory: "256Gi", pods: 110 };
  for (let number = 1; number <= 8; number++) {
    const status = { capacity: allocatable, allocatable };
    await cluster.create(Node, { metadata: { name: `gpu-${number}` }, status });
  }
  for (let number = 0; number < 42; number++) {
    await cluster.create(Job, experiment(number));
    await plane.advance("4h");
  }

  // Simulated Pods stop at once, so each booked Job had all of its Pods from the start of each window to the end.
  const all = async (kind) => (await cluster.list(kind, { namespace: "" })).items;
  const reservations = await all(Reservation);
  expect(reservations.map(({ status }) => status.phase)).toEqual(Array(3).fill("Finished"));
  for (const { metadata, status } of reservations) {
    const windows = status.windows.map(({ start, end }) => [hoursIn(start), hoursIn(end)]);
    expect(runs[metadata.name]).toEqual(windows);
  }
  // The fine-tuning gave back the last six of its 36 hours.
  expect(runs["fine-tuning"]).toEqual([[60, 90]]);

  // The others had the rest, and gave way when they had to.
  const finished = (await all(Job)).filter((job) => isExperiment(job) && job.status.completionTime);
  expect(finished.length).toBeGreaterThan(30);
  expect(runs.sweep.length).toBeGreaterThan(2);
  expect((await all(Pod)).filter(({ status }) => status.phase === "Pending")).toEqual([]);
});
