// Which Pods a Job that is still under way should gain or lose.
import type { Container } from "@slipway/client/kinds";
import { findCondition } from "../../../conventions/conditions.js";
import { earliest } from "../../shared/actions.js";
import { podFrom } from "../../shared/children.js";
import { isActive, isReady, isTerminating, type LivePod } from "../../shared/pods.js";
import { rulingOn } from "./failure-policy.js";
import {
  awaitsTermination,
  COMPLETION_INDEX,
  countIn,
  FAILURE_COUNT,
  hasFailed,
  hasSucceeded,
  IGNORED_FAILURE_COUNT,
  indexOf,
  isIndexed,
  type LiveJob,
  TRACKING_FINALIZER,
} from "./job.js";
import { attemptsUpTo, type Progress } from "./progress.js";

const MAX_NEW_PODS = 500;
const FIRST_BACKOFF_MS = 10_000;
const MAX_BACKOFF_MS = 600_000;
/** The server adds five characters, and a Pod's name should fit in a label. */
const MAX_PREFIX_LENGTH = 58;

type NewPod = ReturnType<typeof podFrom>;
type PodChanges = Readonly<{ surplus: LivePod[]; missing: NewPod[]; retryAt?: number }>;

export function podChanges(
  job: LiveJob,
  pods: readonly LivePod[],
  progress: Progress,
  now: number,
): PodChanges {
  const active = pods.filter(isActive).sort((a, b) => startupProgress(b) - startupProgress(a));
  const wanted = wantedPods(job, progress, active.length);
  const kept = new Set((isIndexed(job) ? onePerIndex(job, active) : active).slice(0, wanted));
  const surplus = active.filter((pod) => !kept.has(pod));
  const placed = awaitsTermination(job) ? [...active, ...pods.filter(isTerminating)] : active;
  const vacancies = Math.min(wanted - placed.length, MAX_NEW_PODS);
  if (surplus.length > 0 || vacancies <= 0) return { surplus, missing: [] };

  const retryAt = job.spec.backoffLimitPerIndex === undefined ? backoffEnd(job, pods) : 0;
  if (retryAt > now) return { surplus, missing: [], retryAt };
  if (!isIndexed(job)) return { surplus, missing: Array(vacancies).fill(trackedPod(job)) };

  const taken = progress.completedIndexes
    .union(progress.failedIndexes)
    .with(placed.flatMap((pod) => indexOf(job, pod) ?? []));
  const missing: NewPod[] = [];
  const waits: number[] = [];
  for (const index of taken.absent(job.spec.completions ?? 0)) {
    if (missing.length + waits.length === vacancies) break;
    const last = progress.awaitingRetry.get(index);
    const dueAt = last ? endTime(last) + backoffMs(attemptsUpTo(last)) : now;
    if (dueAt > now) waits.push(dueAt);
    else missing.push(indexedPod(job, index, last));
  }
  return { surplus, missing, retryAt: earliest(waits) };
}

function wantedPods({ spec }: LiveJob, { succeeded }: Progress, active: number): number {
  const { suspend, parallelism = 1, completions } = spec;
  if (suspend) return 0;
  if (completions === undefined) return succeeded > 0 ? active : parallelism;
  return Math.max(0, Math.min(parallelism, completions - succeeded));
}

/** The Pod that has come least far is the cheapest to lose. */
function startupProgress(pod: LivePod): number {
  return [pod.spec.nodeName, pod.status.phase === "Running", isReady(pod)].filter(Boolean).length;
}

function onePerIndex(job: LiveJob, pods: readonly LivePod[]): LivePod[] {
  const seen = new Set<number>();
  return pods.filter((pod) => {
    const index = indexOf(job, pod);
    return index !== undefined && !seen.has(index) && seen.add(index);
  });
}

function backoffMs(failures: number): number {
  return Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1));
}

/** The wait doubles with each failure since the last success. It is read from the Pods, to survive a restart. */
function backoffEnd(job: LiveJob, pods: readonly LivePod[]): number {
  const latest = (times: number[]) => times.reduce((a, b) => Math.max(a, b), 0);
  const lastSuccess = latest(pods.filter(hasSucceeded).map(endTime));
  const failures = pods.filter((pod) => hasFailed(job, pod)).map(endTime);
  const since = failures.filter((time) => time > lastSuccess);
  return since.length > 0 ? latest(since) + backoffMs(since.length) : 0;
}

function endTime({ metadata, status }: LivePod): number {
  const ends = (status.containerStatuses ?? []).map(({ state }) => state?.terminated?.finishedAt);
  if (ends.length > 0 && ends.every(Boolean)) return Date.parse(ends.sort().at(-1) as string);
  const ready = findCondition(status.conditions, "Ready");
  if (ready?.status === "False" && ready.lastTransitionTime) {
    return Date.parse(ready.lastTransitionTime);
  }
  const { creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds = 0 } = metadata;
  return Date.parse(deletionTimestamp ?? creationTimestamp) - deletionGracePeriodSeconds * 1000;
}

function trackedPod(job: LiveJob): NewPod {
  const { metadata, spec } = podFrom(job, job.spec.template);
  const finalizers = [...new Set([...(metadata.finalizers ?? []), TRACKING_FINALIZER])];
  return { metadata: { ...metadata, finalizers }, spec };
}

function indexedPod(job: LiveJob, index: number, lastFailure: LivePod | undefined): NewPod {
  const { metadata, spec } = trackedPod(job);
  const suffix = `-${index}-`;
  const own = { [COMPLETION_INDEX]: String(index) };
  return {
    metadata: {
      ...metadata,
      generateName: job.metadata.name.slice(0, MAX_PREFIX_LENGTH - suffix.length) + suffix,
      labels: { ...metadata.labels, ...own },
      annotations: { ...metadata.annotations, ...own, ...failureCounts(job, lastFailure) },
    },
    spec: spec && {
      ...spec,
      hostname: `${job.metadata.name}-${index}`,
      initContainers: spec.initContainers?.map(withIndexVariable),
      containers: spec.containers.map(withIndexVariable),
    },
  };
}

function failureCounts(job: LiveJob, last: LivePod | undefined): Record<string, string> {
  if (job.spec.backoffLimitPerIndex === undefined) return {};
  const isIgnored = last !== undefined && rulingOn(job, last).action === "Ignore";
  const ignored = countIn(last, IGNORED_FAILURE_COUNT) + Number(isIgnored);
  const counted = { [FAILURE_COUNT]: String(attemptsUpTo(last) - ignored) };
  return ignored > 0 ? { ...counted, [IGNORED_FAILURE_COUNT]: String(ignored) } : counted;
}

function withIndexVariable(container: Container): Container {
  const name = "JOB_COMPLETION_INDEX";
  const { env = [] } = container;
  if (env.some((variable) => variable.name === name)) return container;
  const valueFrom = { fieldRef: { fieldPath: `metadata.labels['${COMPLETION_INDEX}']` } };
  return { ...container, env: [...env, { name, valueFrom }] };
}
