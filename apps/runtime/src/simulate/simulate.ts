import { hasReason, type KubeObject, nameOf, type Resource, timestamp } from "@slipway/client";
import { type Controller, keyedController } from "@slipway/controller";
import type { Clock } from "@slipway/core";
import { SIMULATIONS } from "./statuses.js";

const WRITE = { fieldManager: "slipway-simulation", subresource: "status" } as const;
const CONCURRENCY = 32;

/** The controllers that mark workloads ready without running them. By default, for every kind. */
export function simulationControllers(kinds?: readonly Resource[]): Controller[] {
  const chosen = SIMULATIONS.filter(([resource]) => kinds?.includes(resource) ?? true);
  return chosen.map(([resource, simulate]) => {
    const statusFor = (object: KubeObject | undefined, clock: Clock) =>
      object && !object.metadata.deletionTimestamp && simulate(object, timestamp(clock.now()));
    return keyedController({
      name: `simulated-${resource.plural}`,
      reads: [resource],
      concurrency: CONCURRENCY,
      setup({ cache, clock, enqueue }) {
        cache(resource).subscribe(({ key, current }) => statusFor(current, clock) && enqueue(key));
      },
      async reconcile(key, { cache, clock, cluster }) {
        const object = cache(resource).get(key);
        const status = statusFor(object, clock);
        if (!object || !status) return;
        const body = { metadata: { resourceVersion: object.metadata.resourceVersion }, status };
        await cluster
          .patch(resource, nameOf(object), { type: "merge", body }, WRITE)
          .catch((error) => {
            // Either way the watch is about to bring the object's newer state.
            if (!hasReason(error, "Conflict", "NotFound")) throw error;
          });
      },
    });
  });
}
