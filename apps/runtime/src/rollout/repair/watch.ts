import { setMaxListeners } from "node:events";
import { systemClock } from "@slipway/core";
import { WorkQueue } from "@slipway/fifo";
import { messageOf } from "../../cluster/api-error.js";
import type { KubeObject } from "../../cluster/object.js";
import type { Manifest } from "../../manifests/manifest.js";
import { prepareRollout, type Rollout } from "../input/rollout.js";
import type { Item } from "../objects/member.js";
import type { RolloutOptions } from "../options.js";
import { restrict } from "../order/order.js";
import { RolloutRecord } from "../record/record.js";
import { prune } from "../removal/prune.js";
import {
  isFailure,
  type ObjectResult,
  type Progress,
  type Report,
  type Verdict,
} from "../report.js";
import { type Run, withRun } from "../run.js";
import { applyPass } from "../write/apply-pass.js";
import { DriftDetector } from "./drift.js";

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

/** Applies the manifests, and then repairs drift until the signal aborts. */
export async function watchRollout(manifests: readonly Manifest[], options: WatchOptions) {
  const stopping = new AbortController();
  const signal = AbortSignal.any([options.signal, stopping.signal]);
  setMaxListeners(0, signal);
  try {
    await new Repairer({ ...options, signal }).run(manifests);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    stopping.abort();
  }
}

class Repairer {
  readonly #options: WatchOptions;
  readonly #queue: WorkQueue<Item>;
  readonly #detector: DriftDetector;
  /** Objects whose repair is due or delayed. */
  readonly #scheduled = new Set<Item>();
  readonly #repairedAt = new Map<Item, number>();
  /** What has been said of each object's trouble, by id. */
  readonly #said = new Map<string, string>();
  readonly #warned = new Set<string>();
  readonly #uids = new Set<string | undefined>();
  /** Objects that have never succeeded. They are tried together, since some wait for others. */
  #unfinished = new Set<Item>();
  #news: ObjectResult[] = [];
  #isFirstPass = true;

  constructor(options: WatchOptions) {
    const { cluster, clock = systemClock, signal, fieldManager: manager = "slipway" } = options;
    this.#options = { ...options, clock };
    this.#queue = new WorkQueue({ clock, backoff: BACKOFF });
    signal.addEventListener("abort", () => this.#queue.shutDown());
    const onDrift = (item: Item) => this.#schedule(item);
    const onWarning = (text: string) => this.#onProgress({ type: "warning", text });
    this.#detector = new DriftDetector({ cluster, clock, signal, manager, onDrift, onWarning });
  }

  async run(manifests: readonly Manifest[]): Promise<void> {
    const { signal, onWatching } = this.#options;
    let prepared: Rollout | undefined;
    await this.#pass(async (run) => {
      prepared = await prepareRollout(manifests, run);
      this.#unfinished = new Set(prepared.items);
      await this.#apply(prepared, new Set(prepared.items), run);
    });
    const rollout = prepared as Rollout;
    signal.throwIfAborted();
    onWatching?.();

    for (;;) {
      const due = await this.#takeDue();
      if (due.size === 0) continue;
      await this.#pass(async (run) => {
        await run.catalog.refresh();
        await this.#apply(rollout, due, run);
      }).catch((error) => {
        signal.throwIfAborted();
        this.#onProgress({ type: "warning", text: `Cannot repair for now: ${messageOf(error)}` });
        for (const item of due) this.#follow(item, { outcome: "failed" });
      });
    }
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

  async #pass(work: (run: Run) => Promise<void>): Promise<void> {
    const { wait, signal, onPass } = this.#options;
    // A repair that waited for its object to be ready would hold up all the others.
    const patience = this.#isFirstPass || wait === "none" ? wait : "prerequisites";
    const onProgress = (progress: Progress) => this.#onProgress(progress);
    this.#news = [];
    const { error } = await withRun({ ...this.#options, wait: patience, onProgress }, work);
    this.#isFirstPass = false;
    if (this.#news.length > 0)
      onPass({ objects: this.#news, ...(error && !signal.aborted && { error }) });
  }

  async #apply(rollout: Rollout, due: ReadonlySet<Item>, run: Run): Promise<void> {
    const { items } = rollout;
    const wasUnfinished = this.#unfinished.size > 0;
    const record = await RolloutRecord.read(run, items);
    const onApplied = (item: Item, object: KubeObject): void => {
      this.#uids.add(object.metadata.uid);
      this.#detector.expect(item, object);
    };
    const graph = restrict(rollout.graph, due);
    await applyPass({ rollout, graph, record, repairs: true, onApplied }, run);
    const results = new Map(run.journal.results.map((result) => [result.id, result]));
    for (const item of due) this.#follow(item, results.get(item.id));

    const resourceOf = ({ resource, ref }: Item) =>
      resource ?? run.catalog.find(ref.apiVersion, ref.kind);
    await this.#detector.watch(items, resourceOf);
    const hasJustFinished = wasUnfinished && this.#unfinished.size === 0;
    if (record && hasJustFinished) await prune(record, { items, uids: this.#uids }, run);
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
    return (this.#options.clock ?? systemClock).now();
  }

  /** Passes on only what has not been said. */
  #onProgress(progress: Progress): void {
    if (progress.type === "warning") {
      if (this.#warned.has(progress.text)) return;
      this.#warned.add(progress.text);
    }
    if (progress.type === "finished") {
      if (!this.#isNews(progress.result)) return;
      this.#news.push(progress.result);
    }
    if (this.#isFirstPass || progress.type !== "begun") this.#options.onProgress?.(progress);
  }

  #isNews(result: ObjectResult): boolean {
    const { id, outcome, message, conflicts = [] } = result;
    const standing = conflicts.filter(({ resolution }) => resolution !== "force");
    const fields = standing.map(({ path, owner }) => `${path} ${owner}`);
    const trouble = [isFailure(result) ? `${outcome} ${message}` : "", ...fields].join("\n");
    const isRepeat = trouble === (this.#said.get(id) ?? "");
    this.#said.set(id, trouble);
    const isWritten = outcome !== "unchanged" && !isFailure(result);
    return this.#isFirstPass || isWritten || !isRepeat;
  }
}
