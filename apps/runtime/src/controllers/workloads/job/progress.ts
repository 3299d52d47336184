// Each Pod's end is counted exactly once, whenever the controller dies and whoever deletes the Pod:
//   1. its uid goes into `uncountedTerminatedPods`, or its index into `completedIndexes`;
//   2. its finalizer is removed;
//   3. a listed uid whose Pod has no finalizer becomes a count.
import type { JobStatus } from "@slipway/client/kinds";
import { isActive, type LivePod } from "../../shared/pods.js";
import { rulingOn } from "./failure-policy.js";
import { IndexSet } from "./index-set.js";
import {
  countIn,
  FAILURE_COUNT,
  hasFailed,
  hasSucceeded,
  IGNORED_FAILURE_COUNT,
  indexOf,
  isIndexed,
  isTracked,
  type LiveJob,
} from "./job.js";

/** Keeps the status small. The rest are counted in later passes. */
const MAX_UNCOUNTED = 500;

/** How far a Job has come, with the Pods that its status does not show yet. */
export type Progress = Readonly<{
  succeeded: number;
  failed: number;
  completedIndexes: IndexSet;
  failedIndexes: IndexSet;
  /** With `backoffLimitPerIndex`, the last failed Pod of each index that awaits a new one. */
  awaitingRetry: ReadonlyMap<number, LivePod>;
}>;

export function progressOf(job: LiveJob, pods: readonly LivePod[]): Progress {
  const { spec, status } = job;
  const listed = listedUids(job);
  const fresh = pods.filter((pod) => isTracked(pod) && !listed.has(pod.metadata.uid));
  const successes = fresh.filter(hasSucceeded);
  const failures = fresh.filter((pod) => hasFailed(job, pod));
  const indexesOf = (some: LivePod[]) => some.flatMap((pod) => indexOf(job, pod) ?? []);
  const stored = (text: string | undefined) => IndexSet.parse(text, spec.completions ?? 0);

  const completedIndexes = stored(status.completedIndexes).with(indexesOf(successes));
  const exhausted = indexesOf(failures.filter((pod) => exhaustsIndex(job, pod)));
  const failedIndexes = stored(status.failedIndexes).with(
    exhausted.filter((index) => !completedIndexes.has(index)),
  );
  const total = (end: "succeeded" | "failed", more: LivePod[]) =>
    (status[end] ?? 0) + (status.uncountedTerminatedPods?.[end]?.length ?? 0) + more.length;
  const counted = failures.filter((pod) => countsAsFailure(job, pod));
  return {
    succeeded: isIndexed(job) ? completedIndexes.size : total("succeeded", successes),
    failed: total("failed", counted),
    completedIndexes,
    failedIndexes,
    awaitingRetry: awaitingRetry(job, pods, failures, completedIndexes.union(failedIndexes)),
  };
}

/** The counters of the next status, and the Pods whose finalizers may go once that is stored. */
export function account(
  job: LiveJob,
  pods: readonly LivePod[],
  progress: Progress,
  outcome: "succeeding" | "failing" | undefined,
): Readonly<{ counters: JobStatus; accounted: LivePod[] }> {
  const tracked = pods.filter(isTracked);
  const isOver = outcome !== undefined || job.metadata.deletionTimestamp !== undefined;
  // A replacement reads its failure count from the Pod before it, which must stay until then.
  const needed = new Set(progress.awaitingRetry.values());
  const hasEnded = (pod: LivePod) => hasSucceeded(pod) || (hasFailed(job, pod) && !needed.has(pod));
  const accounted = tracked.filter((pod) => isOver || hasEnded(pod)).slice(0, MAX_UNCOUNTED);

  const listed = listedUids(job);
  const fresh = accounted.filter(({ metadata }) => !listed.has(metadata.uid));
  const isFailure = (pod: LivePod) =>
    !hasSucceeded(pod) && (outcome === "failing" || hasFailed(job, pod));
  const trackedUids = new Set(tracked.map(({ metadata }) => metadata.uid));
  function advance(end: "succeeded" | "failed", ended: LivePod[]) {
    const before = job.status.uncountedTerminatedPods?.[end] ?? [];
    const waiting = before.filter((uid) => trackedUids.has(uid));
    const count = (job.status[end] ?? 0) + before.length - waiting.length;
    return { count, uids: [...waiting, ...ended.map(({ metadata }) => metadata.uid)] };
  }
  const succeeded = advance("succeeded", isIndexed(job) ? [] : fresh.filter(hasSucceeded));
  const failures = fresh.filter((pod) => isFailure(pod) && countsAsFailure(job, pod));
  const failed = advance("failed", failures);

  const hasIndexLimit = job.spec.backoffLimitPerIndex !== undefined;
  const counters: JobStatus = {
    succeeded: isIndexed(job) ? progress.succeeded : succeeded.count,
    failed: failed.count,
    uncountedTerminatedPods: { succeeded: succeeded.uids, failed: failed.uids },
    completedIndexes: isIndexed(job) ? String(progress.completedIndexes) : undefined,
    failedIndexes: hasIndexLimit ? String(progress.failedIndexes) : undefined,
  };
  return { counters, accounted };
}

/** How often a Pod's index has failed, the Pod included, whether or not the policy ignored it. */
export function attemptsUpTo(pod: LivePod | undefined): number {
  return pod ? countIn(pod, FAILURE_COUNT) + countIn(pod, IGNORED_FAILURE_COUNT) + 1 : 0;
}

function listedUids({ status }: LiveJob): Set<string> {
  const { succeeded = [], failed = [] } = status.uncountedTerminatedPods ?? {};
  return new Set([...succeeded, ...failed]);
}

function countsAsFailure(job: LiveJob, pod: LivePod): boolean {
  if (isIndexed(job) && indexOf(job, pod) === undefined) return false;
  return rulingOn(job, pod).action !== "Ignore";
}

function exhaustsIndex(job: LiveJob, pod: LivePod): boolean {
  const limit = job.spec.backoffLimitPerIndex;
  if (limit === undefined) return false;
  const { action } = rulingOn(job, pod);
  return action === "FailIndex" || (action !== "Ignore" && countIn(pod, FAILURE_COUNT) >= limit);
}

function awaitingRetry(
  job: LiveJob,
  pods: readonly LivePod[],
  failures: LivePod[],
  done: IndexSet,
) {
  const last = new Map<number, LivePod>();
  if (job.spec.backoffLimitPerIndex === undefined) return last;
  const running = new Set(pods.filter(isActive).map((pod) => indexOf(job, pod)));
  for (const pod of failures) {
    const index = indexOf(job, pod);
    if (index === undefined || running.has(index) || done.has(index)) continue;
    if (attemptsUpTo(pod) > attemptsUpTo(last.get(index))) last.set(index, pod);
  }
  return last;
}
