import { type Cluster, hasReason, type KubeObject, type Resource } from "@slipway/client";
import { messageOf } from "@slipway/core";
import { inParallel } from "../../pool/in-parallel.js";
import { callsAbout, type Journal } from "../journal.js";
import { statedGroup } from "../objects/annotations.js";
import type { Hook } from "../objects/hook.js";
import type { Item } from "../objects/member.js";
import { safeText } from "../objects/secret-text.js";
import { isFailure, type ObjectResult, titleOf, type Verdict } from "../report.js";
import { reasonToSpareHook } from "../traits/sparing.js";
import type { Stage } from "./agenda.js";

/** Applies one stage, or predicts it, and gives each of its objects a result. */
export type Executor = (stage: Stage) => Promise<void>;

type Context = Readonly<{ cluster: Cluster; journal: Journal; signal: AbortSignal }>;

type SequenceOptions = Readonly<{
  deleteData?: boolean;
  /** Awaited before each attempt to delete a hook. */
  beforeWrite?: () => Promise<void>;
}>;

type Stored = Readonly<{ resource: Resource; object: KubeObject }>;

/** Takes stages one after another, and deletes the hooks among them as their policies say. */
export class Sequence {
  /** The ids of the hooks with generated names that it has deleted. No later run will use them. */
  readonly clearedNames = new Set<string>();
  readonly #options: SequenceOptions;
  readonly #stored = new Map<Item, Stored>();
  readonly #ended = new Map<Item, ObjectResult>();
  readonly #failedEarly = new Set<Item>();

  constructor(options: SequenceOptions) {
    this.#options = options;
  }

  /** Takes note of a hook that is on the target, and that will be waited for. */
  noteStored(item: Item, stored: Stored): void {
    if (item.hook) this.#stored.set(item, stored);
  }

  /** Fails these objects before any stage has begun, which stops them all. */
  failEarly(doomed: ReadonlyMap<Item, Verdict>, journal: Journal): void {
    for (const [item, verdict] of doomed) {
      this.#failedEarly.add(item);
      journal.finish(item, statedGroup(item.object)?.group ?? 0, verdict);
    }
  }

  /** After a failure, the stages that are left only get their results. Failures before `since` do not count. */
  async run(
    stages: readonly Stage[],
    execute: Executor,
    { journal, signal }: Context,
    since = 0,
  ): Promise<void> {
    for (const stage of stages) {
      const failed = journal.results.slice(since).find(isFailure);
      if (failed || signal.aborted) {
        const message = failed
          ? `it waits for ${titleOf(failed)}`
          : "the run ended before its turn";
        for (const item of stage) {
          if (!this.#failedEarly.has(item)) {
            journal.finish(item, stage.groupOf(item), { outcome: "blocked", message });
          }
        }
        continue;
      }
      const first = journal.results.length;
      await execute(stage);
      const results = new Map(journal.results.slice(first).map((result) => [result.id, result]));
      for (const item of stage) {
        const result = results.get(item.id);
        if (result && this.#stored.has(item)) this.#ended.set(item, result);
      }
    }
  }

  /** Helm deletes its hooks when their phase is over, and Argo CD when the whole run is. */
  async clear(context: Context, tool?: Hook["tool"]): Promise<void> {
    const due = [...this.#ended].filter(([{ hook }]) => !tool || hook?.tool === tool);
    await inParallel(due, async ([item, result]) => {
      const stored = this.#stored.get(item);
      if (context.signal.aborted || !stored) return;
      this.#ended.delete(item);
      if (isDue(item, result)) await this.#delete(item, stored, context);
    });
  }

  async #delete(item: Item, { resource, object }: Stored, context: Context): Promise<void> {
    const { deleteData, beforeWrite: beforeAttempt } = this.#options;
    const stays = (why: string) =>
      context.journal.warn(`${item.title} stays, in spite of its delete policy: ${why}`);
    const reason = reasonToSpareHook(item, object, deleteData);
    if (reason) return stays(reason);
    const calls = { ...callsAbout(item, context), onRetry: undefined };
    try {
      const preconditions = { uid: object.metadata.uid };
      await context.cluster.delete(resource, item.ref, { ...calls, beforeAttempt, preconditions });
      // One that a finalizer holds must stay in the record.
      const isGone = item.isGenerated && !(await context.cluster.get(resource, item.ref, calls));
      if (isGone) this.clearedNames.add(item.id);
    } catch (error) {
      if (!hasReason(error, "NotFound", "Conflict")) stays(safeText(item.ref, messageOf(error)));
    }
  }
}

/** One that was interrupted has neither failed nor succeeded. */
function isDue({ hook }: Item, result: ObjectResult): boolean {
  if (isFailure(result)) return hook?.deletePolicies.has("failed") ?? false;
  return result.ready !== false && (hook?.deletePolicies.has("succeeded") ?? false);
}
