import { type Condition, conditionOf, type KubeObject, splitApiVersion } from "@slipway/client";
import { isOrderedByArgo } from "../conventions/hook-annotations.js";
import { qualified } from "../conventions/resources.js";
import { valueAt } from "../conventions/value-at.js";
import { ARGO_RULES } from "./argo.js";
import { endOfJob, job } from "./job.js";
import { completedPod, pod } from "./pod.js";
import {
  describeCondition,
  failed,
  READY,
  type Readiness,
  type ReadinessContext,
  type ReadinessRule,
  waiting,
} from "./verdict.js";
import { daemonSet, deployment, replicaSet, statefulSet } from "./workloads.js";

export type { ReadinessContext, ReadinessRule };

const UNSEEN = waiting("its controller has not seen this change yet");

const RULES = new Map<string, ReadinessRule>([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["ReplicationController", replicaSet],
  ["Job.batch", job],
  ["Pod", pod],
  ["PersistentVolumeClaim", claim],
  ["APIService.apiregistration.k8s.io", apiService],
  ["CustomResourceDefinition.apiextensions.k8s.io", established],
  ["Reservation.slipway.dev", reservation],
]);

/** Starts from kstatus, the convention that kpt, Flux and Helm share, and is stricter where it errs. */
export function readinessOf(object: KubeObject, context: ReadinessContext): Readiness {
  // A Job's outcome stands while its TTL removes it. A Pod that is stopped may well exit with 0.
  if (object.metadata.deletionTimestamp && !endOfJob(object)) return waiting("it is being deleted");
  if (!isStatusCurrent(object)) return UNSEEN;
  return (context.rule ?? ruleOfKind)(object, context);
}

/** The rule for a hook: a Job or Pod must run to completion, and any other kind must be ready. */
export const hookReadiness: ReadinessRule = (object, context) => {
  if (typeOf(object) === "Pod" && !isOrderedByArgo(object)) return completedPod(object);
  return ruleOfKind(object, { ...context, isPrerequisite: true });
};

export function established(crd: KubeObject): Readiness {
  const names = conditionOf(crd, "NamesAccepted");
  if (names?.status === "False") return failed(describeCondition(names));
  const isEstablished = conditionOf(crd, "Established")?.status === "True";
  return isEstablished ? READY : waiting("it is not established yet");
}

export function isStatusCurrent(object: KubeObject): boolean {
  return !isStale(object, valueAt(object, "status", "observedGeneration"));
}

function typeOf({ kind, apiVersion }: KubeObject): string {
  return qualified(kind, splitApiVersion(apiVersion).group);
}

function ruleOfKind(object: KubeObject, context: ReadinessContext): Readiness {
  const reconciling = conditionOf(object, "Reconciling");
  if (reconciling?.status === "True") return waiting(describeCondition(reconciling));
  const stalled = conditionOf(object, "Stalled");
  if (stalled?.status === "True") {
    return isCurrent(object, stalled) ? failed(describeCondition(stalled)) : UNSEEN;
  }
  const type = typeOf(object);
  const stricter = context.isPrerequisite && isOrderedByArgo(object) && ARGO_RULES.get(type);
  return (stricter || RULES.get(type) || readyCondition)(object, context);
}

/**
 * Some controllers write the generation as text. One that is ahead came from another object, as after
 * a restore. Text that is no number, such as a hash, cannot be compared.
 */
function isStale({ metadata: { generation } }: KubeObject, observed: unknown): boolean {
  const isNumber = typeof observed === "number" || /^\s*\d+\s*$/.test(String(observed));
  return isNumber && generation !== undefined && Number(observed) !== generation;
}

function isCurrent(object: KubeObject, condition: Condition): boolean {
  return !isStale(object, condition.observedGeneration);
}

function readyCondition(object: KubeObject): Readiness {
  const ready = conditionOf(object, "Ready");
  if (!ready) return READY;
  if (!isCurrent(object, ready)) return UNSEEN;
  return ready.status === "True" ? READY : waiting(describeCondition(ready));
}

function claim(object: KubeObject): Readiness {
  const phase = valueAt(object, "status", "phase");
  if (phase === "Lost") return failed("it has lost its volume");
  return phase === "Bound" ? READY : waiting("it is not bound to a volume");
}

/** Its backend is waited for by itself, so only what comes after it needs the API to answer. */
function apiService(object: KubeObject, { isPrerequisite }: ReadinessContext): Readiness {
  const available = conditionOf(object, "Available");
  if (!isPrerequisite || available?.status === "True") return READY;
  return waiting(available ? describeCondition(available) : "it is not available yet");
}

function reservation(object: KubeObject): Readiness {
  const ready = conditionOf(object, "Ready");
  if (!ready || !isCurrent(object, ready)) {
    return waiting("the capacity controller has not answered yet");
  }
  // The controller answers once: the request is unschedulable, or an edit left the old booking.
  if (ready.status === "False") return failed(ready.message ?? "it cannot be booked");
  // The message gives the window.
  return ready.status === "True" ? { state: "ready", note: ready.message } : readyCondition(object);
}
