import { type Cluster, hasReason, type Resource } from "@slipway/client";
import { type Clock, messageOf } from "@slipway/core";
import { WorkQueue } from "@slipway/fifo";
import type { CacheView } from "../cache/shared-cache.js";
import { FinalError } from "../errors.js";
import type { Logger } from "../log.js";

/** Losing a race is routine, and the winner's write soon arrives. Past this many it is news. */
const QUIET_CONFLICTS = 5;
/** The share of a backoff that may be cut off at random, so that keys do not return in step. */
const JITTER = 0.1;

/** What a controller works with for as long as its run leads. */
export type Surroundings = Readonly<{
  cluster: Cluster;
  view: CacheView;
  clock: Clock;
  signal: AbortSignal;
  log: Logger;
  enqueue: (key: string) => void;
}>;

/** Gives the delay until the key's next reconcile, in ms. `failures` counts those in a row so far. */
export type Reconciler = (key: string, failures: number) => Promise<number | undefined>;

export type LoopPlan = Readonly<{
  cached: readonly Resource[];
  concurrency: number;
  backoff: Readonly<{ baseMs: number; maxMs: number }>;
  /** Called once the cache is filled. It subscribes to what concerns the controller. */
  attach(surroundings: Surroundings): Reconciler | Promise<Reconciler>;
}>;

export type Outcome = "success" | "requeue_after" | "error" | "final";

export interface LoopObserver {
  added(key: string): void;
  /** Returns the function to call when that reconcile ends. */
  began(key: string): (outcome: Outcome) => void;
}

export function isRoutine(error: unknown, failures: number): boolean {
  return hasReason(error, "Conflict") && failures < QUIET_CONFLICTS;
}

/** One controller's queue and workers. */
export class Loop {
  readonly #plan: LoopPlan;
  readonly #surroundings: Surroundings;
  readonly #queue: WorkQueue<string>;
  /** Counted here, since each reconcile cancels its key's timer, and the queue's count with it. */
  readonly #failures = new Map<string, number>();
  readonly #observer: LoopObserver | undefined;
  readonly #onProgress: () => void;

  constructor(
    plan: LoopPlan,
    surroundings: Omit<Surroundings, "enqueue">,
    { observer, onProgress }: Readonly<{ observer?: LoopObserver; onProgress: () => void }>,
  ) {
    this.#plan = plan;
    this.#queue = new WorkQueue({ clock: surroundings.clock });
    this.#observer = observer;
    this.#onProgress = onProgress;
    const enqueue = (key: string): void => {
      observer?.added(key);
      this.#queue.add(key);
    };
    this.#surroundings = { ...surroundings, enqueue };
  }

  get queued(): number {
    return this.#queue.size;
  }

  get inWork(): number {
    return this.#queue.inWork;
  }

  async attach(): Promise<Reconciler> {
    await this.#surroundings.view.synced;
    return this.#plan.attach(this.#surroundings);
  }

  /** Begins no reconcile after `stop`, and resolves once none is in work. */
  async work(reconcile: Reconciler, stop: AbortSignal): Promise<void> {
    const queue = this.#queue;
    if (stop.aborted) queue.shutDown();
    stop.addEventListener("abort", () => queue.shutDown(), { once: true });
    const worker = async (): Promise<void> => {
      for (let key = await queue.take(); key !== undefined; key = await queue.take()) {
        if (!stop.aborted) await this.#visit(reconcile, key);
        queue.done(key);
        this.#onProgress();
      }
    };
    await Promise.all(Array.from({ length: this.#plan.concurrency }, worker));
  }

  async #visit(reconcile: Reconciler, key: string): Promise<void> {
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.delete(key);
    // This reconcile serves every earlier request, and alone says when the next is due.
    this.#queue.cancel(key);
    const end = this.#observer?.began(key);
    let outcome: Outcome;
    try {
      const delayMs = (await reconcile(key, failures)) ?? Infinity;
      if (delayMs < Infinity) this.#queue.addAfter(key, delayMs);
      outcome = delayMs < Infinity ? "requeue_after" : "success";
    } catch (error) {
      outcome = error instanceof FinalError ? "final" : "error";
      if (!this.#surroundings.signal.aborted) this.#fail(key, error, failures);
    }
    end?.(outcome);
  }

  #fail(key: string, error: unknown, failures: number): void {
    const { log } = this.#surroundings;
    if (error instanceof FinalError) {
      log.error(messageOf(error), { key, error, final: true });
      return;
    }
    const { baseMs, maxMs } = this.#plan.backoff;
    const fullMs = Math.min(maxMs, baseMs * 2 ** failures);
    const retryInMs = Math.ceil(fullMs * (1 - JITTER * Math.random()));
    this.#failures.set(key, failures + 1);
    this.#queue.addAfter(key, retryInMs);
    if (!isRoutine(error, failures)) log.error(messageOf(error), { key, error, retryInMs });
  }
}
