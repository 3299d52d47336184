import { type Cluster, hasReason, type KubeObject, nameOf, timestamp } from "@slipway/client";
import { type Clock, systemClock } from "@slipway/core";
import { WorkQueue } from "@slipway/fifo";
import { Informer } from "../cluster/informer.js";
import { type LoopOptions, reconcileLoop } from "../cluster/reconcile-loop.js";
import { SIMULATIONS } from "./statuses.js";

const FIELD_MANAGER = "slipway-simulation";
const CONCURRENCY = 32;

export type SimulationOptions = Omit<LoopOptions, "concurrency"> & Readonly<{ clock?: Clock }>;

/** Marks workloads ready without running them, until the signal aborts. */
export async function runSimulation(cluster: Cluster, options: SimulationOptions): Promise<void> {
  const { signal, clock = systemClock } = options;
  const loops = SIMULATIONS.map(async ([resource, simulate]) => {
    const statusFor = (object: KubeObject | undefined) =>
      object && !object.metadata.deletionTimestamp && simulate(object, timestamp(clock.now()));
    const queue = new WorkQueue({ clock });
    const informer = new Informer(cluster, resource, {
      signal,
      clock,
      onChange: ({ key, current }) => statusFor(current) && queue.add(key),
    });

    async function reconcile(key: string): Promise<void> {
      const object = informer.get(key);
      const status = statusFor(object);
      if (!object || !status) return;
      const body = { metadata: { resourceVersion: object.metadata.resourceVersion ?? "" }, status };
      const write = { fieldManager: FIELD_MANAGER, subresource: "status", signal } as const;
      await cluster
        .patch(resource, nameOf(object), { type: "merge", body }, write)
        .catch((error) => {
          // Either way the informer is about to bring the object's newer state.
          if (!hasReason(error, "Conflict", "NotFound")) throw error;
        });
    }
    await reconcileLoop(queue, reconcile, { ...options, concurrency: CONCURRENCY });
    await informer.stopped;
  });
  await Promise.all(loops);
}
