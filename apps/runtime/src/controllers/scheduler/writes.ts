// What a verdict has the scheduler write.
import { Binding, PersistentVolumeClaim, Pod } from "@slipway/client/kinds";
import { withCondition } from "../../conventions/conditions.js";
import {
  type Action,
  create,
  type Decision,
  normal,
  patch,
  remove,
  type Step,
  setStatus,
  warning,
} from "../shared/actions.js";
import type { LivePod } from "../shared/pods.js";
import { SELECTED_NODE } from "../shared/volumes.js";
import type { Verdict } from "./judge.js";
import { PREEMPTED } from "./preemption.js";
import type { Resident } from "./resident.js";

export const SCHEDULER_NAME = "default-scheduler";

const POD_BINDING = { ...Binding, plural: "binding", parent: Pod };

export function writesFor({ pod, key }: Resident, verdict: Verdict, now: number): Decision {
  const ifRefused = (_: unknown, message: string) =>
    notScheduled(pod, { reason: "SchedulerError", message }, undefined, now);

  switch (verdict.outcome) {
    case "bind": {
      const { namespace, name, uid } = pod.metadata;
      const target = { kind: "Node", name: verdict.nodeName };
      const onSuccess = normal(pod, "Scheduled", `Successfully assigned ${key} to ${target.name}`);
      const binding = { metadata: { namespace, name, uid }, target };
      return { actions: [create(POD_BINDING, binding, { onSuccess })], ifRefused };
    }
    case "await-volumes": {
      const annotations = { [SELECTED_NODE]: verdict.nodeName };
      const actions = verdict.claims
        .filter(({ metadata }) => metadata.annotations?.[SELECTED_NODE] !== verdict.nodeName)
        .map((claim) => patch(PersistentVolumeClaim, claim, { metadata: { annotations } }));
      return { actions, ifRefused };
    }
    case "unschedulable": {
      const { obstacle, nominatedNodeName, victims } = verdict;
      const why = { reason: "Unschedulable", message: obstacle.message };
      // The nomination comes first, so that after a crash the room still goes to this Pod.
      const nomination = notScheduled(pod, why, nominatedNodeName || undefined, now);
      const staying = victims.filter(({ isTerminating }) => !isTerminating);
      const marks = staying.map((victim) => markAsVictim(victim.pod, now));
      return { actions: [...nomination, marks, staying.map((victim) => expel(victim, pod))] };
    }
  }
}

/** Says why, unless the Pod's status already does. */
function notScheduled(
  pod: LivePod,
  why: Readonly<{ reason: string; message: string }>,
  nominatedNodeName: string | undefined,
  now: number,
): Step[] {
  const observedGeneration = pod.metadata.generation;
  const condition = { type: "PodScheduled", status: "False", observedGeneration, ...why };
  const conditions = withCondition(pod.status.conditions, condition, now);
  const writes = setStatus(Pod, pod, { ...pod.status, conditions, nominatedNodeName });
  return writes.length > 0 ? [writes, warning(pod, "FailedScheduling", why.message)] : [];
}

/** A patch of one condition, since a victim's status may change at any time. */
function markAsVictim(pod: LivePod, now: number): Action {
  const condition = {
    type: "DisruptionTarget",
    status: "True",
    reason: PREEMPTED,
    message: `${SCHEDULER_NAME}: preempting to accommodate a higher priority pod`,
    observedGeneration: pod.metadata.generation,
  };
  const conditions = withCondition<typeof condition>([], condition, now);
  const body = { metadata: { uid: pod.metadata.uid }, status: { conditions } };
  const change = { type: "strategic", body } as const;
  return { verb: "patch", kind: Pod, object: pod, patch: change, subresource: "status" };
}

function expel({ pod, nodeName }: Resident, preemptor: LivePod): Action {
  const message = `Preempted by pod ${preemptor.metadata.uid} on node ${nodeName}`;
  return remove(Pod, pod, { onSuccess: normal(pod, "Preempted", message) });
}
