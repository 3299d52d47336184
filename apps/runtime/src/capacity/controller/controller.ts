import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { parseKey } from "@slipway/bimultimap";
import { type Cluster, hasReason, type KubeObject, keyOf, type Resource } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import { type Clock, systemClock } from "@slipway/core";
import { WorkQueue } from "@slipway/fifo";
import { Informer, type InformerChange } from "../../cluster/informer.js";
import { reconcileLoop } from "../../cluster/reconcile-loop.js";
import { qualified } from "../../conventions/resources.js";
import type { Pool } from "../../pool/pool.js";
import { type CapacityPool, POOLS, RESERVATIONS, type Reservation } from "../api/kinds.js";
import { bookerOn } from "../booker.js";
import { CapacityError } from "../errors.js";
import { JobGate } from "./job-gate.js";
import { PoolReconciler } from "./pool-reconciler.js";
import { ReservationIndex } from "./reservation-index.js";

const POOLS_AT_ONCE = 4;
const JOBS_AT_ONCE = 16;

/** A window may be about to open, so a failure is never left for long. */
const MAX_BACKOFF_MS = 30_000;

export type ControllerOptions = Readonly<{
  cluster: Cluster;
  workers: Pool;
  clock?: Clock;
  /** Hears each failure. The controller tries again by itself. */
  onError?: (error: unknown, key: string) => void;
  /** Hears each Reservation whose status was written. */
  onAnswer?: (reservation: Reservation) => void;
  /** Hears each Job that was suspended or released. */
  onGate?: (job: KubeObject, isSuspended: boolean) => void;
  onReconcile?: (kind: string, elapsedMs: number) => void;
}>;

/** Books Reservations and gates their Jobs, from when it is made until it is stopped. */
export class CapacityController {
  /** Resolves once it has read the cluster. If that fails it rejects, and nothing is done. */
  readonly started: Promise<void>;
  readonly #options: ControllerOptions & { clock: Clock };
  readonly #stopping = new AbortController();
  readonly #pools: WorkQueue<string>;
  readonly #jobs: WorkQueue<string>;
  readonly #index: ReservationIndex;
  readonly #running: Promise<unknown>[] = [];
  /** Called when the next reconciliation ends. */
  readonly #progress: (() => void)[] = [];

  constructor(options: ControllerOptions) {
    const { clock = systemClock } = options;
    this.#options = { ...options, clock };
    this.#pools = new WorkQueue({ clock, backoff: { maxMs: MAX_BACKOFF_MS } });
    this.#jobs = new WorkQueue({ clock, backoff: { maxMs: MAX_BACKOFF_MS } });
    this.#index = new ReservationIndex(({ pools, jobs }) => {
      for (const pool of pools) this.#pools.add(pool);
      for (const job of jobs) this.#jobs.add(job);
    });
    setMaxListeners(0, this.#stopping.signal);
    this.started = this.#start();
  }

  /** Keys that are waiting or in work. Those that wait for a time do not count. */
  get backlog(): number {
    return this.#pools.size + this.#pools.inWork + this.#jobs.size + this.#jobs.inWork;
  }

  get reservations(): number {
    return this.#index.size;
  }

  /** Finishes the work in hand and what follows from it, unless `patience` runs out, then stops. */
  async drain(patience: AbortSignal): Promise<void> {
    const stop = (): void => this.#abort();
    patience.addEventListener("abort", stop);
    await this.started.catch(stop);
    if (patience.aborted) stop();
    // Each turn lets the watches deliver what the last writes caused.
    await nextTurn();
    while (this.backlog > 0 && !this.#stopping.signal.aborted) {
      await new Promise<void>((resolve) => this.#progress.push(resolve));
      await nextTurn();
    }
    patience.removeEventListener("abort", stop);
    await this.stop();
  }

  /** Cuts off the work in hand, which is safe: the next start picks it up. */
  async stop(): Promise<void> {
    this.#abort();
    await this.started.catch(() => {});
    await Promise.all(this.#running);
  }

  async #start(): Promise<void> {
    const index = this.#index;
    const pools = this.#follow(POOLS, ({ key }) => this.#pools.add(parseKey(key).name));
    const reservations = this.#follow(RESERVATIONS, ({ key, current }) => {
      index.setReservation(parseKey(key), current as Reservation | undefined);
    });
    const jobs = this.#follow(Job, ({ key, current }) => {
      index.setJob(parseKey(key), current);
      this.#jobs.add(key);
    });
    await Promise.all([pools.synced, reservations.synced, jobs.synced]).catch((error) => {
      this.#abort();
      throw hasReason(error, "NotFound") ? crdsMissing() : error;
    });

    const shared = { ...this.#options, index, signal: this.#stopping.signal };
    const booker = bookerOn(shared.workers, shared.signal);
    const reconciler = new PoolReconciler({ ...shared, booker });
    const capacityOf = (name: string) =>
      (pools.get(keyOf({ namespace: "", name })) as CapacityPool | undefined)?.spec.capacity;
    const gate = new JobGate({ ...shared, capacityOf });
    this.#work(POOLS, this.#pools, POOLS_AT_ONCE, (name) => reconciler.reconcile(name));
    this.#work(Job, this.#jobs, JOBS_AT_ONCE, (key) => gate.reconcile(key, jobs.get(key)));
  }

  #follow(resource: Resource, onChange: (change: InformerChange) => void): Informer {
    const { cluster, clock, onError } = this.#options;
    const key = qualified(resource.plural, resource.group);
    const informer = new Informer(cluster, resource, {
      clock,
      signal: this.#stopping.signal,
      onChange,
      onError: (error) => onError?.(hasReason(error, "NotFound") ? crdsMissing() : error, key),
    });
    this.#running.push(informer.stopped);
    return informer;
  }

  /** `reconcile` gives the time at which its key is next due. */
  #work(
    { kind }: Resource,
    queue: WorkQueue<string>,
    concurrency: number,
    reconcile: (key: string) => Promise<number>,
  ): void {
    const { clock, onError, onReconcile } = this.#options;
    const visit = async (key: string): Promise<void> => {
      const startedAt = clock.now();
      try {
        const dueAt = await reconcile(key);
        if (dueAt !== Infinity) queue.addAfter(key, Math.max(0, dueAt - clock.now()));
      } finally {
        onReconcile?.(kind, clock.now() - startedAt);
        this.#notify();
      }
    };
    const report = (error: unknown, key: string): void => {
      // Losing a race is routine, and the watch brings the winner's write.
      if (!hasReason(error, "Conflict", "NotFound")) onError?.(error, `${kind} ${key}`);
    };
    const { signal } = this.#stopping;
    this.#running.push(reconcileLoop(queue, visit, { signal, concurrency, onError: report }));
  }

  #abort(): void {
    this.#stopping.abort();
    this.#notify();
  }

  #notify(): void {
    for (const resolve of this.#progress.splice(0)) resolve();
  }
}

function crdsMissing(): CapacityError {
  const advice = "Install them with: slipway controller --install-crds";
  return new CapacityError("CRDS_MISSING", `The cluster lacks Slipway's CRDs. ${advice}`);
}
