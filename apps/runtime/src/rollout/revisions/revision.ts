import { randomUUID } from "node:crypto";
import { timestamp } from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { Journal } from "../journal.js";
import type { Edit, HeldRecord } from "../record/held-record.js";
import {
  expiredRevisions,
  type RevisionEntry,
  type RolloutState,
  type RunOutcome,
  withRevision,
  withState,
} from "../record/state.js";
import type { Archive } from "./archive.js";
import { packRevision, type RevisionContent, RevisionError } from "./revision-format.js";

/** The record has the start of a long message, and the revision's Secrets have all of it. */
export const MAX_LISTED_MESSAGE_LENGTH = 500;
const MAX_RETRIES = 5;

/** What a run stores if it turns out to be a revision. */
export type RevisionDraft = Pick<
  RevisionContent,
  "message" | "namespace" | "fieldManager" | "onConflict"
> &
  Readonly<{
    manifests: () => RevisionContent["manifests"];
    /** It is a revision even if it changes nothing. */
    isRollback: boolean;
    hooksDigest: string;
    hasDeleteHooks: boolean;
    /** The run creates Secrets of its own beside the revision's, and a quota should serve those first. */
    isStoredLast: boolean;
  }>;

type RevisionContext = Readonly<{
  record: HeldRecord;
  archive: Archive;
  user: string;
  clock: Clock;
  journal: Journal;
}>;

/** Makes a run into a revision, from its first write on. Until it is concluded it counts as interrupted. */
export class Revision {
  readonly #draft: RevisionDraft;
  readonly #context: RevisionContext;
  readonly #previous: RolloutState;
  readonly #entry: RevisionEntry;
  #begun: Promise<void> | undefined;
  #stored: Promise<void> | undefined;

  constructor(draft: RevisionDraft, context: RevisionContext) {
    this.#draft = draft;
    this.#context = context;
    this.#previous = context.record.content.state;
    this.#entry = {
      revision: (this.#previous.revisions.at(-1)?.revision ?? 0) + 1,
      uid: randomUUID(),
      time: timestamp(context.clock.now()),
      user: context.user,
      message: [...draft.message].slice(0, MAX_LISTED_MESSAGE_LENGTH).join(""),
      outcome: "interrupted",
      parts: 0,
      hasDeleteHooks: draft.hasDeleteHooks,
    };
  }

  /** Must resolve before the run writes anything, so that a crash cannot hide that it did. */
  begin(): Promise<void> {
    this.#begun ??= this.#list();
    return this.#begun;
  }

  /** Gives the record's last edit. */
  async conclude(outcome: RunOutcome, hasChanged: boolean): Promise<Edit> {
    const { record, archive, journal } = this.#context;
    const previous = this.#previous;
    const hasTriedAndFailed = this.#begun !== undefined && outcome !== "succeeded";
    const isRevision =
      hasChanged ||
      this.#draft.isRollback ||
      hasTriedAndFailed ||
      previous.outcome !== "succeeded" ||
      previous.hooks !== this.#draft.hooksDigest;
    if (isRevision) await this.begin().then(() => this.#store());
    else await this.#stored;

    const concluded = isRevision ? withRevision(record.content, { outcome }) : record.content;
    const listed = concluded.state.revisions;
    // Some writes turn out to change nothing, which only the target can tell.
    const unwanted = isRevision
      ? expiredRevisions(listed)
      : listed.filter(({ uid }) => uid === this.#entry.uid);
    await archive.discard(unwanted, this.#calls(), (text) => journal.warn(text));
    const revisions = listed.filter((entry) => !unwanted.includes(entry));
    const stage = outcome === "succeeded" ? "installed" : previous.stage;
    return (content) => withState(content, { stage, outcome, revisions });
  }

  async #list(): Promise<void> {
    const revisions = [...this.#previous.revisions, this.#entry];
    const begun = { outcome: "interrupted", hooks: this.#draft.hooksDigest, revisions } as const;
    await this.#context.record.update((content) => withState(content, begun));
    // It goes on beside the rollout, and `conclude` hears of its failure.
    if (!this.#draft.isStoredLast) this.#store().catch(() => {});
  }

  #store(): Promise<void> {
    this.#stored ??= this.#writeSecrets();
    return this.#stored;
  }

  async #writeSecrets(): Promise<void> {
    const { record, archive, journal } = this.#context;
    const { message, namespace, fieldManager, onConflict, manifests } = this.#draft;
    const { revision, uid, time, user } = this.#entry;
    const parts = await packRevision({
      uid,
      time,
      user,
      message,
      namespace,
      fieldManager,
      onConflict,
      manifests: manifests(),
    });
    await record.update((content) => withRevision(content, { parts: parts.length }));
    try {
      await archive.store(revision, parts, this.#calls());
    } catch (error) {
      if (!(error instanceof RevisionError)) throw error;
      await record.update((content) => withRevision(content, { parts: 0 }));
      const loss = this.#entry.hasDeleteHooks ? ", so delete cannot run its hooks" : "";
      journal.warn(`The manifests of revision ${revision} are not stored${loss}: ${error.message}`);
    }
  }

  /** A webhook on Secrets that is down would otherwise be waited for until the run times out. */
  #calls() {
    const { record } = this.#context;
    let retries = 0;
    const onRetry = (why: string): void => {
      if (++retries > MAX_RETRIES) throw new Error(why);
    };
    return { signal: record.signal, beforeAttempt: () => record.confirm(), onRetry };
  }
}
