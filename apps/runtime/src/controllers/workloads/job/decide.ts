import { fromLabelSelector } from "@slipway/bimultimap";
import { timestamp } from "@slipway/client";
import { Job, type JobStatus, Pod } from "@slipway/client/kinds";
import { isTrue, withCondition } from "../../../conventions/conditions.js";
import {
  confirm,
  type Decision,
  earliest,
  NOTHING_TO_DO,
  normal,
  remove,
  type Step,
  setStatus,
  warning,
} from "../../shared/actions.js";
import { claim, createPod, deletePod } from "../../shared/children.js";
import { isActive, isReady, isTerminal, isTerminating, type LivePod } from "../../shared/pods.js";
import { endOf, isManagedElsewhere, isTracked, type LiveJob, track, untrack } from "./job.js";
import { podChanges } from "./pod-changes.js";
import { account, type Progress, progressOf } from "./progress.js";
import { deadlineOf, type Verdict, verdictOn } from "./verdict.js";

/** `candidates` are the Job's Pods, and the orphans that its selector matches. */
export function decideJob(job: LiveJob, candidates: readonly LivePod[], now: number): Decision {
  if (endOf(job)) return expire(job, now);
  if (isManagedElsewhere(job)) return NOTHING_TO_DO;
  const claimed = claim([Job, job], [Pod, candidates], fromLabelSelector(job.spec.selector));
  if (claimed.actions.length > 0) return claimed;

  const pods = claimed.children;
  const started = followSuspension(job, now);
  const progress = progressOf(job, pods);
  const verdict = verdictOn({ job: { ...job, status: started.status }, pods, progress, now });
  if (verdict) return windDown(job, pods, progress, verdict, now);

  const { counters, accounted } = account(job, pods, progress, undefined);
  const status = { ...started.status, ...counters, ...podCounts(pods) };
  const bookkeeping = [...setStatus(Job, job, status), ...started.events, accounted.map(untrack)];
  if (job.metadata.deletionTimestamp) return { actions: bookkeeping };

  const { surplus, missing, retryAt } = podChanges(job, pods, progress, now);
  const leaving = new Set(surplus);
  const adopted = pods.filter((pod) => isActive(pod) && !isTracked(pod) && !leaving.has(pod));
  return {
    actions: [
      ...bookkeeping,
      adopted.map(track),
      // A Pod that the Job itself lets go is no failure, so it loses its finalizer first.
      surplus.filter(isTracked).map(untrack),
      surplus.map((pod) => deletePod(job, pod)),
      missing.map((pod) => createPod(job, pod)),
    ],
    wakeAt: earliest([retryAt, deadlineOf({ ...job, status })]),
  };
}

/** Sets the start time and the `Suspended` condition. Resuming starts the Job's time anew. */
function followSuspension(job: LiveJob, now: number): { status: JobStatus; events: Step[] } {
  const { suspend = false } = job.spec;
  const { status } = job;
  if (suspend === isTrue(status.conditions, "Suspended")) {
    const startTime = status.startTime ?? (suspend ? undefined : timestamp(now));
    return { status: { ...status, startTime }, events: [] };
  }
  const change = suspend ? "Suspended" : "Resumed";
  const message = `Job ${change.toLowerCase()}`;
  const condition = { type: "Suspended", reason: `Job${change}`, message };
  const startTime = suspend ? status.startTime : timestamp(now);
  return {
    status: withJobCondition({ ...status, startTime }, condition, suspend, now),
    events: [normal(job, change, message)],
  };
}

/** Stops the remaining Pods, and ends the Job once all have ended and are counted. */
function windDown(
  job: LiveJob,
  pods: readonly LivePod[],
  progress: Progress,
  verdict: Verdict,
  now: number,
): Decision {
  const isSuccess = verdict.type === "SuccessCriteriaMet";
  const outcome = isSuccess ? "succeeding" : "failing";
  const { counters, accounted } = account(job, pods, progress, outcome);
  const startTime = job.status.startTime ?? timestamp(now);
  const status = withJobCondition(
    { ...job.status, startTime, ...counters, ...podCounts(pods) },
    verdict,
    true,
    now,
  );
  if (accounted.length > 0 || !pods.every(isTerminal)) {
    const deletions = pods.filter(isActive).map((pod) => deletePod(job, pod));
    return { actions: [...setStatus(Job, job, status), accounted.map(untrack), deletions] };
  }

  const { reason = "", message = "" } = verdict;
  const end = { ...verdict, type: isSuccess ? "Complete" : "Failed" };
  const completionTime = isSuccess ? timestamp(now) : undefined;
  const event = isSuccess
    ? normal(job, "Completed", "Job completed")
    : warning(job, reason, message);
  const final = withJobCondition({ ...status, completionTime }, end, true, now);
  return { actions: [...setStatus(Job, job, final), event] };
}

/** A finished Job goes after its `ttlSecondsAfterFinished`. */
function expire(job: LiveJob, now: number): Decision {
  const seconds = job.spec.ttlSecondsAfterFinished;
  const endedAt = endOf(job)?.lastTransitionTime;
  if (seconds === undefined || !endedAt || job.metadata.deletionTimestamp) return NOTHING_TO_DO;
  const expiresAt = Date.parse(endedAt) + seconds * 1000;
  if (now < expiresAt) return { actions: [], wakeAt: expiresAt };
  return { actions: [confirm(Job, job), remove(Job, job, { propagation: "Foreground" })] };
}

function podCounts(pods: readonly LivePod[]): JobStatus {
  const active = pods.filter(isActive);
  const terminating = pods.filter(isTerminating).length;
  return { active: active.length, ready: active.filter(isReady).length, terminating };
}

function withJobCondition(
  status: JobStatus,
  condition: Omit<Verdict, "type"> & Readonly<{ type: string }>,
  holds: boolean,
  now: number,
): JobStatus {
  if (isTrue(status.conditions, condition.type) === holds) return status;
  const next = { ...condition, status: holds ? "True" : "False", lastProbeTime: timestamp(now) };
  return { ...status, conditions: withCondition(status.conditions, next, now) };
}
