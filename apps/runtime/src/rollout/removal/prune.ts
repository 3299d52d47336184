import { qualified } from "../../conventions/resources.js";
import type { Journal } from "../journal.js";
import { type Item, isContainer, type Member, parseId } from "../objects/member.js";
import { isFailure } from "../report.js";
import { traitsOf } from "../traits/traits.js";
import { type Candidate, type CandidateContext, readRecorded } from "./candidates.js";
import { Protection, type Rules } from "./protection.js";
import { type Removal, type RemovalContext, remove } from "./remove.js";
import { type Foresight, usedByOldPods } from "./rolling.js";

export type Pruning = Readonly<{
  recorded: ReadonlySet<string>;
  /** What the rollout goes on with, hooks included. */
  staying: readonly Item[];
  /** Those of the objects that stay. One object can have two ids, as an Event does, but one uid. */
  uids: ReadonlySet<string | undefined>;
  rules: Rules;
  recordNamespace: string;
  /** Keeps what old Pods may use, while a workload still has some. */
  sparesOldPods: boolean;
  foresight?: Foresight;
}>;

/** Deletes what the record lists and the input no longer has. Gives the ids that can leave the record. */
export async function prune(
  pruning: Pruning,
  how: Omit<Removal, "protection">,
  context: CandidateContext & RemovalContext,
): Promise<Set<string>> {
  const { candidates, gone, protection } = await findStale(pruning, context);
  const deleted = await remove(candidates, { ...how, protection }, context);
  const remaining = candidates.filter(({ id }) => !deleted.has(id));
  return new Set([...gone, ...deleted, ...protection.forgettable(remaining)]);
}

/** The objects that a prune would delete now. One that cannot be read counts among them. */
export async function foreseePrune(pruning: Pruning, context: CandidateContext): Promise<Member[]> {
  const { candidates, protection } = await findStale(pruning, context);
  const containersLast = candidates.toSorted(
    (a, b) => Number(isContainer(a)) - Number(isContainer(b)),
  );
  return containersLast.filter((it) =>
    it.live ? !protection.reasonToKeep(it, it.live) : it.unread && isFailure(it.unread),
  );
}

/** Says that a failure has stopped the prune, if there was anything to prune. */
export function warnOfNoPrune(pruning: Pruning, journal: Journal): void {
  const stale = new Set(staleIds(pruning).map(typeOf));
  if (stale.size > 0) journal.warn("Nothing is pruned, since an object failed.");
  for (const { id, ready } of journal.results) {
    const advice =
      ready === false && stale.has(typeOf(id)) && traitsOf(typeOf(id)).adviceIfUnpruned;
    if (advice) journal.warn(advice);
  }
}

async function findStale(pruning: Pruning, context: CandidateContext) {
  const { staying, uids, rules } = pruning;
  const generators = new Set(staying.filter(({ isGenerated }) => isGenerated).map(generatorOf));
  const candidates: Candidate[] = [];
  const earlierHooks: Member[] = [];
  const gone: string[] = [];
  for (const candidate of await readRecorded(staleIds(pruning), context)) {
    const { live, unread } = candidate;
    if (live && generators.has(generatorOf(candidate))) earlierHooks.push(candidate);
    else if (unread || (live && !uids.has(live.metadata.uid))) candidates.push(candidate);
    else gone.push(candidate.id);
  }
  const ordinary = staying.filter(({ hook }) => !hook);
  const whyInUse = pruning.sparesOldPods
    ? await usedByOldPods(candidates, ordinary, pruning.foresight, context)
    : undefined;
  const protection = new Protection({ ...rules, whyInUse }, [...staying, ...earlierHooks]);
  protection.keepNamespace(pruning.recordNamespace, "the rollout's record");
  return { candidates, gone, protection };
}

/** The same for a hook with `generateName`, and for each object that a run has made of it. */
function generatorOf({ type, ref, object }: Member): string {
  return `${type}/${ref.namespace}/${object.metadata.generateName}`;
}

function staleIds({ recorded, staying }: Pruning): string[] {
  const wanted = new Set(staying.map(({ id }) => id));
  return [...recorded].filter((id) => !wanted.has(id));
}

function typeOf(id: string): string {
  const { kind, group } = parseId(id);
  return qualified(kind, group);
}
