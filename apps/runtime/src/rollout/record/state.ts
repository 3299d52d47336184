// What a record says of its rollout, and the rules by which a run changes that.

export type RunOutcome = "succeeded" | "failed" | "interrupted";

/** A revision as the record lists it. Its manifests are in Secrets. */
export type RevisionEntry = Readonly<{
  /** Counted from 1, and from 1 again after a `delete`. */
  revision: number;
  /** Tells it from a revision that had the same number before a `delete`. */
  uid: string;
  time: string;
  user: string;
  message: string;
  outcome: RunOutcome;
  /** How many Secrets may hold its manifests. It is raised before they are written. */
  parts: number;
  hasDeleteHooks: boolean;
}>;

export type RolloutState = Readonly<{
  /** `installing` lasts until a run succeeds, and `deleting` begins once the hooks before it have. */
  stage: "installing" | "installed" | "deleting" | "deleted";
  /** Of the last run. A record of format 1 has none. */
  outcome?: RunOutcome;
  /** The digest of the last revision's hooks. */
  hooks?: string;
  /** The Helm release whose objects have been recorded, as `namespace/name`. */
  helmRelease?: string;
  /** Oldest first. */
  revisions: readonly RevisionEntry[];
}>;

export type Lock = Readonly<{
  /** Different for each run. */
  id: string;
  /** For people: who holds it, and on which machine. */
  holder: string;
  since: string;
  /** Rises with each renewal, so that a waiter needs no clock but its own. */
  renewals: number;
}>;

export type RecordContent = Readonly<{
  /** Every object that the rollout may have left on the target. */
  ids: ReadonlySet<string>;
  state: RolloutState;
}>;

const KEPT_REVISIONS = 10;

export function withState(content: RecordContent, change: Partial<RolloutState>): RecordContent {
  return { ...content, state: { ...content.state, ...change } };
}

export function withoutIds(content: RecordContent, gone: ReadonlySet<string>): RecordContent {
  return { ...content, ids: new Set([...content.ids].filter((id) => !gone.has(id))) };
}

/** Changes the newest revision. */
export function withRevision(
  content: RecordContent,
  change: Partial<RevisionEntry>,
): RecordContent {
  const { revisions } = content.state;
  const newest = revisions.at(-1);
  return newest
    ? withState(content, { revisions: revisions.with(-1, { ...newest, ...change }) })
    : content;
}

/** All but the newest ten and the last that succeeded. */
export function expiredRevisions(revisions: readonly RevisionEntry[]): RevisionEntry[] {
  const lastSuccess = revisions.findLast(({ outcome }) => outcome === "succeeded");
  return revisions.slice(0, -KEPT_REVISIONS).filter((entry) => entry !== lastSuccess);
}

export function hasDeletionBegun({ stage }: RolloutState): boolean {
  return stage === "deleting" || stage === "deleted";
}

/** A record with nothing left to say is deleted. */
export function isSpent({ ids, state }: RecordContent): boolean {
  return ids.size === 0 && state.stage === "deleted";
}
