// How many replicas each ReplicaSet of a Deployment should have next.
import { sum } from "../counting.js";
import {
  annotatedCount,
  DESIRED_REPLICAS,
  isEmpty,
  isRecreate,
  type LiveReplicaSet,
  MAX_REPLICAS,
  type Rollout,
  sizeOf,
} from "./rollout.js";

/** The ReplicaSets that are left out keep their size. */
export type Sizes = ReadonlyMap<LiveReplicaSet, number>;

const NO_CHANGE: Sizes = new Map();

const hasReplicas = (set: LiveReplicaSet): boolean => sizeOf(set) > 0;

/** A status lags behind a scale-down, and may still count Pods that are on their way out. */
const availableIn = (set: LiveReplicaSet): number =>
  Math.min(sizeOf(set), set.status.availableReplicas ?? 0);

const emptied = (sets: readonly LiveReplicaSet[]): Sizes =>
  new Map(sets.filter(hasReplicas).map((set) => [set, 0]));

/** The size of the current ReplicaSet, with all the room that the others leave it. */
export function roomForCurrent({ deployment, replicas, maxReplicas, current, old }: Rollout) {
  if (isRecreate(deployment)) return replicas;
  return Math.min(replicas, Math.max(sizeOf(current), maxReplicas - sum(old, sizeOf)));
}

/** The next step of a rolling update: up where there is room, and otherwise down where it is safe. */
export function rollingSizes(rollout: Rollout, current: LiveReplicaSet): Sizes {
  const room = roomForCurrent(rollout);
  if (room !== sizeOf(current)) return new Map([[current, room]]);

  const { old, minAvailable } = rollout;
  const sizes = new Map<LiveReplicaSet, number>();
  let spare = sum(old, sizeOf) + availableIn(current) - minAvailable;
  // Unavailable replicas go first, since losing them costs nothing.
  for (const floorOf of [availableIn, () => 0]) {
    for (const set of old) {
      const size = sizes.get(set) ?? sizeOf(set);
      const cut = Math.min(spare, size - floorOf(set));
      if (cut <= 0) continue;
      sizes.set(set, size - cut);
      spare -= cut;
    }
  }
  return sizes;
}

/** For `Recreate`: all old Pods must have ended before a new one starts. Undefined once they have. */
export function drainingSizes(
  { old }: Rollout,
  hasRunningPods: (set: LiveReplicaSet) => boolean,
): Sizes | undefined {
  return old.every((set) => isEmpty(set) && !hasRunningPods(set)) ? undefined : emptied(old);
}

/** Whether `replicas` has changed since the ReplicaSets were last sized. */
export function isRescaled({ all, replicas }: Rollout): boolean {
  const wasSizedFor = (set: LiveReplicaSet) => annotatedCount(set, DESIRED_REPLICAS) ?? replicas;
  return all.some((set) => hasReplicas(set) && wasSizedFor(set) !== replicas);
}

/** Follows `replicas` without advancing the rollout. */
export function scaledSizes(rollout: Rollout): Sizes {
  const { deployment, replicas, all, current, old } = rollout;
  const active = all.filter(hasReplicas);
  if (active.length <= 1) {
    const only = active[0] ?? current ?? old.at(-1);
    const needsSizing = only && (sizeOf(only) !== replicas || isRescaled(rollout));
    return needsSizing ? new Map([[only, replicas]]) : NO_CHANGE;
  }
  const isSaturated =
    current &&
    sizeOf(current) === replicas &&
    availableIn(current) === replicas &&
    annotatedCount(current, DESIRED_REPLICAS) === replicas;
  if (isSaturated) return emptied(old);
  return isRecreate(deployment) ? NO_CHANGE : proportionalSizes(rollout, active);
}

/** In mid-rollout, each ReplicaSet keeps its share, so that a bad one grows no more than a good one. */
function proportionalSizes(rollout: Rollout, active: readonly LiveReplicaSet[]): Sizes {
  const total = rollout.replicas === 0 ? 0 : rollout.maxReplicas;
  const change = total - sum(active, sizeOf);
  // Among equals, the newer gains first and the older loses first.
  const byAge = change > 0 ? active.toReversed() : active;
  const largestFirst = byAge.toSorted((a, b) => sizeOf(b) - sizeOf(a));

  let left = change;
  const sizes = largestFirst.map((set) => {
    const formerTotal = annotatedCount(set, MAX_REPLICAS) || rollout.deployment.status.replicas;
    const share = formerTotal ? Math.round((sizeOf(set) * total) / formerTotal) : sizeOf(set);
    const wanted = left === 0 ? 0 : (total && share) - sizeOf(set);
    const granted = change > 0 ? Math.min(wanted, left) : Math.max(wanted, left);
    left -= granted;
    return [set, sizeOf(set) + granted] as const;
  });
  // What rounding has left over goes to the largest.
  return new Map(sizes.map(([set, size], at) => [set, at === 0 ? Math.max(0, size + left) : size]));
}
