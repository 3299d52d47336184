// What a kubelet does about one Pod. The usual Pod gets from bound to ready in one write.
import { timestamp } from "@slipway/client";
import { type ContainerStatus, Pod, type PodStatus } from "@slipway/client/kinds";
import {
  findCondition,
  isTrue,
  withCondition,
  withoutCondition,
} from "../../conventions/conditions.js";
import {
  type Decision,
  type EventAction,
  earliest,
  NOTHING_TO_DO,
  normal,
  remove,
  setStatus,
  warning,
} from "../shared/actions.js";
import type { LiveNode } from "../shared/placement.js";
import { isTerminal, type LivePod } from "../shared/pods.js";
import type { AdmitFailure } from "./admission.js";
import { CRASH_LOOP, restartsAt } from "./containers.js";
import type { Course } from "./options.js";
import { hold, play, type Statuses, stop } from "./play.js";
import { conditionsOf, phaseOf } from "./pod-conditions.js";
import { addressOf } from "./registration.js";
import {
  environmentFailure,
  type KeysOf,
  mountFailure,
  notFound,
  type Requirement,
  requirementsOf,
} from "./requirements.js";

const BAD_SCRIPT = "InvalidSimulation";
const DEADLINE_EXCEEDED = {
  reason: "DeadlineExceeded",
  message: "Pod was active on the node longer than the specified deadline",
};

export type PodFacts = Readonly<{
  node: LiveNode;
  /** The course and when its step is due, or else the mistake in what was asked for. */
  script: Readonly<{ course: Course; dueAt: number }> | string;
  /** Why the Node does not take a new Pod, or does not grant a running one's resize. */
  admitFailure: AdmitFailure | undefined;
  keysOf: KeysOf;
  /** The name of a Role in the Pod's namespace under which a container could create the object. */
  creatorOf(requirement: Requirement): string | undefined;
  newAddress(): string;
}>;

export function decidePod(pod: LivePod, facts: PodFacts, now: number): Decision {
  const { metadata, spec, status } = pod;
  if (findCondition(facts.node.status.conditions, "Ready")?.status === "Unknown") {
    return markUnreachable(pod, now);
  }
  // A Pod that is being deleted first ends, which tells its owner, and then goes.
  const removal = metadata.deletionGracePeriodSeconds
    ? [remove(Pod, pod, { gracePeriodSeconds: 0 })]
    : [];
  if (isTerminal(pod)) return { actions: removal };
  if (metadata.deletionTimestamp) return { actions: [...end(pod, facts, {}, now), ...removal] };
  if (facts.admitFailure && !status.startTime) return reject(pod, facts.admitFailure, now);

  const startedAt = Date.parse(status.startTime ?? timestamp(now));
  const deadline = startedAt + (spec.activeDeadlineSeconds ?? Infinity) * 1000;
  if (now >= deadline) {
    const { reason, message } = DEADLINE_EXCEEDED;
    const event = normal(pod, reason, message);
    return { actions: [...end(pod, facts, DEADLINE_EXCEEDED, now), event] };
  }
  const { actions, wakeAt } = advance(pod, facts, now);
  return { actions, wakeAt: earliest([wakeAt, deadline]) };
}

function advance(pod: LivePod, facts: PodFacts, now: number): Decision {
  const { script, admitFailure } = facts;
  const keysOf: KeysOf = (it) => facts.keysOf(it) ?? (facts.creatorOf(it) ? it.keys : undefined);
  const report = (statuses: Statuses, hasSandbox: boolean) =>
    setStatus(Pod, pod, statusOf(pod, facts, { statuses, hasSandbox }, now));
  const hadSandbox = pod.status.podIP !== undefined;

  if (typeof script === "string") {
    const writes = report(hold(pod, { reason: BAD_SCRIPT, message: script }), hadSandbox);
    return { actions: [...writes, warning(pod, BAD_SCRIPT, script)] };
  }
  const unmounted = hadSandbox ? undefined : mountFailure(pod, keysOf);
  if (unmounted) {
    return { actions: [...report(hold(pod), false), warning(pod, "FailedMount", unmounted)] };
  }

  const isDue = script.dueAt <= now;
  const played = play({
    pod,
    now,
    course: script.course,
    isDue,
    grantsResources: !admitFailure,
    obstacleTo: (container) => environmentFailure(pod, container, keysOf),
  });
  const hasEnded = ["Succeeded", "Failed"].includes(phaseOf(played));
  const writes = report(hasEnded ? stop(pod, played, now) : played, true);
  const { initContainerStatuses = [], containerStatuses } = played;
  const events = [...initContainerStatuses, ...containerStatuses].flatMap((it) =>
    failureEvent(pod, it),
  );
  return {
    actions: writes.length > 0 ? [...writes, ...events, ...assumedCreatedEvents(pod, facts)] : [],
    wakeAt: isDue ? earliest(containerStatuses.map((it) => restartsAt(it, pod))) : script.dueAt,
  };
}

/** The Events for the missing ConfigMaps and Secrets that a Pod is started without. */
function assumedCreatedEvents(pod: LivePod, { keysOf, creatorOf }: PodFacts): EventAction[] {
  if (pod.status.phase !== "Pending") return [];
  const messages = requirementsOf(pod).flatMap((requirement) => {
    const role = !keysOf(requirement) && creatorOf(requirement);
    const why = `It is taken to exist, since the Role ${role} lets a container create it.`;
    return role ? `${notFound(requirement)}. ${why}` : [];
  });
  return [...new Set(messages)].map((message) => warning(pod, "AssumedCreated", message));
}

/** The Event for a container that cannot run. */
function failureEvent(pod: LivePod, { name, state }: ContainerStatus): EventAction[] {
  const { reason, message } = state?.waiting ?? {};
  const { metadata } = pod;
  if (reason === CRASH_LOOP) {
    const title = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
    return [
      warning(pod, "BackOff", `Back-off restarting failed container ${name} in pod ${title}`),
    ];
  }
  if (reason === "ImagePullBackOff") return [warning(pod, "Failed", `Error: ${reason}`)];
  return message ? [warning(pod, "Failed", `Error: ${message}`)] : [];
}

function end(pod: LivePod, facts: PodFacts, why: Partial<AdmitFailure>, now: number) {
  const statuses = stop(pod, hold(pod), now);
  const status = statusOf(pod, facts, { statuses, phase: "Failed", hasSandbox: false }, now);
  return setStatus(Pod, pod, { ...status, ...why });
}

function reject(pod: LivePod, { reason, message }: AdmitFailure, now: number): Decision {
  const why = { reason, message: `Pod was rejected: ${message}` };
  const status = { ...pod.status, phase: "Failed", ...why, startTime: timestamp(now) };
  return { actions: [...setStatus(Pod, pod, status), warning(pod, reason, message)] };
}

/** The kubelet of such a Node is silent. This one write is the node controller's in Kubernetes. */
function markUnreachable(pod: LivePod, now: number): Decision {
  const ready = findCondition(pod.status.conditions, "Ready");
  if (ready?.status !== "True") return NOTHING_TO_DO;
  const conditions = withCondition(pod.status.conditions, { ...ready, status: "False" }, now);
  return { actions: setStatus(Pod, pod, { ...pod.status, conditions }) };
}

function statusOf(
  pod: LivePod,
  { node, admitFailure, newAddress }: PodFacts,
  state: Readonly<{ statuses: Statuses; hasSandbox: boolean; phase?: string }>,
  now: number,
): PodStatus {
  const { statuses, hasSandbox, phase = phaseOf(statuses) } = state;
  const { status, spec } = pod;
  const observedGeneration = pod.metadata.generation;
  const isNodeReady = isTrue(node.status.conditions, "Ready");
  const own = conditionsOf(pod, { statuses, phase, hasSandbox, isNodeReady });
  let conditions = status.conditions;
  if (admitFailure && status.startTime)
    own.push({ type: "PodResizePending", status: "True", ...admitFailure });
  else conditions = withoutCondition(conditions, "PodResizePending");
  for (const condition of own) {
    conditions = withCondition(conditions, { ...condition, observedGeneration }, now);
  }

  const hostIP = status.hostIP ?? addressOf(node) ?? "";
  const assign = () => (spec.hostNetwork ? hostIP : newAddress());
  const podIP = status.podIP ?? (hasSandbox ? assign() : undefined);
  return {
    ...status,
    ...statuses,
    phase,
    conditions,
    observedGeneration,
    startTime: status.startTime ?? timestamp(now),
    nominatedNodeName: undefined,
    hostIP,
    hostIPs: status.hostIPs ?? [{ ip: hostIP }],
    podIP,
    podIPs: status.podIPs ?? (podIP ? [{ ip: podIP }] : undefined),
  };
}
