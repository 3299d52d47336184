// The condition that says why a Pod is about to be deleted.
import { Pod, type PodCondition } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { findCondition, withCondition } from "../../../conventions/conditions.js";
import { type Decision, NOTHING_TO_DO, setStatus } from "../../shared/actions.js";
import { decidingByKey } from "../../shared/deciding.js";
import { isActive, type LivePod } from "../../shared/pods.js";

const TYPE = "DisruptionTarget";
/** If the Pod is not deleted this long after the condition was set, the condition is stale. */
const STALE_AFTER_MS = 120_000;

export function markedConditions(
  { metadata, status }: LivePod,
  why: Readonly<{ reason: string; message: string }>,
  now: number,
): PodCondition[] {
  const condition = { type: TYPE, status: "True", observedGeneration: metadata.generation, ...why };
  return withCondition(status.conditions, condition, now);
}

/** When the mark of a Pod that is not being deleted lapses, in epoch ms. */
function lapseOf(pod: LivePod): number | undefined {
  const mark = findCondition(pod.status.conditions, TYPE);
  if (mark?.status !== "True" || mark.reason === "TerminationByKubelet" || !isActive(pod)) {
    return undefined;
  }
  return (Date.parse(mark.lastTransitionTime ?? "") || 0) + STALE_AFTER_MS;
}

function decideStaleMark(pod: LivePod, now: number): Decision {
  const wakeAt = lapseOf(pod);
  if (wakeAt === undefined || now < wakeAt) return { actions: [], wakeAt };
  const conditions = withCondition(pod.status.conditions, { type: TYPE, status: "False" }, now);
  return { actions: setStatus(Pod, pod, { ...pod.status, conditions }) };
}

export function staleMarkController(): Controller {
  return decidingByKey({
    name: "stale-disruption-controller",
    reads: [Pod],
    decider({ cache, enqueue }) {
      const pods = cache(Pod);
      pods.subscribe(({ key, previous, current }) => {
        if ([previous, current].some((pod) => pod && lapseOf(pod) !== undefined)) enqueue(key);
      });
      return (key, now) => {
        const pod = pods.get(key);
        return pod ? decideStaleMark(pod, now) : NOTHING_TO_DO;
      };
    },
  });
}
