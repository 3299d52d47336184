import { setMaxListeners } from "node:events";
import { type Clock, SlipwayError, systemClock } from "@slipway/core";
import { messageOf } from "../cluster/api-error.js";
import type { CallOptions, Cluster } from "../cluster/cluster.js";
import type { Tasks } from "../pool/pool.js";
import type { Member } from "./input/member.js";
import type { RolloutOptions } from "./options.js";
import type { ObjectResult, Report, Verdict } from "./report.js";
import { Catalog } from "./target/catalog.js";
import { LiveReader } from "./target/live-reader.js";
import { SchemaSources } from "./target/schema-sources.js";
import { Waiter } from "./target/waiter.js";
import type * as tasks from "./tasks.js";
import { safeText } from "./write/secret-text.js";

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
  readonly results: ObjectResult[] = [];
  readonly warnings = new Set<string>();

  constructor(options: RolloutOptions, signal: AbortSignal) {
    const { cluster, clock = systemClock } = options;
    const calls = { signal, onRetry: (why: string) => this.warn(`Trying again: ${why}`) };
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

  /** Options for a call about one object, whose retries and warnings are reported under its name. */
  calls(member: Member): CallOptions & { onWarning: (text: string) => void } {
    return {
      signal: this.signal,
      onRetry: (why) => this.waiting(member, safeText(member.ref, why)),
      onWarning: (text) => this.warn(`${member.title}: ${safeText(member.ref, text)}`),
    };
  }

  waiting({ id, ref }: Member, why: string): void {
    this.options.onProgress?.({ type: "waiting", id, object: ref, why });
  }

  /** Says each thing once. */
  warn(text: string): void {
    if (this.warnings.has(text)) return;
    this.warnings.add(text);
    this.options.onProgress?.({ type: "warning", text });
  }

  finish({ id, ref }: Member, group: number, verdict: Verdict): void {
    const result = { ...ref, ...verdict, id, group };
    this.results.push(result);
    this.options.onProgress?.({ type: "finished", result });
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
    return { objects: run.results };
  } catch (error) {
    if (run.results.length === 0) throw error;
    return { objects: run.results, error: messageOf(error) };
  } finally {
    cancelTimer();
    outer?.removeEventListener("abort", interrupt);
    ending.abort();
  }
}
