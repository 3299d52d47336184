// What a Job and its Pods say of themselves.
import type { ObjectOf, Stored } from "@slipway/client";
import { type Job, type JobCondition, Pod } from "@slipway/client/kinds";
import type { Write } from "../../shared/actions.js";
import { isTerminating, type LivePod } from "../../shared/pods.js";

export type LiveJob = Stored<ObjectOf<typeof Job>>;

/** Keeps a Pod until its end is counted in its Job's status. */
export const TRACKING_FINALIZER = "batch.kubernetes.io/job-tracking";
/** Both a label and an annotation. */
export const COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index";
/** How often the Pod's index had failed before it. */
export const FAILURE_COUNT = "batch.kubernetes.io/job-index-failure-count";
export const IGNORED_FAILURE_COUNT = "batch.kubernetes.io/job-index-ignored-failure-count";

/** The condition `Complete` or `Failed`, once one holds. */
export function endOf({ status }: LiveJob): JobCondition | undefined {
  return status.conditions?.find(
    ({ type, status }) => (type === "Complete" || type === "Failed") && status === "True",
  );
}

export function isManagedElsewhere({ spec }: LiveJob): boolean {
  return spec.managedBy !== undefined && spec.managedBy !== "kubernetes.io/job-controller";
}

export function isIndexed({ spec }: LiveJob): boolean {
  return spec.completionMode === "Indexed";
}

/** Undefined unless the Pod has an index that the Job asks for. */
export function indexOf({ spec }: LiveJob, pod: LivePod): number | undefined {
  const text = pod.metadata.annotations?.[COMPLETION_INDEX] ?? "";
  return /^\d+$/.test(text) && Number(text) < (spec.completions ?? 0) ? Number(text) : undefined;
}

export function countIn(pod: LivePod | undefined, annotation: string): number {
  return Number(pod?.metadata.annotations?.[annotation]) || 0;
}

/** Whether a Pod that is being deleted holds its place until it has ended. */
export function awaitsTermination({ spec }: LiveJob): boolean {
  return spec.podReplacementPolicy === "Failed" || spec.podFailurePolicy !== undefined;
}

export function hasFailed(job: LiveJob, pod: LivePod): boolean {
  return pod.status.phase === "Failed" || (isTerminating(pod) && !awaitsTermination(job));
}

export function hasSucceeded({ status }: LivePod): boolean {
  return status.phase === "Succeeded";
}

export function isTracked({ metadata }: LivePod): boolean {
  return metadata.finalizers?.includes(TRACKING_FINALIZER) ?? false;
}

export function track(pod: LivePod): Write {
  return changeFinalizers(pod, "finalizers");
}

export function untrack(pod: LivePod): Write {
  return changeFinalizers(pod, "$deleteFromPrimitiveList/finalizers");
}

/** Unconditional, since the Pod's Node is writing its status at just this time. */
function changeFinalizers(pod: LivePod, directive: string): Write {
  const body = { metadata: { [directive]: [TRACKING_FINALIZER] } };
  return { verb: "patch", kind: Pod, object: pod, patch: { type: "strategic", body } };
}
