// The writes to a Deployment's ReplicaSets.
import { ReplicaSet } from "@slipway/client/kinds";
import { jsonEqual } from "@slipway/core";
import {
  create,
  type EventAction,
  normal,
  remove,
  replace,
  type Write,
  warning,
} from "../../shared/actions.js";
import { controllerReference } from "../../shared/children.js";
import { createdAt, sortedBy } from "../counting.js";
import { type HashedName, withLabels } from "../template-hash.js";
import {
  DESIRED_REPLICAS,
  HASH_LABEL,
  isEmpty,
  type LiveReplicaSet,
  MAX_REPLICAS,
  REVISION,
  REVISION_HISTORY,
  type Rollout,
  revisionOf,
  sizeOf,
} from "./rollout.js";
import type { Sizes } from "./sizes.js";

const MAX_HISTORY_LENGTH = 2000;
const NOT_INHERITED = new Set([
  "kubectl.kubernetes.io/last-applied-configuration",
  "deprecated.deployment.rollback.to",
  REVISION,
  REVISION_HISTORY,
  DESIRED_REPLICAS,
  MAX_REPLICAS,
]);

/** That of the Deployment's template: above all others, so a rollback makes a new one too. */
export function currentRevision({ current, old }: Rollout): string {
  const previous = sortedBy(old, (set) => [revisionOf(set)]).at(-1);
  const next = previous ? revisionOf(previous) + 1n : 1n;
  return String(current && revisionOf(current) > next ? revisionOf(current) : next);
}

export function creationFailure(name: string, error: string): string {
  return `Failed to create new replica set "${name}": ${error}`;
}

export function createCurrent(rollout: Rollout, { name, hash }: HashedName, size: number): Write {
  const { deployment } = rollout;
  const { selector, minReadySeconds } = deployment.spec;
  const template = withLabels(deployment.spec.template, { [HASH_LABEL]: hash });
  const metadata = {
    name,
    namespace: deployment.metadata.namespace,
    labels: template.metadata?.labels,
    annotations: { ...inheritedAnnotations(rollout), ...sizeAnnotations(rollout) },
    ownerReferences: [controllerReference(deployment)],
  };
  const spec = {
    replicas: size,
    minReadySeconds,
    selector: { ...selector, matchLabels: { ...selector.matchLabels, [HASH_LABEL]: hash } },
    template,
  };
  const events = {
    onSuccess: scalingEvent(rollout, 0, size),
    onFailure: warning(deployment, "ReplicaSetCreateError", creationFailure(name, "{error}")),
  };
  return create(ReplicaSet, { metadata, spec }, events);
}

/** Gives the current ReplicaSet the Deployment's annotations, revision and `minReadySeconds`. */
export function refreshCurrent(rollout: Rollout, current: LiveReplicaSet): Write[] {
  const { minReadySeconds } = rollout.deployment.spec;
  const annotations = inheritedAnnotations(rollout);
  const { [REVISION]: former, [REVISION_HISTORY]: history } = current.metadata.annotations ?? {};
  if (former && former !== annotations[REVISION]) {
    const revisions = [...(history?.split(",") ?? []), former];
    while (revisions.join().length > MAX_HISTORY_LENGTH) revisions.shift();
    annotations[REVISION_HISTORY] = revisions.join();
  }
  return amend(current, annotations, { minReadySeconds });
}

export function resize(rollout: Rollout, sizes: Sizes): Write[] {
  return [...sizes].flatMap(([set, replicas]) => {
    const event = scalingEvent(rollout, sizeOf(set), replicas);
    return amend(set, sizeAnnotations(rollout), { replicas }, event);
  });
}

/** Deletes the empty ReplicaSets among those beyond `revisionHistoryLimit`. */
export function pruneHistory({ deployment, old }: Rollout): Write[] {
  const history = old.filter(({ metadata }) => !metadata.deletionTimestamp);
  const excess = history.length - (deployment.spec.revisionHistoryLimit ?? Infinity);
  if (excess <= 0) return [];
  return sortedBy(history, (set) => [revisionOf(set), createdAt(set)])
    .slice(0, excess)
    .filter(isEmpty)
    .map((set) => remove(ReplicaSet, set));
}

/** No write, if the ReplicaSet is so already. */
function amend(
  set: LiveReplicaSet,
  added: Readonly<Record<string, string>>,
  change: Readonly<{ replicas?: number; minReadySeconds?: number }>,
  onSuccess?: EventAction,
): Write[] {
  const annotations = { ...set.metadata.annotations, ...added };
  const spec = { ...set.spec, ...change };
  const isSame =
    spec.replicas === set.spec.replicas &&
    spec.minReadySeconds === set.spec.minReadySeconds &&
    jsonEqual(annotations, set.metadata.annotations);
  const amended = { ...set, metadata: { ...set.metadata, annotations }, spec };
  return isSame ? [] : [replace(ReplicaSet, amended, { onSuccess })];
}

function inheritedAnnotations(rollout: Rollout): Record<string, string> {
  const entries = Object.entries(rollout.deployment.metadata.annotations ?? {});
  const inherited = Object.fromEntries(entries.filter(([key]) => !NOT_INHERITED.has(key)));
  return { ...inherited, [REVISION]: currentRevision(rollout) };
}

function sizeAnnotations({ replicas, maxReplicas }: Rollout): Record<string, string> {
  return { [DESIRED_REPLICAS]: String(replicas), [MAX_REPLICAS]: String(maxReplicas) };
}

function scalingEvent({ deployment }: Rollout, from: number, to: number): EventAction | undefined {
  if (from === to) return undefined;
  const message = `Scaled ${to > from ? "up" : "down"} replica set {name} from ${from} to ${to}`;
  return normal(deployment, "ScalingReplicaSet", message);
}
