import { conditionOf, type KubeObject, splitApiVersion, valueAt } from "../../cluster/object.js";
import { qualified } from "../../cluster/resource.js";
import { describeCondition, failed, READY, type Readiness, waiting } from "./verdict.js";
import { daemonSet, deployment, job, pod, replicaSet, statefulSet } from "./workloads.js";

export type ReadinessRule = (object: KubeObject, context: ReadinessContext) => Readiness;

export type ReadinessContext = Readonly<{
  /** Epoch milliseconds. */
  now: number;
  /** Whether something waits for this object. A Job must then complete, not merely start. */
  isPrerequisite: boolean;
  /** Takes the place of the kind's own rule. */
  rule?: ReadinessRule;
}>;

const RULES = new Map<string, ReadinessRule>([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["ReplicationController", replicaSet],
  ["Job.batch", (object, { isPrerequisite }) => job(object, isPrerequisite)],
  ["Pod", (object, { now }) => pod(object, now)],
  ["PersistentVolumeClaim", claim],
  ["CustomResourceDefinition.apiextensions.k8s.io", established],
  ["Reservation.slipway.dev", reservation],
]);

/** Follows kstatus, the convention that kpt, Flux and Helm share. */
export function readinessOf(object: KubeObject, context: ReadinessContext): Readiness {
  if (object.metadata.deletionTimestamp) return waiting("it is being deleted");
  if (isBehind(object, valueAt(object, "status", "observedGeneration"))) {
    return waiting("its controller has not seen this change yet");
  }
  if (context.rule) return context.rule(object, context);
  const reconciling = conditionOf(object, "Reconciling");
  if (reconciling?.status === "True") return waiting(describeCondition(reconciling));
  const stalled = conditionOf(object, "Stalled");
  if (stalled?.status === "True") return failed(describeCondition(stalled));
  const rule = RULES.get(qualified(object.kind, splitApiVersion(object.apiVersion).group));
  return (rule ?? readyCondition)(object, context);
}

export function established(crd: KubeObject): Readiness {
  const names = conditionOf(crd, "NamesAccepted");
  if (names?.status === "False") return failed(describeCondition(names));
  const isEstablished = conditionOf(crd, "Established")?.status === "True";
  return isEstablished ? READY : waiting("it is not established yet");
}

function isBehind({ metadata }: KubeObject, observed: unknown): boolean {
  return typeof observed === "number" && observed < (metadata.generation ?? 0);
}

function readyCondition(object: KubeObject): Readiness {
  const ready = conditionOf(object, "Ready");
  if (!ready) return READY;
  if (isBehind(object, ready.observedGeneration)) {
    return waiting("its controller has not seen this change yet");
  }
  return ready.status === "True" ? READY : waiting(describeCondition(ready));
}

function claim(object: KubeObject): Readiness {
  const isBound = valueAt(object, "status", "phase") === "Bound";
  return isBound ? READY : waiting("it is not bound to a volume");
}

function reservation(object: KubeObject): Readiness {
  const ready = conditionOf(object, "Ready");
  if (!ready || isBehind(object, ready.observedGeneration)) {
    return waiting("the capacity controller has not answered yet");
  }
  // The controller answers once: the request is unschedulable, or an edit left the old booking.
  return ready.status === "False"
    ? failed(ready.message ?? "it cannot be booked")
    : readyCondition(object);
}
