// A ReplicaSet keeps a number of Pods. A ReplicationController differs only in its selector.
import { fromLabelSelector, matchesSelector, type Selector } from "@slipway/bimultimap";
import type { ObjectOf, Stored } from "@slipway/client";
import { Pod, ReplicaSet, ReplicationController } from "@slipway/client/kinds";
import { isTrue, withCondition, withoutCondition } from "../../../conventions/conditions.js";
import { type Decision, saysTheSame, setStatus, type Write } from "../../shared/actions.js";
import { claim, createPod, deletePod, podFrom } from "../../shared/children.js";
import { isActive, type LivePod } from "../../shared/pods.js";
import { BURST, count, readiness } from "../counting.js";
import { inDeletionOrder } from "./deletion-order.js";

export type Replicator = Stored<
  ObjectOf<typeof ReplicaSet> | ObjectOf<typeof ReplicationController>
>;

type ReplicaFacts = Readonly<{
  /** Those that it controls, and the orphans that it selects. */
  pods: readonly LivePod[];
  /** The Pods of all that share its controller. Asked for only to scale down. */
  relatedPods: () => readonly LivePod[];
}>;

export function selectorOf(set: Replicator): Selector {
  const isLabelMap = set.kind === "ReplicationController";
  return fromLabelSelector(isLabelMap ? { matchLabels: set.spec.selector } : set.spec.selector);
}

export function decideReplicas(set: Replicator, facts: ReplicaFacts, now: number): Decision {
  const kind = set.kind === "ReplicaSet" ? ReplicaSet : ReplicationController;
  const claimed = claim([kind, set], [Pod, facts.pods.filter(isActive)], selectorOf(set));
  if (claimed.actions.length > 0) return { actions: claimed.actions };

  const pods = claimed.children;
  const { ready, available, wakeAt } = readiness(pods, set.spec.minReadySeconds, now);
  const templateLabels = fromLabelSelector({ matchLabels: set.spec.template?.metadata?.labels });
  const counted = {
    ...set.status,
    replicas: pods.length,
    fullyLabeledReplicas: count(pods, (pod) =>
      matchesSelector(templateLabels, pod.metadata.labels),
    ),
    readyReplicas: ready,
    availableReplicas: available,
  };
  const { conditions } = set.status;
  const report = (next = conditions) =>
    setStatus(kind, set, {
      ...counted,
      observedGeneration: set.metadata.generation,
      conditions: next,
    });

  const writes = set.metadata.deletionTimestamp ? [] : scale(set, pods, facts.relatedPods, now);
  if (writes.length === 0) {
    return { actions: report(withoutCondition(conditions, "ReplicaFailure")), wakeAt };
  }
  return {
    // A new generation alone is not worth a write yet: the Pods are about to change the counts.
    actions: [saysTheSame(set.status, counted) ? [] : report(), writes],
    ifRefused({ verb }, message) {
      if (isTrue(conditions, "ReplicaFailure")) return report();
      const reason = verb === "delete" ? "FailedDelete" : "FailedCreate";
      const failure = { type: "ReplicaFailure", status: "True", reason, message };
      return report(withCondition(conditions, failure, now));
    },
  };
}

function scale(
  set: Replicator,
  pods: readonly LivePod[],
  relatedPods: ReplicaFacts["relatedPods"],
  now: number,
): Write[] {
  const missing = (set.spec.replicas ?? 1) - pods.length;
  const length = Math.min(Math.abs(missing), BURST);
  if (missing >= 0) {
    return length === 0 ? [] : Array(length).fill(createPod(set, podFrom(set, set.spec.template)));
  }
  const surplus = inDeletionOrder(pods, relatedPods(), now).slice(0, length);
  return surplus.map((pod) => deletePod(set, pod));
}
