import { Job } from "@slipway/client/kinds";
import {
  type Controller,
  type KeyedControllerOptions,
  keyedController,
  type SetupContext,
  watch,
} from "@slipway/controller";
import type { Pool } from "../../pool/pool.js";
import { POOLS, RESERVATIONS } from "../api/kinds.js";
import { poolsOf } from "../api/reservation.js";
import { bookerOn } from "../booker.js";
import { Completions } from "./completions.js";
import { GUARD_KEY, Guard } from "./guard.js";
import { JobGate } from "./job-gate.js";
import { JobIndex } from "./job-index.js";
import { JobWriter, type JobWriterOptions } from "./job-writer.js";
import { NodeReader } from "./node-reader.js";
import { PodWatcher } from "./pod-watcher.js";
import { PoolReconciler, type PoolReconcilerOptions } from "./pool-reconciler.js";

const POOLS_AT_ONCE = 4;
const JOBS_AT_ONCE = 16;

/** A window may be about to open, so a failure is never left for long. */
const BACKOFF = { maxMs: 30_000 };

export type CapacityOptions = Pick<PoolReconcilerOptions, "onAnswer"> &
  Pick<JobWriterOptions, "onGate"> &
  Readonly<{
    workers: Pool;
    onReconcile?: (kind: string, elapsedMs: number) => void;
    /** Is given a way to count the cached Reservations, once there is a cache. */
    onCache?: (reservations: Readonly<{ size: number }>) => void;
  }>;

/** The controllers that book Reservations and gate their Jobs. They serve one run. */
export function capacityControllers(options: CapacityOptions): Controller[] {
  let pods: PodWatcher | undefined;
  const podsIn = (context: SetupContext): PodWatcher => {
    pods ??= new PodWatcher(context);
    return pods;
  };
  return [poolController(options, podsIn), jobController(options, podsIn)];
}

type PodsIn = (context: SetupContext) => PodWatcher;

/** Its keys are the names of pools, which need not exist. */
function poolController(options: CapacityOptions, podsIn: PodsIn): Controller {
  const { workers, onAnswer, onReconcile, onCache } = options;
  let reconciler: PoolReconciler;
  return keyedController({
    name: "capacity-pools",
    watches: [watch(POOLS, ({ metadata }) => [metadata.name]), watch(RESERVATIONS, poolsOf)],
    reads: [Job],
    concurrency: POOLS_AT_ONCE,
    backoff: BACKOFF,
    setup(context) {
      const { cluster, cache, clock, signal, enqueue } = context;
      const pods = podsIn(context);
      pods.subscribe((concernedPools) => concernedPools.forEach(enqueue));
      const completions = new Completions(context, (it) => poolsOf(it).forEach(enqueue));
      reconciler = new PoolReconciler({
        cluster,
        byPool: cache(RESERVATIONS).index("pool", poolsOf),
        booker: bookerOn(workers, signal),
        clock,
        signal,
        finishedAt: (reservation) => completions.finishedAt(reservation),
        census: () => pods.census,
        onAnswer,
      });
      onCache?.(cache(RESERVATIONS));
    },
    reconcile: scheduled(POOLS.kind, onReconcile, (name) => reconciler.reconcile(name)),
  });
}

/** Its keys are those of Jobs, and one for all the Jobs that a guard decides on together. */
function jobController({ onGate, onReconcile }: CapacityOptions, podsIn: PodsIn): Controller {
  let gate: JobGate;
  let guard: Guard;
  const visit = (key: string) => (key === GUARD_KEY ? guard.reconcile() : gate.reconcile(key));
  return keyedController({
    name: "capacity-jobs",
    reads: [Job, RESERVATIONS, POOLS],
    concurrency: JOBS_AT_ONCE,
    backoff: BACKOFF,
    setup(context) {
      const index = new JobIndex();
      index.follow(context.cache, (job) => context.enqueue(job));
      const writer = new JobWriter({ ...context, onGate });
      const nodes = new NodeReader(context);
      guard = new Guard({ ...context, index, writer, nodes, pods: podsIn(context) });
      gate = new JobGate({ ...context, index, writer, guard });
    },
    reconcile: scheduled(Job.kind, onReconcile, visit),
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
