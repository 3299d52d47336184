// A Deployment with its ReplicaSets, and what can be read from them.
import type { ObjectOf, Stored } from "@slipway/client";
import type { Deployment, PodTemplateSpec, ReplicaSet } from "@slipway/client/kinds";
import { type JsonObject, jsonEqual } from "@slipway/core";
import { countOrPercent } from "../../../conventions/count-or-percent.js";
import { createdAt, sortedBy } from "../counting.js";
import { withLabels } from "../template-hash.js";

export type LiveDeployment = Stored<ObjectOf<typeof Deployment>>;
export type LiveReplicaSet = Stored<ObjectOf<typeof ReplicaSet>>;

export const HASH_LABEL = "pod-template-hash";
export const REVISION = "deployment.kubernetes.io/revision";
/** The revisions that a ReplicaSet had before each rollback to it. */
export const REVISION_HISTORY = "deployment.kubernetes.io/revision-history";
/** The Deployment's `replicas` when it last sized this ReplicaSet. */
export const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
/** The same, with the surge. */
export const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";

export type Rollout = Readonly<{
  deployment: LiveDeployment;
  replicas: number;
  /** The most replicas that its ReplicaSets may ask for together. */
  maxReplicas: number;
  minAvailable: number;
  /** Oldest first, as is `old`. */
  all: readonly LiveReplicaSet[];
  /** The one with the Deployment's template, which Kubernetes calls the new ReplicaSet. */
  current: LiveReplicaSet | undefined;
  old: readonly LiveReplicaSet[];
}>;

export function rolloutOf(deployment: LiveDeployment, sets: readonly LiveReplicaSet[]): Rollout {
  const { replicas = 1, template } = deployment.spec;
  const { surge, unavailable } = leewayOf(deployment);
  // Creation times are in whole seconds, so several may share one.
  const all = sortedBy(sets, (set) => [createdAt(set), firstRevisionOf(set)]);
  const wanted = withoutHash(template);
  const current = all.find((set) => jsonEqual(withoutHash(set.spec.template), wanted));
  return {
    deployment,
    replicas,
    maxReplicas: replicas + surge,
    minAvailable: Math.max(0, replicas - unavailable),
    all,
    current,
    old: all.filter((set) => set !== current),
  };
}

function leewayOf(deployment: LiveDeployment) {
  if (isRecreate(deployment)) return { surge: 0, unavailable: 0 };
  const { replicas = 1, strategy } = deployment.spec;
  const surge = countOrPercent(strategy?.rollingUpdate?.maxSurge, replicas, Math.ceil);
  const unavailable = countOrPercent(strategy?.rollingUpdate?.maxUnavailable, replicas, Math.floor);
  // If both came to nothing, no Pod could ever be replaced.
  return { surge, unavailable: surge + unavailable === 0 ? 1 : unavailable };
}

function withoutHash(template: PodTemplateSpec = {}): JsonObject {
  return withLabels(template, { [HASH_LABEL]: "" }) as JsonObject;
}

export function isRecreate({ spec }: LiveDeployment): boolean {
  return spec.strategy?.type === "Recreate";
}

export function sizeOf(set: LiveReplicaSet | undefined): number {
  return set?.spec.replicas ?? 0;
}

/** Undefined if the annotation is absent or is no count. */
export function annotatedCount(set: LiveReplicaSet, annotation: string): number | undefined {
  const text = set.metadata.annotations?.[annotation] ?? "";
  return /^\d{1,10}$/.test(text) ? Number(text) : undefined;
}

/** Revisions have 64 bits. */
function parseRevision(text = ""): bigint {
  return /^\d{1,19}$/.test(text) ? BigInt(text) : 0n;
}

export function revisionOf({ metadata }: LiveReplicaSet): bigint {
  return parseRevision(metadata.annotations?.[REVISION]);
}

function firstRevisionOf(set: LiveReplicaSet): bigint {
  const history = set.metadata.annotations?.[REVISION_HISTORY];
  return parseRevision(history?.split(",")[0]) || revisionOf(set);
}

/** It wants no Pod, has seen that, and counts none. Some may still be terminating. */
export function isEmpty(set: LiveReplicaSet): boolean {
  const { replicas, observedGeneration = 0 } = set.status;
  return sizeOf(set) === 0 && !replicas && observedGeneration >= (set.metadata.generation ?? 0);
}
