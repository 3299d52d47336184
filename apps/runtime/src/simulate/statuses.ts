import { type Condition, conditionOf, type KubeObject, type Resource } from "@slipway/client";
import { APIService, Ingress, Job, Service } from "@slipway/client/kinds";
import type { JsonObject } from "@slipway/core";
import { HELM_HOOK, isOrderedByArgo } from "../conventions/hook-annotations.js";
import { valueAt } from "../conventions/value-at.js";

/** The status to merge in, or undefined if the object already has it. `time` is now. */
type Simulation = (object: KubeObject, time: string) => JsonObject | undefined;

function holding(type: string, time: string, reason?: string, message?: string): Condition {
  return { type, status: "True", lastTransitionTime: time, reason, message };
}

/** A workload's status is written once for each generation. */
function perGeneration(statusOf: (object: KubeObject, time: string) => JsonObject): Simulation {
  return (object, time) => {
    const { generation: observedGeneration = 0 } = object.metadata;
    if (valueAt(object, "status", "observedGeneration") === observedGeneration) return undefined;
    return { observedGeneration, ...statusOf(object, time) };
  };
}

function allReplicasReady(object: KubeObject): JsonObject & { replicas: number } {
  const replicas = Number(valueAt(object, "spec", "replicas") ?? 1);
  return { replicas, readyReplicas: replicas, availableReplicas: replicas };
}

const deployment = perGeneration((object, time) => {
  const counts = allReplicasReady(object);
  const conditions = [
    holding("Available", time, "MinimumReplicasAvailable", "Simulated: no Pod runs."),
    holding("Progressing", time, "NewReplicaSetAvailable", "Simulated: no Pod runs."),
  ];
  return { ...counts, updatedReplicas: counts.replicas, unavailableReplicas: null, conditions };
});

const statefulSet = perGeneration((object) => {
  const counts = allReplicasReady(object);
  const revision = `${object.metadata.name}-${object.metadata.generation}`;
  const revisions = { currentRevision: revision, updateRevision: revision };
  const { replicas } = counts;
  return { ...counts, ...revisions, currentReplicas: replicas, updatedReplicas: replicas };
});

/** As on a cluster of one node. */
const daemonSet = perGeneration(() => ({
  desiredNumberScheduled: 1,
  currentNumberScheduled: 1,
  updatedNumberScheduled: 1,
  numberReady: 1,
  numberAvailable: 1,
}));

const replicaSet = perGeneration((object) => {
  const counts = allReplicasReady(object);
  return { ...counts, fullyLabeledReplicas: counts.replicas };
});

const job: Simulation = (object, time): JsonObject | undefined => {
  const holds = (type: string): boolean => conditionOf(object, type)?.status === "True";
  if (holds("Complete") || holds("Failed")) return undefined;
  if (valueAt(object, "spec", "suspend") === true) {
    if (holds("Suspended")) return undefined;
    return { conditions: [holding("Suspended", time, "JobSuspended", "Job suspended")] };
  }
  const succeeded = Number(valueAt(object, "spec", "completions") ?? 1);
  const conditions = ["SuccessCriteriaMet", "Complete"].map((type) =>
    holding(type, time, "CompletionsReached", "Simulated: no Pod ran."),
  );
  const startTime = valueAt(object, "status", "startTime") ?? time;
  return { startTime, completionTime: time, succeeded, conditions };
};

/** Helm, Argo CD and a Job wait for such a Pod to end, which it cannot if it always restarts. */
function runsToCompletion(pod: KubeObject): boolean {
  const isAwaited = isOrderedByArgo(pod) || HELM_HOOK in (pod.metadata.annotations ?? {});
  const isOfJob = pod.metadata.ownerReferences?.some(({ kind }) => kind === "Job") === true;
  return (isAwaited || isOfJob) && valueAt(pod, "spec", "restartPolicy") !== "Always";
}

const pod: Simulation = (object, time) => {
  if (valueAt(object, "status", "phase") !== "Pending") return undefined;
  const isRunning = !runsToCompletion(object);
  const readiness = ["ContainersReady", "Ready"].map((type) =>
    isRunning ? holding(type, time) : { ...holding(type, time, "PodCompleted"), status: "False" },
  );
  const state: JsonObject = isRunning
    ? { running: { startedAt: time } }
    : { terminated: { exitCode: 0, reason: "Completed", startedAt: time, finishedAt: time } };
  const progress = { ready: isRunning, started: isRunning, state };
  const containers = (valueAt(object, "spec", "containers") ?? []) as JsonObject[];
  return {
    phase: isRunning ? "Running" : "Succeeded",
    startTime: time,
    conditions: [holding("PodScheduled", time), holding("Initialized", time), ...readiness],
    containerStatuses: containers.map(({ name = "", image = "" }) => ({
      name,
      image,
      ...progress,
    })),
  };
};

const claim: Simulation = (object) => {
  if (valueAt(object, "status", "phase") !== "Pending") return undefined;
  const accessModes = valueAt(object, "spec", "accessModes") ?? null;
  const capacity = valueAt(object, "spec", "resources", "requests") ?? null;
  return { phase: "Bound", accessModes, capacity };
};

/** Only where the next sync wave waits for it. The address is from a range kept for documentation. */
const ingress: Simulation = (object) => {
  if (!isOrderedByArgo(object) || valueAt(object, "status", "loadBalancer", "ingress")) {
    return undefined;
  }
  return { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } };
};

const service: Simulation = (object, time) =>
  valueAt(object, "spec", "type") === "LoadBalancer" ? ingress(object, time) : undefined;

const apiService: Simulation = (object, time) => {
  if (conditionOf(object, "Available")) return undefined;
  return { conditions: [holding("Available", time, "Passed", "Simulated: nothing serves it.")] };
};

function resource(group: string, kind: string): Resource {
  return { group, version: "v1", kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

export const SIMULATIONS: readonly (readonly [Resource, Simulation])[] = [
  [resource("apps", "Deployment"), deployment],
  [resource("apps", "StatefulSet"), statefulSet],
  [resource("apps", "DaemonSet"), daemonSet],
  [resource("apps", "ReplicaSet"), replicaSet],
  [resource("", "ReplicationController"), replicaSet],
  [resource("", "Pod"), pod],
  [resource("", "PersistentVolumeClaim"), claim],
  [Job, job],
  [Service, service],
  [Ingress, ingress],
  [APIService, apiService],
];
