// A rollback is an apply whose input is a stored revision, so the one pipeline runs it and plans it.
import { messageOf, SlipwayError } from "@slipway/core";
import type { Manifest } from "../../manifests/manifest.js";
import { applyRollout } from "../apply.js";
import { deciderOf } from "../intent/intent.js";
import type { RolloutOptions } from "../options.js";
import type { Driver } from "../pipeline/driver.js";
import { runPipeline } from "../pipeline/pipeline.js";
import type { RecordContent, RevisionEntry, RolloutState } from "../record/state.js";
import { hasDeletionBegun } from "../record/state.js";
import type { Report } from "../report.js";
import { withReadingRun, withRun } from "../run.js";
import { writer } from "../write/writer.js";
import { manifestsIn, type NamedOptions, NO_REVISIONS, Past } from "./past.js";

type RollbackOptions = NamedOptions &
  Readonly<{
    /** Default: the last revision that succeeded before the current one. */
    to?: number;
  }>;

/** The arguments with which `applyRollout` performs a rollback, and `planRollout` plans it. */
export type Rollback = Readonly<{ to: number; manifests: Manifest[]; options: RolloutOptions }>;

/** The run that a rollback is to undo. */
type Failure = Readonly<{ uid: string; spared?: ReadonlySet<string> }>;

const cannotRollBack = (why: string) => new SlipwayError("CANNOT_ROLL_BACK", why);

/** Chooses the revision and reads it. It writes nothing. */
export function prepareRollback(options: RollbackOptions, failure?: Failure): Promise<Rollback> {
  return withReadingRun(options, async (run) => {
    const past = await Past.read({ ...run.settings, name: options.name }, run);
    const entry = chosenRevision(past.content.state, options.to);
    const content = await past.load(entry);
    const current = past.revisions.at(-1) ?? entry;
    // The fields are now in the hands of the current revision's manager.
    const { fieldManager } = (current !== entry && (await past.loadIfUsable(current))) || content;
    if (entry.outcome !== "succeeded") {
      run.journal.warn(
        `Revision ${entry.revision} did not succeed: its outcome is ${entry.outcome}`,
      );
    }

    function confirm(found: RecordContent | undefined): void {
      if (!found) throw cannotRollBack("The rollout has been deleted in the meantime.");
      const newest = found.state.revisions.at(-1);
      const isOvertaken = options.to === undefined && newest?.uid !== (failure ?? current).uid;
      if (isOvertaken || chosenRevision(found.state, options.to).uid !== entry.uid) {
        throw cannotRollBack(
          "Another run has changed the rollout in the meantime, so nothing is rolled back. Check its history.",
        );
      }
    }
    return {
      to: entry.revision,
      manifests: manifestsIn(content),
      options: {
        ...options,
        namespace: content.namespace,
        recordNamespace: run.settings.recordNamespace,
        fieldManager: options.fieldManager ?? fieldManager,
        message: options.message ?? `Rollback to revision ${entry.revision}`,
        prune: true,
        restoration: { confirm, spared: failure?.spared },
      },
    };
  });
}

function chosenRevision(state: RolloutState, to: number | undefined): RevisionEntry {
  const { revisions } = state;
  if (hasDeletionBegun(state)) {
    throw cannotRollBack(
      "A delete of the rollout has begun. Finish it, or apply the manifests again.",
    );
  }
  const current = revisions.at(-1);
  if (!current) throw cannotRollBack(NO_REVISIONS);
  const entry =
    to === undefined
      ? revisions.findLast((it) => it !== current && it.outcome === "succeeded")
      : revisions.find(({ revision }) => revision === to);
  if (entry) return entry;
  const fault =
    to === undefined
      ? `No success before revision ${current.revision} is on record, so there is none to go back to`
      : `There is no revision ${to}`;
  throw cannotRollBack(
    `${fault}. The history has ${revisions.map((it) => it.revision).join(", ")}.`,
  );
}

/** `to` is absent if no revision could be chosen and read. */
type RollbackReport = Report & Readonly<{ to?: number }>;

/** An apply's report. If it has left a failed revision, `rollBack` undoes that, and never rejects. */
type Attempt = Readonly<{ report: Report; rollBack?: () => Promise<RollbackReport> }>;

/** `applyRollout`, with the means to undo a failure. One that wrote nothing is no revision, and needs none. */
export async function attemptRollout(
  manifests: readonly Manifest[],
  options: NamedOptions,
): Promise<Attempt> {
  const record: { before?: RecordContent; after?: RecordContent } = {};
  const report = await withRun(options, async (run) => {
    const decide = await deciderOf(manifests, run);
    const driver: Driver = {
      decide(found, hasWaited) {
        record.before = found;
        return decide(found, hasWaited);
      },
      executor: writer,
      onRecorded(content) {
        record.after = content;
      },
    };
    await runPipeline(driver, run);
  });
  const newest = record.after?.state.revisions.at(-1);
  const isOurs = newest?.uid !== record.before?.state.revisions.at(-1)?.uid;
  if (!isOurs || newest?.outcome !== "failed") return { report };
  // Someone who did not ask for a prune loses only what the failed run has added.
  const spared = options.prune ? undefined : record.before?.ids;
  return { report, rollBack: () => undo({ uid: newest.uid, spared }, options) };
}

async function undo(failure: Failure, options: NamedOptions): Promise<RollbackReport> {
  // These describe the input that failed.
  const { message: _, annotate: __, ...rollbackOptions } = options;
  let to: number | undefined;
  try {
    const rollback = await prepareRollback(rollbackOptions, failure);
    to = rollback.to;
    options.onProgress?.({ type: "note", text: `Rolling back to revision ${to}.` });
    return { to, ...(await applyRollout(rollback.manifests, rollback.options)) };
  } catch (error) {
    return { to, objects: [], error: messageOf(error) };
  }
}
