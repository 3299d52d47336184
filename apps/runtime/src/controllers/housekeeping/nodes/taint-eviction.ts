// Deletes the Pods that do not, or no longer, tolerate their Node's NoExecute taints.
import { keyOf, nameOf } from "@slipway/client";
import { Node, Pod, type Taint } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import {
  type Decision,
  earliest,
  NOTHING_TO_DO,
  normal,
  remove,
  setStatus,
} from "../../shared/actions.js";
import { findCondition } from "../../shared/conditions.js";
import { decidingByKey } from "../../shared/deciding.js";
import { tolerates } from "../../shared/placement.js";
import type { LivePod } from "../../shared/pods.js";
import { markedConditions } from "../disruption/disruption-target.js";

const WHY = {
  reason: "DeletionByTaintManager",
  message: "Taint manager: deleting due to NoExecute taint",
};

/** `since` is in epoch ms. */
export type DatedTaint = Readonly<{ taint: Taint; since: number }>;

export function decideEviction(pod: LivePod, taints: readonly DatedTaint[], now: number): Decision {
  if (pod.metadata.deletionTimestamp) return NOTHING_TO_DO;
  const wakeAt = earliest(taints.map((taint) => toleratedUntil(pod, taint)));
  if (wakeAt === undefined || now < wakeAt) return { actions: [], wakeAt };
  const status = { ...pod.status, conditions: markedConditions(pod, WHY, now) };
  const event = `Marking for deletion Pod ${keyOf(nameOf(pod))}`;
  const onSuccess = normal(pod, "TaintManagerEviction", event);
  return { actions: [setStatus(Pod, pod, status), remove(Pod, pod, { onSuccess })] };
}

/** The first toleration that fits counts, from when the Pod and the taint were both on the Node. */
function toleratedUntil({ metadata, spec, status }: LivePod, { taint, since }: DatedTaint): number {
  const toleration = spec.tolerations?.find((it) => tolerates(it, taint));
  if (!toleration) return 0;
  const scheduled = findCondition(status.conditions, "PodScheduled")?.lastTransitionTime;
  const arrival = Date.parse(scheduled ?? metadata.creationTimestamp);
  return Math.max(since, arrival) + (toleration.tolerationSeconds ?? Infinity) * 1000;
}

/** A taint without `timeAdded` dates from when it was first seen. So a restart dates it anew. */
function dated(node: Node | undefined, known: readonly DatedTaint[], now: number): DatedTaint[] {
  const taints = node?.spec?.taints?.filter(({ effect }) => effect === "NoExecute") ?? [];
  return taints.map((taint) => {
    const firstSeen = known.find((it) => it.taint.key === taint.key)?.since ?? now;
    return { taint, since: taint.timeAdded ? Date.parse(taint.timeAdded) : firstSeen };
  });
}

export function taintEvictionController(): Controller {
  return decidingByKey({
    name: "taint-eviction-controller",
    reads: [Node, Pod],
    decider({ cache, clock, enqueue }) {
      const pods = cache(Pod);
      const byNode = pods.index("node", ({ spec }) => spec.nodeName);
      const taintsByNode = new Map<string | undefined, DatedTaint[]>();

      cache(Node).subscribe(({ previous, current }) => {
        const name = (current ?? previous)?.metadata.name ?? "";
        const known = taintsByNode.get(name);
        const taints = dated(current, known ?? [], clock.now());
        if (taints.length > 0) taintsByNode.set(name, taints);
        else taintsByNode.delete(name);
        if (known || taints.length > 0) for (const pod of byNode.get(name)) enqueue(nameOf(pod));
      });
      pods.subscribe(({ key, previous, current }) => {
        if (taintsByNode.has((current ?? previous)?.spec.nodeName)) enqueue(key);
      });

      return (key, now) => {
        const pod = pods.get(key);
        const taints = taintsByNode.get(pod?.spec.nodeName);
        return pod && taints ? decideEviction(pod, taints, now) : NOTHING_TO_DO;
      };
    },
  });
}
