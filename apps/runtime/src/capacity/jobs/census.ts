// The Pods that ask for guarded resources. Those that belong to no Job cannot be suspended.
import { conditionOf, type KubeObject } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type { Amount } from "@slipway/rle-alloc";
import { valueAt } from "../../conventions/value-at.js";
import type { CapacityPool, UnguardedPods } from "../api/kinds.js";
import { MAX_NAMED_PODS } from "../api/limits.js";
import { formatLike, only } from "../booking/amounts.js";
import { podDemand } from "./demand.js";
import { guardedBy } from "./room.js";

export type GuardedPod = Readonly<{
  demand: Amount;
  /** The uid of the Job that controls it. */
  job?: string;
  node?: string;
  /** The scheduler has turned down one that is `short` for want of a guarded resource, and one that is `refused` for other reasons. */
  state: "new" | "short" | "refused" | "placed" | "leaving";
}>;

export type Census = Readonly<{
  /** By `namespace/name`. */
  pods: ReadonlyMap<string, GuardedPod>;
  /** Why the Pods cannot be listed. */
  problem?: string;
}>;

/** Undefined for a Pod that has ended, or asks for none of these resources. */
export function guardedPodOf(pod: KubeObject, guarded: readonly string[]): GuardedPod | undefined {
  const phase = valueAt(pod, "status", "phase");
  const demand = podDemand(pod, guarded);
  const names = Object.keys(demand);
  if (phase === "Succeeded" || phase === "Failed" || names.length === 0) return undefined;
  const owner = pod.metadata.ownerReferences?.find(({ apiVersion, kind, controller }) => {
    return controller && kind === "Job" && apiVersion === "batch/v1";
  });
  const node = valueAt(pod, "spec", "nodeName") as string | undefined;
  return { demand, job: owner?.uid, node, state: stateOf(pod, node, names) };
}

function stateOf(pod: KubeObject, node: string | undefined, names: string[]): GuardedPod["state"] {
  if (pod.metadata.deletionTimestamp) return "leaving";
  if (node) return "placed";
  const { status, message = "" } = conditionOf(pod, "PodScheduled") ?? {};
  if (status !== "False") return "new";
  return names.some((name) => message.includes(`Insufficient ${name}`)) ? "short" : "refused";
}

/**
 * What each Pod holds outside any Job. One with no Node holds nothing, and may never get one, so no Job's
 * Pods are ended for it. Only while no Pod at all has a Node, as with no scheduler, do new ones count.
 */
export function unguardedIn({ pods }: Census): Map<string, Amount> {
  const isAnyPlaced = [...pods.values()].some(({ node }) => node);
  const holders = [...pods].filter(([, { job, node, state }]) => {
    return job === undefined && (isAnyPlaced ? node : state === "new");
  });
  return new Map(holders.map(([key, { demand }]) => [key, demand]));
}

export function totalOf(amounts: Iterable<Amount>): Amount {
  const total = new Map<string, bigint>();
  for (const amount of amounts) {
    for (const [name, value] of Object.entries(amount)) {
      total.set(name, (total.get(name) ?? 0n) + value);
    }
  }
  return Object.fromEntries(total);
}

/** Undefined if none asks for what this pool guards. */
export function unguardedPodsOf(census: Census, pool: CapacityPool): UnguardedPods | undefined {
  const guarded = guardedBy(pool);
  const askers = [...unguardedIn(census)].filter(([, demand]) =>
    guarded.some((it) => Object.hasOwn(demand, it)),
  );
  if (askers.length === 0) return undefined;
  const total = only(totalOf(askers.map(([, demand]) => demand)), guarded);
  const resources = Object.entries(total).map(([name, amount]) => {
    return [name, formatLike(amount, getOwn(pool.spec.capacity, name))];
  });
  const names = askers.map(([key]) => key).sort();
  return {
    count: names.length,
    resources: Object.fromEntries(resources),
    names: names.slice(0, MAX_NAMED_PODS),
  };
}
