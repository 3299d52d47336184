import { timestamp } from "@slipway/client";
import { CronJob, type CronJobStatus, Job } from "@slipway/client/kinds";
import { offsetAt, offsetText } from "../../../conventions/cron.js";
import {
  type Action,
  create,
  type Decision,
  normal,
  remove,
  type Step,
  setStatus,
  type Write,
  warning,
} from "../../shared/actions.js";
import { controllerReference } from "../../shared/children.js";
import { endOf, type LiveJob } from "../job/job.js";
import { type LiveCronJob, timetableOf } from "./schedule.js";

const SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp";
const ALREADY_ACTIVE =
  "Not starting job because prior execution is running and concurrency policy is Forbid";
const TOO_MANY_MISSED =
  "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew";

type CronJobFacts = Readonly<{
  /** Those that the CronJob controls. */
  jobs: readonly LiveJob[];
  /** Whether its namespace has a Job of this name, whoever owns it. */
  exists(name: string): boolean;
}>;

export function decideCronJob(cronJob: LiveCronJob, facts: CronJobFacts, now: number): Decision {
  const { jobs } = facts;
  // One that was started by hand has no scheduled time, and never holds a schedule up.
  const running = jobs.filter((job) => !endOf(job) && job.metadata.annotations?.[SCHEDULED_AT]);
  const { steps, scheduledAt, wakeAt } = start(cronJob, running, facts, now);
  const completions = jobs.map(({ status }) => status.completionTime);
  const status: CronJobStatus = {
    active: running.map((job) => referenceTo(job, cronJob)),
    lastScheduleTime: scheduledAt ?? cronJob.status.lastScheduleTime,
    lastSuccessfulTime: [cronJob.status.lastSuccessfulTime, ...completions]
      .filter(Boolean)
      .sort()
      .at(-1),
  };
  const bookkeeping = [...setStatus(CronJob, cronJob, status), ...reportEnds(cronJob, jobs)];
  const trimming = pastHistoryLimits(cronJob, jobs).map((job) => deleteJob(cronJob, job));
  return { actions: [...steps, ...bookkeeping, trimming], wakeAt };
}

/** A Job is named after its scheduled minute, so that no restart can start it twice. */
function start(
  cronJob: LiveCronJob,
  running: readonly LiveJob[],
  { exists }: CronJobFacts,
  now: number,
): Readonly<{ steps: Step[]; scheduledAt?: string; wakeAt?: number }> {
  const { metadata, spec } = cronJob;
  if (spec.suspend || metadata.deletionTimestamp) return { steps: [] };
  const { due, hasMissedMany, next: wakeAt } = timetableOf(cronJob, now);
  if (due === undefined) return { steps: [], wakeAt };

  const name = `${metadata.name}-${Math.floor(due / 60_000)}`;
  if (exists(name)) return { steps: [], scheduledAt: timestamp(due), wakeAt };
  if (spec.concurrencyPolicy === "Forbid" && running.length > 0) {
    return { steps: [normal(cronJob, "JobAlreadyActive", ALREADY_ACTIVE)], wakeAt };
  }
  const replaced = spec.concurrencyPolicy === "Replace" ? running : [];
  const steps = [
    hasMissedMany ? warning(cronJob, "TooManyMissedTimes", TOO_MANY_MISSED) : [],
    replaced.map((job) => deleteJob(cronJob, job)),
    createJob(cronJob, name, due),
  ];
  return { steps, scheduledAt: timestamp(due), wakeAt };
}

function createJob(cronJob: LiveCronJob, name: string, due: number): Write {
  const { jobTemplate: template, timeZone = "UTC" } = cronJob.spec;
  const localTime = timestamp(due + offsetAt(due, timeZone)).replace(
    "Z",
    offsetText(due, timeZone),
  );
  const metadata = {
    namespace: cronJob.metadata.namespace,
    name,
    labels: template.metadata?.labels,
    annotations: { ...template.metadata?.annotations, [SCHEDULED_AT]: localTime },
    ownerReferences: [controllerReference(cronJob)],
  };
  const events = {
    onSuccess: normal(cronJob, "SuccessfulCreate", "Created job {name}"),
    onFailure: warning(cronJob, "FailedCreate", "Error creating job: {error}"),
  };
  return create(Job, { metadata, spec: template.spec }, events);
}

function deleteJob(cronJob: LiveCronJob, job: LiveJob): Write {
  return remove(Job, job, { onSuccess: normal(cronJob, "SuccessfulDelete", "Deleted job {name}") });
}

/** A reference keeps the version that it was made with, or each change to a Job would be a write here. */
function referenceTo({ apiVersion, kind, metadata }: LiveJob, { status }: LiveCronJob) {
  const { namespace, name, uid, resourceVersion } = metadata;
  const known = status.active?.find((reference) => reference.uid === uid);
  return known ?? { apiVersion, kind, namespace, name, uid, resourceVersion };
}

function reportEnds(cronJob: LiveCronJob, jobs: readonly LiveJob[]): Action[] {
  return (cronJob.status.active ?? []).flatMap(({ uid, name }) => {
    const job = jobs.find(({ metadata }) => metadata.uid === uid);
    if (!job) return normal(cronJob, "MissingJob", `Active job went missing: ${name}`);
    const end = endOf(job)?.type;
    const message = `Saw completed job: ${name}, condition: ${end}`;
    return end ? normal(cronJob, "SawCompletedJob", message) : [];
  });
}

function pastHistoryLimits({ spec }: LiveCronJob, jobs: readonly LiveJob[]): LiveJob[] {
  const order = ({ status, metadata }: LiveJob) => `${status.startTime} ${metadata.name}`;
  const newestFirst = jobs
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .sort((a, b) => (order(a) < order(b) ? 1 : -1));
  const beyond = (end: string, limit = Infinity) =>
    newestFirst.filter((job) => endOf(job)?.type === end).slice(limit);
  return [
    ...beyond("Complete", spec.successfulJobsHistoryLimit),
    ...beyond("Failed", spec.failedJobsHistoryLimit),
  ];
}
