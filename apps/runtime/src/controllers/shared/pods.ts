import type { ObjectOf, Stored } from "@slipway/client";
import type { Pod } from "@slipway/client/kinds";
import { findCondition, isTrue } from "../../conventions/conditions.js";

export type LivePod = Stored<ObjectOf<typeof Pod>>;

export function isTerminal({ status }: LivePod): boolean {
  return status.phase === "Succeeded" || status.phase === "Failed";
}

/** Being deleted, and not yet ended. */
export function isTerminating(pod: LivePod): boolean {
  return !isTerminal(pod) && pod.metadata.deletionTimestamp !== undefined;
}

/** It counts as a replica. */
export function isActive(pod: LivePod): boolean {
  return !isTerminal(pod) && pod.metadata.deletionTimestamp === undefined;
}

export function isReady({ status }: LivePod): boolean {
  return isTrue(status.conditions, "Ready");
}

/** From when a Pod counts as available, in epoch ms. Undefined if it is not ready. */
export function availableAt(pod: LivePod, minReadySeconds = 0): number | undefined {
  const ready = findCondition(pod.status.conditions, "Ready");
  if (ready?.status !== "True") return undefined;
  if (minReadySeconds === 0) return 0;
  return Date.parse(ready.lastTransitionTime ?? "") + minReadySeconds * 1000 || undefined;
}

export function isAvailable(pod: LivePod, minReadySeconds: number | undefined, now: number) {
  return (availableAt(pod, minReadySeconds) ?? Infinity) <= now;
}
