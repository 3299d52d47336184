import { hasReason, type KubeObject, nameOf } from "@slipway/client";
import { ConfigMap } from "@slipway/client/kinds";
import { SlipwayError } from "@slipway/core";
import type { Journal } from "../journal.js";
import { annotationOf, ROLLOUT } from "../objects/annotations.js";
import type { RolloutOptions } from "../options.js";
import { decodeRecord, RecordError } from "../record/record-format.js";
import { RECORD_PREFIX, RECORD_SELECTOR } from "../record/record-store.js";
import type { RevisionEntry, RunOutcome } from "../record/state.js";
import { MAX_LISTED_MESSAGE_LENGTH } from "../revisions/revision.js";
import { withReadingRun } from "../run.js";
import { type NamedOptions, NO_REVISIONS, Past } from "./past.js";

/** `revision` and `outcome` are those of the newest revision, and null if none is known. */
type RolloutSummary = Readonly<{
  name: string;
  namespace: string;
  revision: number | null;
  outcome: RunOutcome | null;
}>;

export type RevisionSummary = Pick<
  RevisionEntry,
  "revision" | "time" | "user" | "outcome" | "message"
>;

/** The rollouts whose records are in `namespace`, or anywhere if that is "". */
export function listRollouts(options: RolloutOptions): Promise<RolloutSummary[]> {
  return withReadingRun(options, async ({ cluster, calls, journal, settings: { namespace } }) => {
    const { items } = await cluster
      .list(ConfigMap, { ...calls, namespace, labelSelector: RECORD_SELECTOR })
      .catch((error) => {
        if (!hasReason(error, "Forbidden")) throw error;
        const advice = "With a --name, history needs only the right to get its record";
        throw new SlipwayError(
          "NOT_LISTABLE",
          `Cannot list the records: ${error.message}. ${advice}.`,
        );
      });
    return items.filter(isRecord).flatMap((record) => summaryOf(record, journal) ?? []);
  });
}

/** Charts give the label to their own objects too, but those belong to a rollout. */
function isRecord(configMap: KubeObject): boolean {
  return nameOf(configMap).name.startsWith(RECORD_PREFIX) && !annotationOf(configMap, ROLLOUT);
}

/** Undefined for a rollout that has been deleted. One bad record must not hide the others. */
function summaryOf(record: KubeObject, journal: Journal): RolloutSummary | undefined {
  const { namespace, name } = nameOf(record);
  const unknown = {
    name: name.slice(RECORD_PREFIX.length),
    namespace,
    revision: null,
    outcome: null,
  };
  try {
    const { stage, revisions } = decodeRecord(record).content.state;
    if (stage === "deleted") return undefined;
    const newest = revisions.at(-1);
    return newest ? { ...unknown, revision: newest.revision, outcome: newest.outcome } : unknown;
  } catch (error) {
    if (!(error instanceof RecordError)) throw error;
    journal.warn(error.message);
    return unknown;
  }
}

/** Oldest first. The record is enough, so it needs no right to Secrets. */
export function historyOf(options: NamedOptions): Promise<RevisionSummary[]> {
  return withReadingRun(options, async (run) => {
    const past = await Past.read({ ...run.settings, name: options.name }, run);
    if (past.revisions.length === 0) run.journal.note(NO_REVISIONS);
    return Promise.all(
      past.revisions.map(async (entry) => {
        const mayBeCut = [...entry.message].length >= MAX_LISTED_MESSAGE_LENGTH;
        const whole = mayBeCut ? await past.loadIfUsable(entry) : undefined;
        return { ...summaryOfRevision(entry), message: (whole ?? entry).message };
      }),
    );
  });
}

export function summaryOfRevision(entry: RevisionEntry): RevisionSummary {
  const { revision, time, user, outcome, message } = entry;
  return { revision, time, user, outcome, message };
}
