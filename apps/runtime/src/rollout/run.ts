import { setMaxListeners } from "node:events";
import type { CallOptions, Cluster } from "@slipway/client";
import { type Clock, messageOf } from "@slipway/core";
import { Journal } from "./journal.js";
import { type RolloutOptions, type Settings, withDefaults } from "./options.js";
import type { Report } from "./report.js";
import { Catalog } from "./target/catalog.js";
import { Merger } from "./target/merger.js";
import { SchemaSources } from "./target/schema-sources.js";
import { Diagnoses } from "./wait/diagnosis/diagnoses.js";
import { timedOut } from "./wait/timeout.js";
import { Waiter } from "./wait/waiter.js";

/**
 * What one plan, apply, delete or repair pass has to work with. Only the files that drive a run know
 * this type. The folders below each name the few parts of it that they use.
 */
export type Run = Readonly<{
  settings: Settings;
  cluster: Cluster;
  clock: Clock;
  /** Aborts at the deadline, on an interrupt, and when the run is over. */
  signal: AbortSignal;
  abort(reason: unknown): void;
  /** For calls that are about no one object. */
  calls: CallOptions;
  journal: Journal;
  catalog: Catalog;
  schemas: SchemaSources;
  merger: Merger;
  waiter: Waiter;
  diagnoses: Diagnoses;
}>;

/** Rejects only if no object has a result yet. After that, an error is part of the report. */
export async function withRun(
  options: RolloutOptions,
  work: (run: Run) => Promise<unknown>,
): Promise<Report> {
  const journal = new Journal(options.onProgress);
  try {
    await withinDeadline(withDefaults(options), journal, work);
    return { objects: journal.results };
  } catch (error) {
    if (journal.results.length === 0) throw error;
    return { objects: journal.results, error: messageOf(error) };
  }
}

/** For work that only reads, and so has an answer of its own in place of a report. */
export function withReadingRun<Result>(
  options: RolloutOptions,
  work: (run: Run) => Promise<Result>,
): Promise<Result> {
  return withinDeadline(withDefaults(options), new Journal(options.onProgress), work);
}

/** Gives `work` a run that reports to this journal, and ends it afterwards. */
export async function withinDeadline<Result>(
  settings: Settings,
  journal: Journal,
  work: (run: Run) => Promise<Result>,
): Promise<Result> {
  const { cluster, clock, timeoutMs, signal: outer } = settings;
  outer?.throwIfAborted();
  const ending = new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  const interrupt = (): void => ending.abort(outer?.reason);
  outer?.addEventListener("abort", interrupt);
  const cancelTimer = clock.setTimer(timeoutMs, () => ending.abort(timedOut(timeoutMs)));

  const calls = { signal, onRetry: (why: string) => journal.warn(`Trying again: ${why}`) };
  const schemas = new SchemaSources(cluster, calls);
  try {
    return await work({
      settings,
      cluster,
      clock,
      signal,
      abort: (reason) => ending.abort(reason),
      calls,
      journal,
      catalog: new Catalog(cluster, calls),
      schemas,
      merger: new Merger(settings.pool, schemas),
      waiter: new Waiter(cluster, clock, signal),
      diagnoses: new Diagnoses({ cluster, clock, signal }),
    });
  } finally {
    cancelTimer();
    outer?.removeEventListener("abort", interrupt);
    ending.abort();
  }
}
