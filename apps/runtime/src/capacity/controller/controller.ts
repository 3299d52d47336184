import { Job } from "@slipway/client/kinds";
import {
  type Controller,
  type KeyedControllerOptions,
  keyedController,
  watch,
} from "@slipway/controller";
import type { Pool } from "../../pool/pool.js";
import { POOLS, RESERVATIONS } from "../api/kinds.js";
import { poolsOf } from "../api/reservation.js";
import { bookerOn } from "../booker.js";
import { JobGate, type JobGateOptions } from "./job-gate.js";
import { JobIndex } from "./job-index.js";
import { PoolReconciler, type PoolReconcilerOptions } from "./pool-reconciler.js";

const POOLS_AT_ONCE = 4;
const JOBS_AT_ONCE = 16;

/** A window may be about to open, so a failure is never left for long. */
const BACKOFF = { maxMs: 30_000 };

export type CapacityOptions = Pick<PoolReconcilerOptions, "onAnswer"> &
  Pick<JobGateOptions, "onGate"> &
  Readonly<{
    workers: Pool;
    onReconcile?: (kind: string, elapsedMs: number) => void;
    /** Is given a way to count the cached Reservations, once there is a cache. */
    onCache?: (reservations: Readonly<{ size: number }>) => void;
  }>;

/** The controllers that book Reservations and gate their Jobs. They serve one run. */
export function capacityControllers(options: CapacityOptions): Controller[] {
  return [poolController(options), jobController(options)];
}

/** Its keys are the names of pools, which need not exist. */
function poolController({ workers, onAnswer, onReconcile, onCache }: CapacityOptions): Controller {
  let reconciler: PoolReconciler;
  return keyedController({
    name: "capacity-pools",
    watches: [watch(POOLS, ({ metadata }) => [metadata.name]), watch(RESERVATIONS, poolsOf)],
    concurrency: POOLS_AT_ONCE,
    backoff: BACKOFF,
    setup({ cluster, cache, clock, signal }) {
      const byPool = cache(RESERVATIONS).index("pool", poolsOf);
      const booker = bookerOn(workers, signal);
      reconciler = new PoolReconciler({ cluster, byPool, booker, clock, signal, onAnswer });
      onCache?.(cache(RESERVATIONS));
    },
    reconcile: scheduled(POOLS.kind, onReconcile, (name) => reconciler.reconcile(name)),
  });
}

function jobController({ onGate, onReconcile }: CapacityOptions): Controller {
  let gate: JobGate;
  return keyedController({
    name: "capacity-jobs",
    reads: [Job, RESERVATIONS, POOLS],
    concurrency: JOBS_AT_ONCE,
    backoff: BACKOFF,
    setup({ enqueue, ...context }) {
      gate = new JobGate({ ...context, index: new JobIndex(context.cache, enqueue), onGate });
    },
    reconcile: scheduled(Job.kind, onReconcile, (key) => gate.reconcile(key)),
  });
}

/** `visit` gives the time at which its key is next due. */
function scheduled(
  kind: string,
  onReconcile: CapacityOptions["onReconcile"],
  visit: (key: string) => Promise<number>,
): KeyedControllerOptions["reconcile"] {
  return async (key, { clock }) => {
    const startedAt = clock.now();
    try {
      const dueAt = await visit(key);
      return dueAt === Infinity ? undefined : { requeueAfter: Math.max(0, dueAt - clock.now()) };
    } finally {
      onReconcile?.(kind, clock.now() - startedAt);
    }
  };
}
