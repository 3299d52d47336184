import { conditionOf, type KubeObject } from "@slipway/client";
import { valueAt } from "../../conventions/value-at.js";
import { FIELD_MANAGER } from "../api/kinds.js";

/** Marks a Job with no booking that a guard has suspended, and so will resume. */
export const WAITS_FOR_ROOM = "slipway.dev/waits-for-room";

export function isRunning(job: KubeObject): boolean {
  return valueAt(job, "spec", "suspend") !== true;
}

export function ownsSuspend({ metadata: { managedFields = [] } }: KubeObject): boolean {
  return managedFields.some(({ manager, fieldsV1 }) => {
    return manager === FIELD_MANAGER && valueAt(fieldsV1, "f:spec", "f:suspend") !== undefined;
  });
}

/**
 * Of a Job that no Reservation selects: whether its owner means it to run. One that was paused by
 * hand, or has lost its Reservation, is not ours to resume.
 */
export function wantsRoom(job: KubeObject): boolean {
  if (!ownsSuspend(job)) return isRunning(job);
  return job.metadata.annotations?.[WAITS_FOR_ROOM] !== undefined;
}

export function hasEnded(job: KubeObject): boolean {
  return endOf(job) !== undefined;
}

/** The condition that says that it completed or failed. */
export function endOf(job: KubeObject) {
  const conditions = ["Complete", "Failed"].map((type) => conditionOf(job, type));
  return conditions.find((condition) => condition?.status === "True");
}
