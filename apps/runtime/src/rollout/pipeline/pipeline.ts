// The one sequence that apply, plan and repair all follow: record, hooks, objects, prune, hooks.
import type { KubeObject } from "@slipway/client";
import { unlessAborted } from "@slipway/core";
import { isSecret } from "../../conventions/secrets.js";
import { type Executor, Sequence } from "../hooks/sequence.js";
import type { Item } from "../objects/member.js";
import { type RunOutcome, withoutIds } from "../record/state.js";
import { prune, warnOfNoPrune } from "../removal/prune.js";
import { isFailure } from "../report.js";
import { type Run, withinDeadline } from "../run.js";
import { hasTimedOut } from "../wait/timeout.js";
import { lateItems, precheck } from "../write/precheck.js";
import { aggregatedVersions } from "../write/resolve.js";
import type { Applied, Assignment } from "../write/writer.js";
import type { Driver } from "./driver.js";
import { type Start, start } from "./start.js";

/** How long after a timeout the hooks for a failure may still run. */
const MAX_OVERTIME_MS = 60_000;

export async function runPipeline(driver: Driver, run: Run): Promise<void> {
  const pipeline = new Pipeline(driver, await start(driver, run), run);
  try {
    await pipeline.advance();
    run.signal.throwIfAborted();
  } catch (error) {
    // What stopped the run says more than whatever then fails for the same reason.
    await pipeline.conclude({ error }).catch(() => {});
    throw error;
  }
  await pipeline.conclude();
}

/** One run, from when it may begin to its end. */
class Pipeline {
  readonly #driver: Driver;
  readonly #start: Start;
  readonly #run: Run;
  readonly #sequence: Sequence;
  readonly #uids = new Set<string | undefined>();
  readonly #foreseen = new Map<Item, KubeObject>();
  #doomed: Assignment["doomed"] = new Map();
  #pruned: ReadonlySet<string> = new Set();
  #hasChanged = false;

  constructor(driver: Driver, start: Start, run: Run) {
    this.#driver = driver;
    this.#start = start;
    this.#run = run;
    this.#sequence = new Sequence({
      ...run.settings,
      beforeWrite: async () => start.record?.confirm(),
    });
  }

  async advance(): Promise<void> {
    const run = this.#run;
    const sequence = this.#sequence;
    const { intent, createdEarly } = this.#start;
    const { agenda, notices } = intent;
    for (const notice of notices) run.journal.warn(notice);
    for (const [item, message] of agenda.skipped) {
      run.journal.finish(item, 0, { outcome: "skipped", message });
    }
    // With --create-namespace, one that is there by now is no longer on the agenda.
    if (createdEarly?.isUnmanaged) run.journal.finish(createdEarly, 0, { outcome: "created" });
    const hasHooksFirst = agenda.before.length > 0;
    // A plan has no turn to wait for, so it finds these faults as it goes, and shows their diffs too.
    if (hasHooksFirst || !this.#driver.isDryRun) {
      this.#doomed = await precheck(lateItems(agenda), run.settings.fieldManager, run);
    }
    // No migration should run for the sake of objects that are known to be malformed.
    if (hasHooksFirst) sequence.failEarly(this.#doomed, run.journal);

    const execute = this.#executor(run);
    await sequence.run(agenda.before, execute, run);
    await sequence.clear(run, "helm");
    await sequence.run([agenda.main], execute, run);
    await this.#prune();
    await sequence.run(agenda.after, execute, run);
  }

  /** Runs the hooks for a failure, deletes hooks by their policies, and stores the outcome. */
  async conclude(stop?: { error: unknown }): Promise<void> {
    const { record, revision } = this.#start;
    const { settings, journal, signal } = this.#run;
    let outcome: RunOutcome = stop || journal.results.some(isFailure) ? "failed" : "succeeded";
    if (stop && settings.signal?.aborted) outcome = "interrupted";

    try {
      if (!hasTimedOut(signal) || outcome !== "failed") {
        await this.#finishHooks(outcome, this.#run);
      } else {
        const timeoutMs = Math.min(settings.timeoutMs, MAX_OVERTIME_MS);
        await withinDeadline({ ...settings, timeoutMs }, journal, (overtime) =>
          this.#finishHooks(outcome, overtime),
        );
      }
    } finally {
      await record?.release(async () => {
        const hasChanged =
          this.#hasChanged || journal.results.some((it) => it.outcome === "deleted");
        const edit = await revision?.conclude(outcome, hasChanged);
        const gone = new Set([...this.#pruned, ...this.#sequence.clearedNames]);
        return (content) => withoutIds(edit?.(content) ?? content, gone);
      });
    }
    if (record) this.#driver.onRecorded?.(record.content);
  }

  async #finishHooks(outcome: RunOutcome, run: Run): Promise<void> {
    const { onFailure } = this.#start.intent.agenda;
    if (outcome === "failed" && !this.#driver.isDryRun) {
      await this.#sequence.run(onFailure, this.#executor(run), run, run.journal.results.length);
    } else {
      const verdict = { outcome: "skipped", message: "it runs only if the rollout fails" } as const;
      for (const item of onFailure.flatMap((stage) => [...stage])) {
        run.journal.finish(item, 0, verdict);
      }
    }
    await this.#sequence.clear(run);
  }

  #executor(run: Run): Executor {
    const { intent, createdEarly } = this.#start;
    const { agenda, rollout } = intent;
    const { wait } = run.settings;
    const onApplied = (item: Item, applied: Applied): void => {
      const { verdict, before, after, resource } = applied;
      this.#uids.add((this.#driver.isDryRun ? before : after)?.metadata.uid);
      // A Pod that has not restarted yet still logs the old values.
      if (before && isSecret(before)) run.journal.conceal([before]);
      if (after && this.#driver.isDryRun) this.#foreseen.set(item, after);
      this.#hasChanged ||= verdict.outcome !== "unchanged";
      if (after && wait !== "none" && !this.#driver.isDryRun) {
        this.#sequence.noteStored(item, { resource, object: after });
      }
      this.#driver.onApplied?.(item, applied);
    };
    const policy = { ...intent.policy, beforeWrite: () => this.#beforeWrite(run.signal) };
    const aggregated = aggregatedVersions([...rollout.items, ...rollout.hooks]);
    const { prerequisites } = agenda;
    return this.#driver.executor(
      {
        policy,
        wait,
        prerequisites,
        aggregated,
        doomed: this.#doomed,
        createdEarly: createdEarly?.id,
        onApplied,
      },
      run,
    );
  }

  async #prune(): Promise<void> {
    const run = this.#run;
    const { pruning } = this.#start.intent;
    if (!pruning || run.signal.aborted) return;
    if (run.journal.results.some(isFailure)) return warnOfNoPrune(pruning, run.journal);
    const dryRun = this.#driver.isDryRun;
    const uids = new Set([...pruning.uids, ...this.#uids]);
    const foresight = dryRun
      ? { objects: this.#foreseen, waits: run.settings.wait === "all" }
      : undefined;
    const actual = { ...pruning, uids, sparesOldPods: true, foresight };
    // A renewal may be ten seconds old. Only a write that arrives shows that the lock is still ours.
    const { record } = this.#start;
    let check: Promise<void> | undefined;
    const beforeWrite = async (): Promise<void> => {
      check ??= record?.update((content) => content);
      await check;
      await this.#beforeWrite(run.signal);
    };
    this.#pruned = await prune(actual, { dryRun, beforeWrite }, run);
  }

  async #beforeWrite(signal: AbortSignal): Promise<void> {
    const { record, revision } = this.#start;
    if (revision) await unlessAborted(revision.begin(), signal);
    if (record) await unlessAborted(record.confirm(), signal);
  }
}
