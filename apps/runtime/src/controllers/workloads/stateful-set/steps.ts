// The next writes to a StatefulSet's Pods: fill the range, empty what is beyond it, then update.
import { Pod } from "@slipway/client/kinds";
import { type Action, create, patch, remove, type Step, type Write } from "../../shared/actions.js";
import { isActive, isAvailable, isTerminal, type LivePod } from "../../shared/pods.js";
import { BURST, count } from "../counting.js";
import { type ClaimLookup, Claims } from "./claims.js";
import {
  identityLabels,
  isInRange,
  type LiveStatefulSet,
  POD_NAME_LABEL,
  podAt,
  podEvents,
  type Revision,
  rangeOf,
  revisionOf,
} from "./identity.js";

export type Members = Readonly<{
  set: LiveStatefulSet;
  /** By ordinal. */
  pods: ReadonlyMap<number, LivePod>;
  /** What the Pods had before the update that is under way. */
  current: Revision;
  update: Revision;
  claimNamed: ClaimLookup;
  now: number;
}>;

/** What is to be done for an ordinal that is not yet as it should be. Nothing, if it takes time. */
type Task = Readonly<{ claims?: readonly Action[]; pod?: Write }>;

const WAIT: Task = {};

export function podSteps(members: Members): Step[] {
  const isParallel = members.set.spec.podManagementPolicy === "Parallel";
  const tasks: Task[] = [];
  for (const task of scalingTasks(members, isParallel)) {
    if (isParallel && task === WAIT) continue;
    tasks.push(task);
    if (!isParallel || tasks.length === BURST) break;
  }
  // A claim must have its owner before its Pod goes.
  const repairs = [...members.pods].flatMap(([ordinal, pod]) => repair(members, ordinal, pod));
  const claims = tasks.flatMap((task) => task.claims ?? []);
  const pods = tasks.length > 0 ? tasks.flatMap((task) => task.pod ?? []) : nextUpdate(members);
  return [repairs, claims, pods];
}

/** In the order that `OrderedReady` keeps. It is lazy, since the range may be vast. */
function* scalingTasks(members: Members, isParallel: boolean): Generator<Task> {
  const { set, pods } = members;
  const { start, end } = rangeOf(set);
  const firstUpdated = start + heldBack(members);
  for (let ordinal = start; ordinal < end; ordinal++) {
    const pod = pods.get(ordinal);
    if (!pod) yield creation(members, ordinal, ordinal < firstUpdated ? "current" : "update");
    else if (isTerminal(pod)) yield deletion(set, ordinal, pod);
    else if (!isHealthy(members, pod)) yield WAIT;
  }

  const surplus = [...pods].filter(([ordinal]) => !isInRange(set, ordinal));
  surplus.sort(([a], [b]) => b - a);
  const lowestUnhealthy = surplus.findLast(([, pod]) => !isHealthy(members, pod))?.[1];
  for (const [ordinal, pod] of surplus) {
    // In order, an unhealthy Pod goes only if all those below it are healthy.
    const mayGo = isParallel || isHealthy(members, pod) || pod === lowestUnhealthy;
    yield mayGo ? deletion(set, ordinal, pod) : WAIT;
  }
}

/** How many of the first ordinals get the current revision when their Pod is made anew. */
function heldBack({ set, pods, current }: Members): number {
  const { type, rollingUpdate } = set.spec.updateStrategy ?? {};
  if (type === "OnDelete") return 0;
  if (rollingUpdate) return rollingUpdate.partition ?? 0;
  return count([...pods.values()], (pod) => isAt(pod, current));
}

export function isAt(pod: LivePod, revision: Revision): boolean {
  return !pod.metadata.deletionTimestamp && revisionOf(pod) === revision.name;
}

/** From the highest ordinal down to the partition, one Pod at a time. */
function nextUpdate(members: Members): Write[] {
  const { set, pods, update } = members;
  const { type, rollingUpdate } = set.spec.updateStrategy ?? {};
  if (type === "OnDelete") return [];
  const { start, end } = rangeOf(set);
  for (let ordinal = end - 1; ordinal >= start + (rollingUpdate?.partition ?? 0); ordinal--) {
    const pod = pods.get(ordinal);
    if (!pod || pod.metadata.deletionTimestamp) break;
    if (!isAt(pod, update)) return [remove(Pod, pod, podEvents(set, "Delete", ordinal))];
    if (!isHealthy(members, pod)) break;
  }
  return [];
}

function isHealthy({ set, now }: Members, pod: LivePod): boolean {
  return isActive(pod) && isAvailable(pod, set.spec.minReadySeconds, now);
}

function creation(members: Members, ordinal: number, revision: "current" | "update"): Task {
  const { set, claimNamed } = members;
  const claims = new Claims(set, ordinal, claimNamed);
  const { obstacle } = claims;
  if (obstacle) return { claims: obstacle };
  const pod = podAt(set, ordinal, members[revision]);
  return {
    claims: claims.createMissing(),
    pod: create(Pod, pod, podEvents(set, "Create", ordinal)),
  };
}

function deletion(set: LiveStatefulSet, ordinal: number, pod: LivePod): Task {
  if (pod.metadata.deletionTimestamp) return WAIT;
  return { pod: remove(Pod, pod, podEvents(set, "Delete", ordinal)) };
}

/** Restores a Pod's identity label, the claims that it waits for, and the owners of its claims. */
function repair({ set, claimNamed }: Members, ordinal: number, pod: LivePod): Write[] {
  const claims = new Claims(set, ordinal, claimNamed);
  const writes = claims.applyRetention(pod);
  if (!isActive(pod) || !isInRange(set, ordinal)) return writes;
  if (pod.status.phase === "Pending") writes.push(...claims.createMissing());
  if (pod.metadata.labels?.[POD_NAME_LABEL] !== pod.metadata.name) {
    const metadata = { labels: identityLabels(set, ordinal) };
    writes.push(patch(Pod, pod, { metadata }, podEvents(set, "Update", ordinal)));
  }
  return writes;
}
