import { hasReason, type KubeObject } from "@slipway/client";
import { isSecret, MASK } from "../../conventions/secrets.js";
import { inParallel } from "../../pool/in-parallel.js";
import { agendaWithoutHooks } from "../hooks/agenda.js";
import { readDirectives } from "../input/directives.js";
import { prepareRollout } from "../input/rollout.js";
import { policyOf } from "../intent/intent.js";
import type { Change } from "../merge/compare.js";
import type { Item, Member } from "../objects/member.js";
import { differenceOf } from "../plan/difference.js";
import { type Candidate, readCandidates, readRecorded } from "../removal/candidates.js";
import type { Conflict, ObjectRef } from "../report.js";
import { type RevisionContent, RevisionError } from "../revisions/revision-format.js";
import { type Run, withReadingRun } from "../run.js";
import { deletesItself, readinessNow } from "../wait/until-ready.js";
import { explain } from "../walk/explain.js";
import { converge } from "../write/converge.js";
import { withMembership } from "../write/membership.js";
import type { Converged, Step } from "../write/step.js";
import { type RevisionSummary, summaryOfRevision } from "./listings.js";
import { manifestsIn, type NamedOptions, NO_REVISIONS, Past } from "./past.js";

export type ObjectStatus = ObjectRef &
  Readonly<{
    id: string;
    /** `present` is there but has not been compared, and `unknown` could not be read. */
    state: "equal" | "drifted" | "missing" | "present" | "unknown";
    /** Absent unless the object was read. */
    ready?: boolean;
    message?: string;
    logs?: readonly string[];
    /** What applying the revision again would change. */
    changes?: readonly Change[];
    /** The fields that differ, and that the revision leaves to their owners. */
    yielded?: readonly Conflict[];
  }>;

export type Status = Partial<RevisionSummary> &
  Readonly<{
    state: "ready" | "drifted" | "unready" | "unknown";
    fieldManager?: string;
    objects: readonly ObjectStatus[];
    /** Why the revision could not be compared. The objects are then those that the record lists. */
    error?: string;
  }>;

const NOT_COMPARED = {
  state: "present",
  message: "a revision lacks the values of a Secret of another namespace",
} as const;

/** The newest revision against the cluster, at this moment. It stores nothing, and waits for nothing. */
export function statusOf(options: NamedOptions): Promise<Status> {
  return withReadingRun(options, async (run) => {
    const past = await Past.read({ ...run.settings, name: options.name }, run);
    const entry = past.revisions.at(-1);
    const summary = entry && summaryOfRevision(entry);
    try {
      if (!entry) throw new RevisionError(NO_REVISIONS);
      const content = await past.load(entry);
      const objects = await compareRevision(content, entry.outcome === "succeeded", run);
      return { ...summary, state: stateOf(objects), fieldManager: content.fieldManager, objects };
    } catch (error) {
      if (!(error instanceof RevisionError)) throw error;
      const objects = await surveyRecorded([...past.content.ids], run);
      return { ...summary, state: "unknown", objects, error: error.message };
    }
  });
}

/** An object that has drifted is no longer the revision's, so its readiness does not count against that. */
function stateOf(objects: readonly ObjectStatus[]): Status["state"] {
  const hasDrifted = ({ state }: ObjectStatus) => state === "drifted" || state === "missing";
  if (objects.some((it) => it.ready === false && !hasDrifted(it))) return "unready";
  if (objects.some(({ state }) => state === "unknown")) return "unknown";
  return objects.some(hasDrifted) ? "drifted" : "ready";
}

async function compareRevision(
  content: RevisionContent,
  hasSucceeded: boolean,
  run: Run,
): Promise<ObjectStatus[]> {
  const { namespace, fieldManager } = content;
  const input = { namespace, namespacesToCreate: [] };
  const { graph } = await prepareRollout(manifestsIn(content), input, run);
  const items = [...graph];
  // What the revision took by force is drift once someone has taken it back.
  const onConflict = content.onConflict === "yield" ? "yield" : "fail";
  const settings = { ...run.settings, fieldManager, onConflict } as const;
  const policy = await policyOf(items, agendaWithoutHooks(graph), { ...run, settings });
  const candidates = await readCandidates(items, run);
  concealSecrets(candidates, run);

  return inParallel([...items.entries()], async ([index, item]): Promise<ObjectStatus> => {
    const { live, unread } = candidates[index] as Candidate;
    if (!live && !unread && hasSucceeded && deletesItself(item)) {
      return { ...identify(item), state: "equal", message: "it is deleted once it has finished" };
    }
    if (!live || !item.resource) return absent({ ...item, unread });
    const readiness = await readinessFields(item, live, run);
    const step = { item, resource: item.resource, mode: "dry-run", policy, context: run } as const;
    const drift = item.lacksValues ? NOT_COMPARED : await driftOf(step, live, run);
    const message = [drift.message, readiness.message].filter(Boolean).join("; ");
    return { ...identify(item), ...drift, ...readiness, ...(message && { message }) };
  });
}

type Drift = Pick<ObjectStatus, "state" | "message" | "changes" | "yielded">;

async function driftOf(step: Step, live: KubeObject, run: Run): Promise<Drift> {
  const { item, policy } = step;
  if (live.metadata.deletionTimestamp) return { state: "missing" };
  const differences = async (tried: Converged) =>
    (await differenceOf(item, tried, policy, run.merger)).changes;
  const untried = { config: withMembership(item, live, policy).config, before: live };
  try {
    const tried = await converge(step, live).catch((error): Converged => {
      if (!hasReason(error, "Forbidden")) throw error;
      // For someone who may only read, our own merge stands in for the target's dry run.
      return { ...untried, verdict: { outcome: "changed" } };
    });
    const { outcome, conflicts = [] } = tried.verdict;
    // A field that has only changed its owner is still equal.
    const changes = (await differences(tried)).map((it) => (isSecret(item.ref) ? hidden(it) : it));
    const yielded = conflicts.filter(({ resolution }) => resolution === "yield");
    const hasDrifted = changes.length > 0 || outcome === "conflict";
    return {
      ...(hasDrifted ? { state: "drifted", changes } : { state: "equal" }),
      ...(yielded.length > 0 && { yielded }),
    };
  } catch (error) {
    run.signal.throwIfAborted();
    const verdict = await explain(error, item, run);
    const changes = await differences({ ...untried, verdict });
    const message = `it cannot be applied as it is: ${verdict.message}`;
    return changes.length > 0
      ? { state: "drifted", changes, message }
      : { state: "unknown", message };
  }
}

/** The manifest of a failed revision may be malformed, with a Secret's values under any key. */
function hidden({ before, after, ...change }: Change): Change {
  return {
    ...change,
    ...(before !== undefined && { before: MASK }),
    ...(after !== undefined && { after: MASK }),
  };
}

/** With no manifests, the record still says what should be there. */
async function surveyRecorded(ids: readonly string[], run: Run): Promise<ObjectStatus[]> {
  const candidates = await readRecorded(ids, run);
  concealSecrets(candidates, run);
  const ignore = (): void => {};
  const statuses = await inParallel(candidates, async (candidate): Promise<ObjectStatus | []> => {
    const { live } = candidate;
    if (!live) return absent(candidate);
    const { hook, readiness } = await readDirectives(live, ignore, ignore);
    if (hook) return [];
    const fields = await readinessFields({ ...candidate, readiness }, live, run);
    return { ...identify(candidate), state: "present", ...fields };
  });
  return statuses.flat();
}

async function readinessFields(
  member: Pick<Item, "type" | "ref" | "readiness">,
  live: KubeObject,
  run: Run,
): Promise<Pick<ObjectStatus, "ready" | "message" | "logs">> {
  const readiness = await readinessNow(member, live, run);
  if (readiness.state === "ready") {
    return { ready: true, ...(readiness.note && { message: readiness.note }) };
  }
  const { why, logs } = readiness;
  return { ready: false, message: why, ...(logs && { logs: run.journal.concealed(logs) }) };
}

/** A container logs the values that its Secrets have now, which need not be the revision's. */
function concealSecrets(candidates: readonly Candidate[], { journal }: Run): void {
  journal.conceal(candidates.flatMap(({ live }) => live ?? []));
}

function absent(candidate: Candidate): ObjectStatus {
  const { unread } = candidate;
  if (!unread) return { ...identify(candidate), state: "missing" };
  return { ...identify(candidate), state: "unknown", message: unread.message };
}

function identify({ ref, id }: Member): ObjectRef & { id: string } {
  return { ...ref, id };
}
