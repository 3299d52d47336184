// The arithmetic and the orders that all workloads share.
import { earliest, type Live } from "../shared/actions.js";
import { availableAt, isAvailable, isReady, type LivePod } from "../shared/pods.js";

/** The most Pods that one decision creates or deletes. Their changes bring on the next decision. */
export const BURST = 500;

export function sum<T>(items: readonly T[], amountOf: (item: T) => number | undefined): number {
  return items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
}

export function count<T>(items: readonly T[], matches: (item: T) => boolean): number {
  return sum(items, (item) => Number(matches(item)));
}

/** `wakeAt` is when the next ready Pod has been so for `minReadySeconds`. */
export function readiness(pods: readonly LivePod[], minReadySeconds = 0, now: number) {
  const ready = pods.filter(isReady);
  const isWaiting = (pod: LivePod) => !isAvailable(pod, minReadySeconds, now);
  const waiting = minReadySeconds > 0 ? ready.filter(isWaiting) : [];
  return {
    ready: ready.length,
    available: ready.length - waiting.length,
    wakeAt: earliest(waiting.map((pod) => availableAt(pod, minReadySeconds))),
  };
}

export function createdAt({ metadata }: Live): number {
  return Date.parse(metadata.creationTimestamp);
}

/** Ascending by the first rank that differs, and by name if none does. */
export function sortedBy<T extends Live>(
  objects: readonly T[],
  ranksOf: (object: T) => readonly (number | bigint)[],
): T[] {
  const ranked = objects.map((object) => ({ object, ranks: ranksOf(object) }));
  ranked.sort((a, b) => {
    const at = a.ranks.findIndex((rank, index) => rank !== b.ranks[index]);
    if (at >= 0) return (a.ranks[at] ?? 0) < (b.ranks[at] ?? 0) ? -1 : 1;
    return a.object.metadata.name < b.object.metadata.name ? -1 : 1;
  });
  return ranked.map(({ object }) => object);
}
