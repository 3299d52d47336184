import { setMaxListeners } from "node:events";
import { messageOf, SlipwayError } from "@slipway/core";
import { WorkQueue } from "@slipway/fifo";
import type { Manifest } from "../../manifests/manifest.js";
import { agendaWithoutHooks, itemsOn } from "../hooks/agenda.js";
import type { Rollout } from "../input/rollout.js";
import { deciderOf, type Intent, policyOf, pruningOf } from "../intent/intent.js";
import type { Item } from "../objects/member.js";
import { type RolloutOptions, type Settings, withDefaults } from "../options.js";
import { restrict } from "../order/order.js";
import type { Driver } from "../pipeline/driver.js";
import { runPipeline } from "../pipeline/pipeline.js";
import { RecordStore } from "../record/record-store.js";
import type { RecordContent } from "../record/state.js";
import { isFailure, type Progress, type Report, succeeded, type Verdict } from "../report.js";
import { type Run, withRun } from "../run.js";
import { writer } from "../write/writer.js";
import { DriftDetector } from "./drift.js";
import { News } from "./news.js";
import { isSuperseded, RecordMonitor } from "./record-monitor.js";

const BACKOFF = { baseMs: 50, maxMs: 5 * 60_000 };
/** An object that stays as it is for this long after a repair starts afresh with its backoff. */
const CALM_MS = 30_000;

export type WatchOptions = RolloutOptions &
  Readonly<{
    signal: AbortSignal;
    /** Hears the first pass whole, and of later ones what is new. A pass with no news is silent. */
    onPass: (report: Report) => void;
    /** Called once, when no drift can be missed any more. */
    onWatching?: () => void;
  }>;

/**
 * Applies the manifests, and then repairs drift until the signal aborts. Rejects with `SUPERSEDED`
 * once another run has applied a newer revision, or has deleted the rollout.
 */
export async function watchRollout(manifests: readonly Manifest[], options: WatchOptions) {
  const stopping = new AbortController();
  const signal = AbortSignal.any([options.signal, stopping.signal]);
  setMaxListeners(0, signal);
  try {
    await new Repairer({ ...options, signal }, (reason) => stopping.abort(reason)).run(manifests);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    stopping.abort();
  }
}

class Repairer {
  readonly #options: WatchOptions;
  readonly #settings: Settings;
  readonly #stop: (reason: unknown) => void;
  readonly #queue: WorkQueue<Item>;
  readonly #detector: DriftDetector;
  readonly #news = new News();
  /** Objects whose repair is due or delayed. */
  readonly #scheduled = new Set<Item>();
  readonly #repairedAt = new Map<Item, number>();
  readonly #uids = new Set<string | undefined>();
  /** Objects that have never succeeded. They are tried together, since some wait for others. */
  #unfinished = new Set<Item>();
  #monitor: RecordMonitor | undefined;

  constructor(options: WatchOptions, stop: (reason: unknown) => void) {
    const { signal } = options;
    this.#options = options;
    this.#settings = withDefaults(options);
    this.#stop = stop;
    const { cluster, clock, fieldManager: manager } = this.#settings;
    this.#queue = new WorkQueue({ clock, backoff: BACKOFF });
    signal.addEventListener("abort", () => this.#queue.shutDown());
    const onDrift = (item: Item) => this.#schedule(item);
    const onWarning = (text: string) => this.#tell({ type: "warning", text });
    this.#detector = new DriftDetector({ cluster, clock, signal, manager, onDrift, onWarning });
  }

  async run(manifests: readonly Manifest[]): Promise<void> {
    const { signal, onWatching } = this.#options;
    const rollout = await this.#firstPass(manifests);
    await this.#monitor?.look();
    this.#monitor?.follow().catch(this.#stop);
    signal.throwIfAborted();
    onWatching?.();

    for (;;) {
      const due = await this.#takeDue();
      if (due.size === 0) continue;
      await this.#repair(rollout, due).catch((error) => {
        signal.throwIfAborted();
        if (isSuperseded(error)) throw error;
        this.#tell({ type: "warning", text: `Cannot repair for now: ${messageOf(error)}` });
        for (const item of due) this.#follow(item, { outcome: "failed" });
      });
    }
  }

  /** It is an apply like any other, with hooks and a revision. */
  async #firstPass(manifests: readonly Manifest[]): Promise<Rollout> {
    const { name, cluster, clock, wait } = this.#settings;
    const { signal } = this.#options;
    let intent: Intent | undefined;
    const onRecorded = (content: RecordContent): void => {
      const store = new RecordStore(cluster, { ...this.#settings, name: name ?? "" });
      this.#monitor = new RecordMonitor(store, content, { cluster, clock, signal });
    };
    const report = await this.#pass(wait, async (run) => {
      const decide = await deciderOf(manifests, run, { repairs: true });
      const remember: Driver["decide"] = async (...found) => {
        intent = await decide(...found);
        return intent;
      };
      await runPipeline({ ...this.#writing(), decide: remember, onRecorded }, run);
    });
    signal.throwIfAborted();
    const { rollout, agenda } = intent as Intent;
    // To go on would apply what a failed hook has stopped, or leave later hooks out.
    if (!succeeded(report) && itemsOn(agenda).some(({ hook }) => hook)) {
      throw new SlipwayError(
        "ROLLOUT_FAILED",
        "Not watching, since a rollout with hooks must succeed before it is repaired.",
      );
    }
    if (name && !this.#monitor) {
      throw new SlipwayError(
        "ROLLOUT_FAILED",
        "Not watching, since the first pass could not be recorded.",
      );
    }
    this.#unfinished = new Set(rollout.items);
    await this.#afterPass(rollout, rollout.items, report);
    return rollout;
  }

  /** It runs no hooks and is no revision. It prunes if it finishes what the first pass could not. */
  async #repair(rollout: Rollout, due: ReadonlySet<Item>): Promise<void> {
    // A repair that waited for its object to be ready would hold up all the others.
    const wait = this.#settings.wait === "none" ? "none" : "prerequisites";
    const agenda = agendaWithoutHooks(restrict(rollout.graph, due));
    const mayFinish =
      this.#unfinished.size > 0 && [...this.#unfinished].every((item) => due.has(item));
    const report = await this.#pass(wait, (run) => {
      const decide = async (found: RecordContent | undefined): Promise<Intent> => {
        const content = await this.#monitor?.check(found);
        await run.catalog.refresh();
        const policy = await policyOf(rollout.items, agenda, run, true);
        const pruning =
          mayFinish && content ? pruningOf(rollout, content, run.settings) : undefined;
        return {
          rollout,
          agenda,
          policy,
          content,
          notices: [],
          pruning: pruning && { ...pruning, uids: this.#uids },
        };
      };
      return runPipeline({ ...this.#writing(), decide }, run);
    });
    await this.#afterPass(rollout, due, report);
  }

  #writing(): Pick<Driver, "executor" | "onApplied"> {
    return {
      executor: writer,
      onApplied: (item, { after, resource }) => {
        if (item.hook || !after) return;
        this.#uids.add(after.metadata.uid);
        this.#detector.expect(item, resource, after);
      },
    };
  }

  async #pass(wait: Settings["wait"], work: (run: Run) => Promise<void>): Promise<Report> {
    const { signal, onPass } = this.#options;
    const report = await withRun(
      { ...this.#options, wait, onProgress: (it) => this.#tell(it) },
      work,
    );
    const objects = this.#news.endPass();
    const { error } = report;
    if (objects.length > 0) onPass({ objects, ...(error && !signal.aborted && { error }) });
    return report;
  }

  async #afterPass({ items }: Rollout, due: Iterable<Item>, { objects }: Report): Promise<void> {
    const results = new Map(
      objects.filter(({ hook }) => !hook).map((result) => [result.id, result]),
    );
    for (const item of due) this.#follow(item, results.get(item.id));
    await this.#detector.watch(items);
  }

  #tell(progress: Progress): void {
    if (this.#news.isNew(progress)) this.#options.onProgress?.(progress);
  }

  async #takeDue(): Promise<Set<Item>> {
    const { signal } = this.#options;
    const due = new Set<Item>();
    for (let item = await this.#queue.take({ signal }); item; item = this.#queue.tryTake()) {
      this.#queue.done(item);
      this.#scheduled.delete(item);
      due.add(item);
    }
    signal.throwIfAborted();
    const resumes = [...due].some((item) => this.#unfinished.has(item));
    const wanted = resumes ? [...due, ...this.#unfinished] : [...due];
    return new Set(wanted.filter((item) => !this.#detector.retired.has(item)));
  }

  /** A conflict lasts until its object changes, and so is not tried again before then. */
  #follow(item: Item, result: Verdict | undefined): void {
    if (!result) return;
    const { outcome } = result;
    if (!isFailure(result)) this.#unfinished.delete(item);
    if (outcome === "unchanged") this.#queue.forget(item);
    else this.#repairedAt.set(item, this.#now());
    if (outcome === "failed" || (outcome === "blocked" && !this.#unfinished.has(item))) {
      this.#schedule(item);
    }
  }

  /** Each repair soon after the last waits twice as long, which slows a fight with another writer. */
  #schedule(item: Item): void {
    if (this.#scheduled.has(item)) return;
    this.#scheduled.add(item);
    if (this.#now() - (this.#repairedAt.get(item) ?? 0) > CALM_MS) this.#queue.forget(item);
    this.#queue.retry(item);
  }

  #now(): number {
    return this.#settings.clock.now();
  }
}
