// Deletes the Pods that do not, or no longer, tolerate their Node's NoExecute taints.
import { keyOf, nameOf } from "@slipway/client";
import { Node, Pod, type Taint } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { findCondition } from "../../../conventions/conditions.js";
import {
  type Decision,
  earliest,
  NOTHING_TO_DO,
  normal,
  remove,
  setStatus,
} from "../../shared/actions.js";
import { decidingByKey } from "../../shared/deciding.js";
import { OwnerPace } from "../../shared/owner-pace.js";
import { tolerates } from "../../shared/placement.js";
import { isActive, type LivePod } from "../../shared/pods.js";
import { markedConditions } from "../disruption/disruption-target.js";

const WHY = {
  reason: "DeletionByTaintManager",
  message: "Taint manager: deleting due to NoExecute taint",
};

/** `since` is in epoch ms. */
type DatedTaint = Readonly<{ taint: Taint; since: number }>;

/** `residents` are the uids of the Pods that it had when it last changed. */
type TaintedNode = Readonly<{ taints: readonly DatedTaint[]; residents: ReadonlySet<string> }>;

export function decideEviction(pod: LivePod, taints: readonly DatedTaint[], now: number): Decision {
  if (pod.metadata.deletionTimestamp) return NOTHING_TO_DO;
  const wakeAt = earliest(taints.map((taint) => toleratedUntil(pod, taint)));
  if (wakeAt === undefined || now < wakeAt) return { actions: [], wakeAt };
  const status = { ...pod.status, conditions: markedConditions(pod, WHY, now) };
  const event = `Marking for deletion Pod ${keyOf(nameOf(pod))}`;
  const onSuccess = normal(pod, "TaintManagerEviction", event);
  return { actions: [setStatus(Pod, pod, status), remove(Pod, pod, { onSuccess })] };
}

/** The first toleration that fits counts. Undefined if none does. */
function toleratedMs({ spec }: LivePod, taint: Taint): number | undefined {
  const toleration = spec.tolerations?.find((it) => tolerates(it, taint));
  return toleration && (toleration.tolerationSeconds ?? Infinity) * 1000;
}

/** The time runs from when the Pod and the taint were both on the Node. */
function toleratedUntil(pod: LivePod, { taint, since }: DatedTaint): number {
  const stayMs = toleratedMs(pod, taint);
  if (stayMs === undefined) return 0;
  const scheduled = findCondition(pod.status.conditions, "PodScheduled")?.lastTransitionTime;
  return Math.max(since, Date.parse(scheduled ?? pod.metadata.creationTimestamp)) + stayMs;
}

/** It was bound to a Node whose NoExecute taint it does not tolerate, as its replacement will be. */
function isTurnedAway(pod: LivePod, { taints, residents }: TaintedNode): boolean {
  if (!isActive(pod) || residents.has(pod.metadata.uid)) return false;
  return taints.some(({ taint }) => (toleratedMs(pod, taint) ?? 0) <= 0);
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
      const tainted = new Map<string | undefined, TaintedNode>();
      const pace = new OwnerPace();

      cache(Node).subscribe(({ previous, current }) => {
        const name = (current ?? previous)?.metadata.name ?? "";
        const known = tainted.get(name);
        const taints = dated(current, known?.taints ?? [], clock.now());
        if (!known && taints.length === 0) return;
        const present = byNode.get(name);
        const residents = new Set(present.map(({ metadata }) => metadata.uid));
        if (taints.length > 0) tainted.set(name, { taints, residents });
        else tainted.delete(name);
        for (const pod of present) enqueue(nameOf(pod));
      });
      pods.subscribe(({ key, previous, current }) => {
        if (tainted.has((current ?? previous)?.spec.nodeName)) enqueue(key);
      });

      return (key, now) => {
        const pod = pods.get(key);
        const node = tainted.get(pod?.spec.nodeName);
        if (!pod || !node) return NOTHING_TO_DO;
        const turn = isTurnedAway(pod, node) ? pace.turnOf(pod, now) : now;
        return turn > now ? { actions: [], wakeAt: turn } : decideEviction(pod, node.taints, now);
      };
    },
  });
}
