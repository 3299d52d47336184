import { once } from "node:events";
import { unlessAborted } from "@slipway/core";
import type { Reconcile } from "../loop/loop.js";
import type { Controller } from "../plan.js";
import type { Webhooks } from "../webhooks/webhooks.js";
import type { Endpoints } from "./endpoints.js";
import type { Term } from "./leader-election.js";
import type { Metrics } from "./metrics.js";
import { type RunOptions, type Settings, settingsOf } from "./run-options.js";
import { Shift } from "./shift.js";

export type Ports = Readonly<{ health?: number; metrics?: number; webhooks?: number }>;

/** A run that has begun. */
export interface Running {
  /** Resolves once its ports are open. A run that is not the leader gets this far. */
  readonly listening: Promise<Ports>;
  /** Resolves once it leads, has filled its cache and has begun to reconcile. */
  readonly ready: Promise<void>;
  /** What `run` returns. The two above reject if this settles before them. */
  readonly stopped: Promise<void>;
  /** Keys that are queued or in work, and its own writes whose events are still to come. */
  readonly backlog: number;
  /** The reconciles that have begun and not ended. */
  readonly reconciling: readonly Reconcile[];
  /** How many keys have failed and will be tried again. */
  readonly retrying: number;
  /** Resolves once the backlog is empty, or the run has ended. Work that waits for a time is not in it. */
  idle(options?: Readonly<{ signal?: AbortSignal | undefined }>): Promise<void>;
}

/** Runs controllers on one cache. Resolves once the signal has aborted and the work in hand is done. */
export async function run(controllers: readonly Controller[], options: RunOptions): Promise<void> {
  return start(controllers, options).stopped;
}

/** As `run`, for a caller that must know how far the run has come. */
export function start(controllers: readonly Controller[], options: RunOptions): Running {
  return new Run(settingsOf(controllers, options), options.signal);
}

class Run implements Running {
  readonly listening: Promise<Ports>;
  readonly ready: Promise<void>;
  readonly stopped: Promise<void>;
  readonly #settings: Settings;
  readonly #stopping = new AbortController();
  readonly #idlers: (() => void)[] = [];
  #phase: "starting" | "running" | "ended" = "starting";
  #shift: Shift | undefined;
  #metrics: Metrics | undefined;
  #endpoints: Endpoints | undefined;
  #webhooks: Webhooks | undefined;
  #failure: Readonly<{ error: unknown }> | undefined;
  #markReady = (): void => {};

  constructor(settings: Settings, signal: AbortSignal | undefined) {
    this.#settings = settings;
    const stopListening = listenForStop(signal, this.#stopping);
    this.listening = this.#open();
    this.stopped = this.#run().finally(stopListening);
    const isReady = new Promise<void>((resolve) => {
      this.#markReady = resolve;
    });
    this.ready = Promise.race([
      isReady,
      this.stopped.then(() => this.#stopping.signal.throwIfAborted()),
    ]);
    this.ready.catch(() => {});
  }

  get backlog(): number {
    return this.#phase === "starting" ? 1 : (this.#shift?.backlog ?? 0);
  }

  get reconciling(): Reconcile[] {
    return this.#shift?.loops.flatMap((loop) => loop.reconciling) ?? [];
  }

  get retrying(): number {
    return this.#shift?.loops.reduce((sum, loop) => sum + loop.retrying, 0) ?? 0;
  }

  async idle({ signal }: Readonly<{ signal?: AbortSignal | undefined }> = {}): Promise<void> {
    while (this.backlog > 0) {
      await unlessAborted(new Promise<void>((resolve) => this.#idlers.push(resolve)), signal);
    }
  }

  /** Servers and their libraries are loaded only by a run that has some. */
  async #open(): Promise<Ports> {
    const { health, metrics, extraMetrics, installation, clock } = this.#settings;
    if (metrics) this.#metrics = new (await import("./metrics.js")).Metrics(clock);
    if (health || metrics) {
      this.#endpoints = new (await import("./endpoints.js")).Endpoints();
      const scrape = async () =>
        `${await this.#metrics?.scrape()}\n${(await extraMetrics?.()) ?? ""}`;
      await this.#endpoints.open({ health, metrics, scrape, whyUnready: () => this.#whyUnready() });
    }
    if (installation.hasWebhooks) {
      const { Webhooks } = await import("../webhooks/webhooks.js");
      const onFatal = (error: unknown): void => this.#fail(error);
      this.#webhooks = new Webhooks({ ...this.#settings, observers: this.#metrics, onFatal });
      await unlessAborted(this.#webhooks.open(), this.#stopping.signal);
    }
    const webhooks = this.#webhooks?.port;
    return { ...this.#endpoints?.ports, ...(webhooks !== undefined && { webhooks }) };
  }

  async #run(): Promise<void> {
    const stop = this.#stopping.signal;
    try {
      await this.listening;
      await this.#lead(stop);
    } catch (error) {
      if (error !== stop.reason) this.#fail(error);
    }
    // Last, since the writes of a drain pass through our own webhooks.
    await this.#webhooks?.close();
    this.#endpoints?.close();
    this.#phase = "ended";
    this.#progress();
    if (this.#failure) throw this.#failure.error;
  }

  async #lead(stop: AbortSignal): Promise<void> {
    const { plans, election, installation, cluster, clock, jitter, log } = this.#settings;
    if (stop.aborted) return;
    if (!plans.some(({ loop }) => loop)) {
      this.#enter(undefined);
      this.#markReady();
      await once(stop, "abort");
      return;
    }
    if (!election) return this.#work(stop, undefined);

    const { Elector } = await import("./leader-election.js");
    const name = installation.id;
    const elector = new Elector({ ...election, name, cluster, clock, jitter, log });
    while (!stop.aborted) {
      this.#metrics?.setLeading(name, false);
      const term = await elector.campaign(stop, () => this.#enter(undefined));
      if (!term) return;
      log.info(`Acquired the Lease ${name}.`, { identity: election.identity });
      this.#metrics?.setLeading(name, true);
      await this.#work(stop, term).finally(() => term.resign());
    }
  }

  async #work(stop: AbortSignal, term: Term | undefined): Promise<void> {
    const { plans, log } = this.#settings;
    const onSynced = (): void => {
      log.info("Running.", { controllers: plans.map(({ name }) => name) });
      this.#markReady();
    };
    const onProgress = (): void => this.#progress();
    const observers = this.#metrics;
    const shift = new Shift({ ...this.#settings, stop, term, observers, onSynced, onProgress });
    this.#enter(shift);
    await shift.ended.finally(() => this.#enter(undefined));
  }

  #enter(shift: Shift | undefined): void {
    this.#shift = shift;
    this.#phase = "running";
    this.#progress();
  }

  /** With webhooks it must not wait for the cache, whose lists may need them through the Service. */
  #whyUnready(): string | undefined {
    if (this.#stopping.signal.aborted) return "It is stopping.";
    if (this.#settings.installation.hasWebhooks) {
      return this.#webhooks?.port === undefined ? "The webhooks are not being served." : undefined;
    }
    const isFilling = this.#phase === "starting" || this.#shift?.isSynced === false;
    return isFilling ? "The cache is not yet filled." : undefined;
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.#stopping.abort(error);
  }

  #progress(): void {
    if (this.#idlers.length > 0) for (const resolve of this.#idlers.splice(0)) resolve();
  }
}

/** Returns a function that removes the listeners. */
function listenForStop(signal: AbortSignal | undefined, stopping: AbortController): () => void {
  const stop = (): void => stopping.abort(signal?.reason);
  if (!signal) {
    process.on("SIGTERM", stop).on("SIGINT", stop);
    return () => void process.off("SIGTERM", stop).off("SIGINT", stop);
  }
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop, { once: true });
  return () => signal.removeEventListener("abort", stop);
}
