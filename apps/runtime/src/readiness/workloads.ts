import { conditionOf, type KubeObject } from "@slipway/client";
import { valueAt } from "../conventions/value-at.js";
import {
  count,
  describeCondition,
  failed,
  READY,
  type Readiness,
  readyBut,
  waiting,
} from "./verdict.js";

const NO_DEADLINE = 2 ** 31 - 1;

function wantedReplicas(object: KubeObject): number {
  return Number(valueAt(object, "spec", "replicas") ?? 1);
}

function unseen(object: KubeObject): Readiness | undefined {
  const isSeen = valueAt(object, "status", "observedGeneration") !== undefined;
  return isSeen ? undefined : waiting("its controller has not seen it yet");
}

/** Waits for the first counter that is short. Each is a status field and how to word it. */
function shortfall(object: KubeObject, wanted: number, counters: Record<string, string>) {
  const short = Object.entries(counters).find(([name]) => count(object, name) < wanted);
  const unmet = short && waiting(`${count(object, short[0])} of ${wanted} Pods are ${short[1]}`);
  return unseen(object) ?? unmet;
}

function surplus(object: KubeObject): Readiness | undefined {
  const extra = count(object, "replicas") - wantedReplicas(object);
  return extra > 0 ? waiting(`old Pods still to stop: ${extra}`) : undefined;
}

/** Such as a quota that stops Pods from being created, which says more than any count. */
export function replicaFailure(object: KubeObject): Readiness | undefined {
  const failure = conditionOf(object, "ReplicaFailure");
  return failure?.status === "True" ? waiting(describeCondition(failure)) : undefined;
}

function rolledOut(object: KubeObject): Readiness {
  return wantedReplicas(object) === 0 ? readyBut("it is scaled to zero") : READY;
}

export function updatesOnDelete(object: KubeObject): boolean {
  return valueAt(object, "spec", "updateStrategy", "type") === "OnDelete";
}

/** The verdict on the Pods as they are, with a word on those that will keep their old template. */
function despiteOnDelete(verdict: Readiness, outdated: number): Readiness {
  if (outdated <= 0) return verdict;
  const note = `it updates OnDelete, so old Pods stay until they are deleted: ${outdated}`;
  return verdict.state === "ready" ? readyBut(note) : waiting(`${verdict.why}, and ${note}`);
}

export function deployment(object: KubeObject): Readiness {
  const verdict = unpausedDeployment(object);
  if (verdict.state !== "waiting" || valueAt(object, "spec", "paused") !== true) return verdict;
  // While paused it still scales the ReplicaSets that it has, but never makes or favours one.
  const available = conditionOf(object, "Available");
  if (count(object, "replicas") > 0 && available?.status === "False") {
    return waiting(`it is paused, and ${describeCondition(available)}`);
  }
  const updated = `${count(object, "updatedReplicas")} of ${wantedReplicas(object)}`;
  return unseen(object) ?? readyBut(`it is paused, with ${updated} Pods up to date`);
}

function unpausedDeployment(object: KubeObject): Readiness {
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
  return isAvailable ? rolledOut(object) : waiting("it is not available yet");
}

export function statefulSet(object: KubeObject): Readiness {
  const wanted = wantedReplicas(object);
  const counters: Record<string, string> = { readyReplicas: "ready" };
  if (valueAt(object, "spec", "minReadySeconds")) counters.availableReplicas = "available";
  const unmet = shortfall(object, wanted, counters) ?? surplus(object);
  const outdated = count(object, "replicas") - count(object, "updatedReplicas");
  if (updatesOnDelete(object)) return despiteOnDelete(unmet ?? rolledOut(object), outdated);
  if (unmet) return unmet;

  const partition = valueAt(object, "spec", "updateStrategy", "rollingUpdate", "partition");
  if (typeof partition === "number") {
    const note = `its partition is ${partition}, so old Pods stay: ${outdated}`;
    const done = outdated > 0 ? readyBut(note) : rolledOut(object);
    return shortfall(object, wanted - partition, { updatedReplicas: "up to date" }) ?? done;
  }
  const revision = (name: string) => valueAt(object, "status", name);
  const isRolledOut = revision("currentRevision") === revision("updateRevision");
  return isRolledOut ? rolledOut(object) : waiting("its Pods are still being updated");
}

export function daemonSet(object: KubeObject): Readiness {
  const wanted = count(object, "desiredNumberScheduled");
  const counters = {
    currentNumberScheduled: "scheduled",
    ...(!updatesOnDelete(object) && { updatedNumberScheduled: "up to date" }),
    numberReady: "ready",
    numberAvailable: "available",
  };
  const done = wanted === 0 ? readyBut("no Node is eligible to run it") : READY;
  const verdict = shortfall(object, wanted, counters) ?? done;
  if (!updatesOnDelete(object)) return verdict;
  const updated = count(object, "updatedNumberScheduled");
  return despiteOnDelete(verdict, count(object, "currentNumberScheduled") - updated);
}

export function replicaSet(object: KubeObject): Readiness {
  const counters = { readyReplicas: "ready", availableReplicas: "available" };
  const unmet = shortfall(object, wantedReplicas(object), counters) ?? surplus(object);
  return replicaFailure(object) ?? unmet ?? rolledOut(object);
}
