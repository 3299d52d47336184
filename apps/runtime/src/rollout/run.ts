import { setMaxListeners } from "node:events";
import { type Clock, SlipwayError, systemClock } from "@slipway/core";
import { messageOf } from "../cluster/api-error.js";
import type { Cluster } from "../cluster/cluster.js";
import type { Tasks } from "../pool/pool.js";
import { Journal } from "./journal.js";
import type { RolloutOptions } from "./options.js";
import type { Report } from "./report.js";
import { Catalog } from "./target/catalog.js";
import { LiveReader } from "./target/live-reader.js";
import { SchemaSources } from "./target/schema-sources.js";
import type * as tasks from "./tasks.js";
import { Waiter } from "./wait/waiter.js";

const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** What the steps of one plan, apply, delete or repair pass share. It ends with its deadline. */
export class Run {
  readonly options: RolloutOptions;
  readonly cluster: Cluster;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly manager: string;
  readonly tasks: Tasks<typeof tasks>;
  readonly catalog: Catalog;
  readonly reader: LiveReader;
  readonly schemas: SchemaSources;
  readonly waiter: Waiter;
  readonly journal: Journal;

  constructor(options: RolloutOptions, signal: AbortSignal) {
    const { cluster, clock = systemClock } = options;
    this.journal = new Journal(options.onProgress);
    const calls = { signal, onRetry: (why: string) => this.journal.warn(`Trying again: ${why}`) };
    this.options = options;
    this.cluster = cluster;
    this.clock = clock;
    this.signal = signal;
    this.manager = options.fieldManager ?? "slipway";
    this.tasks = options.pool.tasks("rollout");
    this.catalog = new Catalog(cluster, calls);
    this.reader = new LiveReader(cluster, clock, calls);
    this.schemas = new SchemaSources(cluster, calls);
    this.waiter = new Waiter(cluster, clock, signal);
  }
}

/** Rejects only if no object has a result yet. After that, an error is part of the report. */
export async function withRun(
  options: RolloutOptions,
  work: (run: Run) => Promise<void>,
): Promise<Report> {
  const { clock = systemClock, timeoutMs = DEFAULT_TIMEOUT_MS, signal: outer } = options;
  outer?.throwIfAborted();
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const interrupt = (): void => ending.abort(outer?.reason);
  outer?.addEventListener("abort", interrupt);
  const cancelTimer = clock.setTimer(timeoutMs, () => {
    ending.abort(new SlipwayError("TIMED_OUT", `Timed out after ${timeoutMs / 1000}s.`));
  });

  const run = new Run(options, ending.signal);
  try {
    await work(run);
    ending.signal.throwIfAborted();
    return { objects: run.journal.results };
  } catch (error) {
    if (run.journal.results.length === 0) throw error;
    return { objects: run.journal.results, error: messageOf(error) };
  } finally {
    cancelTimer();
    outer?.removeEventListener("abort", interrupt);
    ending.abort();
  }
}
