import { setMaxListeners } from "node:events";
import { unlessAborted } from "@slipway/core";
import { CacheView, SharedCache } from "../cache/shared-cache.js";
import { withFields } from "../log.js";
import { Loop } from "../loop/loop.js";
import { workingCluster } from "../loop/working-cluster.js";
import type { Term } from "./leader-election.js";
import type { Metrics } from "./metrics.js";
import type { Settings } from "./run-options.js";

type ShiftOptions = Pick<
  Settings,
  "plans" | "cluster" | "clock" | "log" | "cache" | "drainMs" | "jitter" | "cutOff"
> &
  Readonly<{
    stop: AbortSignal;
    term: Term | undefined;
    observers: Metrics | undefined;
    /** The backlog may have shrunk. */
    onProgress: () => void;
    onSynced: () => void;
  }>;

/**
 * The cache and the loops, for as long as a run may work. Each term as leader has a new one, whose
 * lists begin after the last leader's writes.
 */
export class Shift {
  /** Resolves once no reconcile is in work any more. Rejects if a loop cannot start. */
  readonly ended: Promise<void>;
  readonly #options: ShiftOptions;
  /** No reconcile begins after this. */
  readonly #closing = new AbortController();
  /** The reconciles in work, and the cache, end with this. */
  readonly #cutOff = new AbortController();
  readonly #cache: SharedCache;
  readonly #loops: Loop[];
  #unsynced: number;

  constructor(options: ShiftOptions) {
    const { plans, clock, jitter, log, term, observers, onProgress } = options;
    const { signal } = this.#cutOff;
    setMaxListeners(0, signal, this.#closing.signal);
    this.#options = options;
    const kinds = plans.flatMap(({ loop }) => loop?.cached ?? []);
    const following = {
      cluster: options.cluster,
      clock,
      jitter,
      signal,
      log,
      onCaughtUp: onProgress,
    };
    const cache = new SharedCache(kinds, options.cache, following);
    const cluster = workingCluster(options.cluster, {
      cache,
      signal,
      checkLease: () => term?.check(),
    });
    this.#cache = cache;
    this.#loops = plans.flatMap(({ name, loop: plan }) => {
      if (!plan) return [];
      const view = new CacheView(cache, name, plan.cached);
      const surroundings = {
        cluster,
        view,
        clock,
        signal,
        log: withFields(log, { controller: name }),
      };
      const observer = observers?.observeLoop(name, plan.concurrency, () => loop);
      const loop: Loop = new Loop(plan, surroundings, { name, jitter, observer, onProgress });
      return [loop];
    });
    this.#unsynced = this.#loops.length;
    this.ended = this.#run();
  }

  get isSynced(): boolean {
    return this.#unsynced === 0;
  }

  get backlog(): number {
    const keys = this.#loops.reduce((sum, loop) => sum + loop.queued + loop.inWork, 0);
    return this.#unsynced + keys + this.#cache.leads;
  }

  get loops(): readonly Loop[] {
    return this.#loops;
  }

  async #run(): Promise<void> {
    const { stop, cutOff, term, clock, drainMs, log } = this.#options;
    const over = new AbortController();
    let cancelDrain = (): void => {};
    onAbort(term?.lost, over.signal, () => this.#abort(term?.lost.reason));
    onAbort(stop, over.signal, () => {
      this.#closing.abort();
      if (drainMs === 0) return this.#abort(stop.reason);
      cancelDrain = clock.setTimer(drainMs, () => {
        log.warn("The time for a drain is up. Aborting the reconciles that are still in work.");
        this.#abort(stop.reason);
      });
    });
    const working = Promise.allSettled(this.#loops.map((loop) => this.#work(loop)));
    const outcomes = await unlessAborted(working, cutOff).catch(() => []);
    over.abort();
    cancelDrain();
    this.#abort(stop.reason);
    await this.#cache.stopped;
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  async #work(loop: Loop): Promise<void> {
    const closing = this.#closing.signal;
    const reconcile = await unlessAborted(loop.attach(), closing).catch((error) => {
      if (closing.aborted) return undefined;
      this.#abort(error);
      throw error;
    });
    if (!reconcile) return;
    this.#unsynced--;
    if (this.isSynced) this.#options.onSynced();
    this.#options.onProgress();
    await loop.work(reconcile, closing);
  }

  #abort(reason: unknown): void {
    this.#closing.abort(reason);
    this.#cutOff.abort(reason);
  }
}

function onAbort(signal: AbortSignal | undefined, until: AbortSignal, react: () => void): void {
  if (signal?.aborted) react();
  else signal?.addEventListener("abort", react, { once: true, signal: until });
}
