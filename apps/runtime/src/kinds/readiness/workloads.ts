import { conditionOf, type KubeObject, valueAt } from "../../cluster/object.js";
import { count, describeCondition, failed, READY, type Readiness, waiting } from "./verdict.js";

const NO_DEADLINE = 2 ** 31 - 1;
/** How long kstatus lets a Pod go without a node. */
const SCHEDULING_PATIENCE_MS = 15_000;

function wantedReplicas(object: KubeObject): number {
  return Number(valueAt(object, "spec", "replicas") ?? 1);
}

/** Waits for the first counter that is short. Each is a status field and how to word it. */
function shortfall(object: KubeObject, wanted: number, counters: Record<string, string>) {
  if (valueAt(object, "status", "observedGeneration") === undefined) {
    return waiting("its controller has not seen it yet");
  }
  const short = Object.entries(counters).find(([name]) => count(object, name) < wanted);
  return short && waiting(`${count(object, short[0])} of ${wanted} Pods are ${short[1]}`);
}

function surplus(object: KubeObject): Readiness | undefined {
  const extra = count(object, "replicas") - wantedReplicas(object);
  return extra > 0 ? waiting(`old Pods still to stop: ${extra}`) : undefined;
}

/** Such as a quota that stops Pods from being created, which says more than any count. */
function replicaFailure(object: KubeObject): Readiness | undefined {
  const failure = conditionOf(object, "ReplicaFailure");
  return failure?.status === "True" ? waiting(describeCondition(failure)) : undefined;
}

export function deployment(object: KubeObject): Readiness {
  const progress = conditionOf(object, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded") return failed(describeCondition(progress));
  const counters = {
    updatedReplicas: "up to date",
    readyReplicas: "ready",
    availableReplicas: "available",
  };
  const unmet = shortfall(object, wantedReplicas(object), counters) ?? surplus(object);
  if (unmet) return replicaFailure(object) ?? unmet;
  const reportsProgress = valueAt(object, "spec", "progressDeadlineSeconds") !== NO_DEADLINE;
  if (reportsProgress && progress?.reason !== "NewReplicaSetAvailable") {
    return waiting("its new ReplicaSet is not available yet");
  }
  const isAvailable = conditionOf(object, "Available")?.status === "True";
  return isAvailable ? READY : waiting("it is not available yet");
}

export function statefulSet(object: KubeObject): Readiness {
  const strategy = valueAt(object, "spec", "updateStrategy");
  if (valueAt(strategy, "type") === "OnDelete") return READY;
  const wanted = wantedReplicas(object);
  const unmet = shortfall(object, wanted, { readyReplicas: "ready" }) ?? surplus(object);
  if (unmet) return unmet;
  const partition = valueAt(strategy, "rollingUpdate", "partition");
  if (typeof partition === "number") {
    return shortfall(object, wanted - partition, { updatedReplicas: "up to date" }) ?? READY;
  }
  const revision = (name: string) => valueAt(object, "status", name);
  const isRolledOut = revision("currentRevision") === revision("updateRevision");
  return isRolledOut ? READY : waiting("its Pods are still being updated");
}

export function daemonSet(object: KubeObject): Readiness {
  const counters = {
    currentNumberScheduled: "scheduled",
    updatedNumberScheduled: "up to date",
    numberReady: "ready",
    numberAvailable: "available",
  };
  return shortfall(object, count(object, "desiredNumberScheduled"), counters) ?? READY;
}

export function replicaSet(object: KubeObject): Readiness {
  const counters = { readyReplicas: "ready", availableReplicas: "available" };
  const unmet = shortfall(object, wantedReplicas(object), counters) ?? surplus(object);
  return replicaFailure(object) ?? unmet ?? READY;
}

export function job(object: KubeObject, isPrerequisite: boolean): Readiness {
  const failure = conditionOf(object, "Failed");
  if (failure?.status === "True") return failed(describeCondition(failure));
  if (conditionOf(object, "Complete")?.status === "True") return READY;
  if (valueAt(object, "spec", "suspend") === true) {
    return isPrerequisite ? waiting("it is suspended") : READY;
  }
  if (!valueAt(object, "status", "startTime")) return waiting("it has not started");
  const pods = `${count(object, "active")} active, ${count(object, "failed")} failed`;
  return isPrerequisite ? waiting(`it has not completed (Pods: ${pods})`) : READY;
}

export function pod(object: KubeObject, now: number): Readiness {
  const phase = valueAt(object, "status", "phase") ?? "Pending";
  if (phase === "Succeeded" || phase === "Failed") return READY;
  if (conditionOf(object, "Ready")?.status === "True") return READY;
  const containers = valueAt(object, "status", "containerStatuses");
  for (const container of Array.isArray(containers) ? containers : []) {
    if (valueAt(container, "state", "waiting", "reason") === "CrashLoopBackOff") {
      return failed(`its container ${valueAt(container, "name")} keeps crashing`);
    }
  }
  const scheduled = conditionOf(object, "PodScheduled");
  if (scheduled?.reason !== "Unschedulable") return waiting(`it is ${phase}, and not ready`);
  const ageMs = now - Date.parse(object.metadata.creationTimestamp ?? "");
  return (ageMs > SCHEDULING_PATIENCE_MS ? failed : waiting)(describeCondition(scheduled));
}
