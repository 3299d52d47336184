import { conditionOf, type KubeObject } from "@slipway/client";
import { valueAt } from "../conventions/value-at.js";
import {
  count,
  describeCondition,
  failed,
  heldBack,
  READY,
  type Readiness,
  type ReadinessContext,
  readyBut,
  waiting,
} from "./verdict.js";

/** Undefined unless the object is a Job whose outcome is settled. */
export function endOfJob(object: KubeObject): Readiness | undefined {
  if (object.kind !== "Job" || object.apiVersion !== "batch/v1") return undefined;
  // `Failed` follows `FailureTarget` for certain, but only once every Pod has stopped.
  for (const type of ["Failed", "FailureTarget"]) {
    const failure = conditionOf(object, type);
    if (failure?.status === "True") return failed(describeCondition(failure));
  }
  return conditionOf(object, "Complete")?.status === "True" ? READY : undefined;
}

export function job(object: KubeObject, context: ReadinessContext): Readiness {
  const end = endOfJob(object);
  if (end) return end;
  if (valueAt(object, "spec", "suspend") === true) return heldBack("it is suspended", context);
  if (isStopped(object)) {
    return (context.isPrerequisite ? failed : readyBut)("its parallelism is 0, so it runs no Pod");
  }
  if (!valueAt(object, "status", "startTime")) return waiting("it has not started");
  // The start time is set even if a quota or a policy refuses every Pod.
  const hasHadPods = ["active", "succeeded", "failed"].some((name) => count(object, name) > 0);
  if (!hasHadPods) return waiting("it has not completed, and has no Pod yet");
  const pods = `${count(object, "active")} active, ${count(object, "failed")} failed`;
  return context.isPrerequisite ? waiting(`it has not completed (Pods: ${pods})`) : READY;
}

/** It needs more Pods to succeed, and may start none. */
function isStopped(job: KubeObject): boolean {
  const needed = Number(valueAt(job, "spec", "completions") ?? 1);
  return valueAt(job, "spec", "parallelism") === 0 && count(job, "succeeded") < needed;
}
