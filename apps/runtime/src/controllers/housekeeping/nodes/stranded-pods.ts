// Ends and deletes the Pods that no Node will ever finish.
import { nameOf } from "@slipway/client";
import { Node, Pod } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { isTrue } from "../../../conventions/conditions.js";
import { type Decision, NOTHING_TO_DO, remove, setStatus } from "../../shared/actions.js";
import { decidingByKey } from "../../shared/deciding.js";
import type { LiveNode } from "../../shared/placement.js";
import { isTerminal, type LivePod } from "../../shared/pods.js";
import { markedConditions } from "../disruption/disruption-target.js";

/** How long a Pod may name a Node that it has never been on, and that may be about to come. */
const QUARANTINE_MS = 40_000;
const NODE_GONE = { reason: "DeletionByPodGC", message: "PodGC: node no longer exists" };

/** The Node that a Pod names. */
type NamedNode = LiveNode | "deleted" | "unknown";

export function decideStranded(pod: LivePod, node: NamedNode, now: number): Decision {
  const { metadata, spec, status } = pod;
  if (!spec.nodeName) return metadata.deletionTimestamp ? forceOut(pod) : NOTHING_TO_DO;
  if (typeof node === "object") {
    return metadata.deletionTimestamp && isOutOfService(node) ? forceOut(pod) : NOTHING_TO_DO;
  }
  const wakeAt = Date.parse(metadata.creationTimestamp) + QUARANTINE_MS;
  if (node === "unknown" && now < wakeAt) return { actions: [], wakeAt };
  return forceOut(pod, { ...status, conditions: markedConditions(pod, NODE_GONE, now) });
}

function isOutOfService({ spec, status }: LiveNode): boolean {
  const isTainted = spec.taints?.some(({ key }) => key === "node.kubernetes.io/out-of-service");
  return isTainted === true && !isTrue(status.conditions, "Ready");
}

/** The phase is for those, like a Job, who hold the Pod with a finalizer until it has ended. */
function forceOut(pod: LivePod, status = pod.status): Decision {
  const ending = isTerminal(pod) ? [] : setStatus(Pod, pod, { ...status, phase: "Failed" });
  const isForced = pod.metadata.deletionGracePeriodSeconds === 0;
  return { actions: [ending, isForced ? [] : remove(Pod, pod, { gracePeriodSeconds: 0 })] };
}

export function strandedPodController(): Controller {
  return decidingByKey({
    name: "pod-garbage-collector",
    reads: [Node, Pod],
    decider({ cache, clock, enqueue }) {
      const [nodes, pods] = [cache(Node), cache(Pod)];
      const byNode = pods.index("node", ({ spec }) => spec.nodeName);
      /**
       * The uids of the Pods that were on a Node when it was deleted, which spares them the wait.
       * Later ones must wait, or an owner that names the Node would replace them without end.
       */
      const onDeletedNodes = new Set<string>();

      function decide(pod: LivePod | undefined, now: number): Decision {
        if (!pod) return NOTHING_TO_DO;
        const absence = onDeletedNodes.has(pod.metadata.uid) ? "deleted" : "unknown";
        return decideStranded(pod, nodes.get(pod.spec.nodeName ?? "") ?? absence, now);
      }

      nodes.subscribe(({ previous, current }) => {
        const name = (current ?? previous)?.metadata.name ?? "";
        if (current && !isOutOfService(current)) return;
        for (const pod of byNode.get(name)) {
          if (!current) onDeletedNodes.add(pod.metadata.uid);
          enqueue(nameOf(pod));
        }
      });
      pods.subscribe(({ key, previous, current }) => {
        if (previous && previous.metadata.uid !== current?.metadata.uid) {
          onDeletedNodes.delete(previous.metadata.uid);
        }
        if (decide(current, clock.now()) !== NOTHING_TO_DO) enqueue(key);
      });
      return (key, now) => decide(pods.get(key), now);
    },
  });
}
