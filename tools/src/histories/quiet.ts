import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster, Resource } from "@slipway/client";
import { Pod } from "@slipway/client/kinds";
import { Informer } from "@slipway/controller";
import { KINDS } from "./manifests.js";

/**
 * Real controllers cannot be asked whether they are done, so a namespace counts as settled once
 * nothing in it has changed for `quietMs`.
 */
export async function watchForQuiet(cluster: Cluster, quietMs: number, signal: AbortSignal) {
  const lastChanges = new Map<string | undefined, number>();
  const kinds: Resource[] = [Pod, ...Object.values(KINDS)];
  const informers = kinds.map((kind) => {
    const informer = new Informer(cluster, kind, { signal });
    informer.subscribe(({ previous, current = previous }) => {
      lastChanges.set(current?.metadata.namespace, performance.now());
    });
    return informer.synced;
  });
  await Promise.all(informers);

  return async (namespace: string): Promise<void> => {
    for (let leftMs = quietMs; leftMs > 0; ) {
      await sleep(leftMs, undefined, { signal });
      leftMs = (lastChanges.get(namespace) ?? 0) + quietMs - performance.now();
    }
  };
}
