import { Pod } from "@slipway/client/kinds";
import { type Controller, keyedController } from "@slipway/controller";
import { Scheduler } from "./scheduler.js";
import { WORLD_KINDS } from "./world.js";
import { SCHEDULER_NAME } from "./writes.js";

export function schedulerControllers(): Controller[] {
  let scheduler: Scheduler;
  return [
    keyedController({
      name: SCHEDULER_NAME,
      reads: [Pod, ...WORLD_KINDS],
      concurrency: 64,
      // Kubernetes' own delays, after a Binding that was refused.
      backoff: { baseMs: 1000, maxMs: 10_000 },
      setup(context) {
        scheduler = new Scheduler(context);
      },
      reconcile: (key) => scheduler.reconcile(key),
    }),
  ];
}
