import timers from "node:timers";
import { type Cluster, hasReason, type Resource } from "@slipway/client";
import { type Clock, messageOf } from "@slipway/core";
import { WorkQueue } from "@slipway/fifo";
import type { CacheView } from "../cache/shared-cache.js";
import { FinalError } from "../errors.js";
import type { Jitter } from "../jitter.js";
import type { Logger } from "../log.js";

/** Losing a race is routine, and the winner's write soon arrives. Past this many it is news. */
const QUIET_CONFLICTS = 5;
/** The share of a backoff that may be cut off at random, so that keys do not return in step. */
const JITTER = 0.1;

/** Taken at once, since a test runner may put a fake in its place. */
const { setImmediate } = timers;

/** What a controller works with for as long as its run leads. */
export type Surroundings = Readonly<{
  cluster: Cluster;
  view: CacheView;
  clock: Clock;
  signal: AbortSignal;
  log: Logger;
  enqueue: (key: string) => void;
  /** The clock for the reconcile of a key, which notes while that waits for it. */
  clockFor: (key: string) => Clock;
}>;

export type Reconcile = Readonly<{
  controller: string;
  key: string;
  /** It has a timer pending on its `context.clock`. */
  waitsForClock: boolean;
}>;

type LoopParts = Readonly<{
  name: string;
  jitter: Jitter;
  observer?: LoopObserver | undefined;
  onProgress: () => void;
}>;

/** Gives the delay until the key's next reconcile, in ms. `failures` counts those in a row so far. */
type Reconciler = (key: string, failures: number) => Promise<number | undefined>;

export type LoopPlan = Readonly<{
  cached: readonly Resource[];
  concurrency: number;
  backoff: Readonly<{ baseMs: number; maxMs: number }>;
  /** Called once the cache is filled. It subscribes to what concerns the controller. */
  attach(surroundings: Surroundings): Reconciler | Promise<Reconciler>;
}>;

type Outcome = "success" | "requeue_after" | "error" | "final";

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
  /** The pending timers of each key that is in work. */
  readonly #timers = new Map<string, Set<object>>();
  readonly #parts: LoopParts;

  constructor(
    plan: LoopPlan,
    surroundings: Omit<Surroundings, "enqueue" | "clockFor">,
    parts: LoopParts,
  ) {
    this.#plan = plan;
    this.#queue = new WorkQueue({ clock: surroundings.clock });
    this.#parts = parts;
    const enqueue = (key: string): void => {
      parts.observer?.added(key);
      this.#queue.add(key);
    };
    this.#surroundings = { ...surroundings, enqueue, clockFor: (key) => this.#clockFor(key) };
  }

  get queued(): number {
    return this.#queue.size;
  }

  get inWork(): number {
    return this.#queue.inWork;
  }

  get retrying(): number {
    return this.#failures.size;
  }

  get reconciling(): Reconcile[] {
    const controller = this.#parts.name;
    return Array.from(this.#timers, ([key, { size }]) => ({
      controller,
      key,
      waitsForClock: size > 0,
    }));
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
        this.#parts.onProgress();
      }
    };
    await Promise.all(Array.from({ length: this.#plan.concurrency }, worker));
  }

  async #visit(reconcile: Reconciler, key: string): Promise<void> {
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.delete(key);
    // This reconcile serves every earlier request, and alone says when the next is due.
    this.#queue.cancel(key);
    this.#timers.set(key, new Set());
    const end = this.#parts.observer?.began(key);
    let outcome: Outcome;
    try {
      const delayMs = (await reconcile(key, failures)) ?? Infinity;
      // A key that returns at once, with no I/O between, would never let the event loop turn.
      if (delayMs <= 0) await new Promise((resolve) => setImmediate(resolve));
      if (delayMs < Infinity) this.#queue.addAfter(key, delayMs);
      outcome = delayMs < Infinity ? "requeue_after" : "success";
    } catch (error) {
      outcome = error instanceof FinalError ? "final" : "error";
      if (!this.#surroundings.signal.aborted) this.#fail(key, error, failures);
    }
    this.#timers.delete(key);
    end?.(outcome);
  }

  #clockFor(key: string): Clock {
    const { clock } = this.#surroundings;
    const pending = this.#timers.get(key);
    return {
      now: () => clock.now(),
      setTimer(delayMs, callback) {
        const cancel = clock.setTimer(delayMs, () => {
          pending?.delete(cancel);
          callback();
        });
        pending?.add(cancel);
        return () => {
          pending?.delete(cancel);
          cancel();
        };
      },
    };
  }

  #fail(key: string, error: unknown, failures: number): void {
    const { log } = this.#surroundings;
    if (error instanceof FinalError) {
      log.error(messageOf(error), { key, error, final: true });
      return;
    }
    const { baseMs, maxMs } = this.#plan.backoff;
    const fullMs = Math.min(maxMs, baseMs * 2 ** failures);
    const { name, jitter } = this.#parts;
    const retryInMs = Math.ceil(fullMs * (1 - JITTER * jitter(`${name} ${key} ${failures}`)));
    this.#failures.set(key, failures + 1);
    this.#queue.addAfter(key, retryInMs);
    if (!isRoutine(error, failures)) log.error(messageOf(error), { key, error, retryInMs });
  }
}
