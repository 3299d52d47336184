import { type CallOptions, type Cluster, keyOf } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import type { InputManifest } from "../input/items.js";
import type { Journal } from "../journal.js";
import type { RolloutOptions } from "../options.js";
import { type RecordPlace, RecordStore } from "../record/record-store.js";
import type { RecordContent, RevisionEntry } from "../record/state.js";
import { Archive } from "../revisions/archive.js";
import { type RevisionContent, RevisionError } from "../revisions/revision-format.js";

export type NamedOptions = RolloutOptions & Readonly<{ name: string }>;

type Place = RecordPlace & Pick<RolloutOptions, "isSoleClient">;

type Context = Readonly<{ cluster: Cluster; calls: CallOptions; journal: Journal }>;

/** A rollout's record as it was when it was read, and the way to its revisions. It takes no lock. */
export class Past {
  readonly content: RecordContent;
  readonly #archive: Archive;
  readonly #calls: CallOptions;

  private constructor(content: RecordContent, archive: Archive, calls: CallOptions) {
    this.content = content;
    this.#archive = archive;
    this.#calls = calls;
  }

  /** Rejects with `NO_ROLLOUT` if there is none, or only what a delete has kept. */
  static async read(place: Place, { cluster, calls, journal }: Context): Promise<Past> {
    const store = new RecordStore(cluster, place);
    const found = await store.read(calls);
    if (!found) throw new SlipwayError("NO_ROLLOUT", await store.describeAbsence(calls));
    if (found.content.state.stage === "deleted") {
      const rest = `${store.title} lists only the objects that were kept`;
      throw new SlipwayError(
        "NO_ROLLOUT",
        `The rollout ${place.name} has been deleted with its revisions, and ${rest}.`,
      );
    }
    if (found.lock && !place.isSoleClient) {
      journal.note(
        `${found.lock.holder} holds the lock. A revision counts as interrupted until its run ends.`,
      );
    }
    return new Past(found.content, new Archive(cluster, place), calls);
  }

  get revisions(): readonly RevisionEntry[] {
    return this.content.state.revisions;
  }

  /** Rejects with a `RevisionError` that names the revision, its Secret and the fault. */
  async load(entry: RevisionEntry): Promise<RevisionContent> {
    const { revision, parts } = entry;
    if (parts === 0) {
      throw new RevisionError(
        `The manifests of revision ${revision} were never stored, as happens without the rights or the quota for Secrets, or if its run is cut short.`,
      );
    }
    try {
      const content = await this.#archive.load(entry, this.#calls);
      if (content) return content;
      throw new RevisionError(parts > 1 ? `one of its ${parts} parts is missing` : "it is missing");
    } catch (error) {
      if (!(error instanceof RevisionError)) throw error;
      const secret = keyOf(this.#archive.addressOf(revision));
      throw new RevisionError(
        `Revision ${revision} is in the Secret ${secret}, which cannot be used: ${error.message}.`,
      );
    }
  }

  /** The same for a caller that can do without it. */
  loadIfUsable(entry: RevisionEntry): Promise<RevisionContent | undefined> {
    return this.load(entry).catch((error) => {
      if (!(error instanceof RevisionError)) throw error;
      return undefined;
    });
  }
}

export const NO_REVISIONS =
  "The rollout has no revisions yet, as with a record of version 1. Its next apply makes the first.";

/** A revision as the input of a run. Masks are dropped, so that none can pass for a value. */
export function manifestsIn({ manifests }: RevisionContent): InputManifest[] {
  return manifests.map(({ object, file, line, lacksValues }) => {
    const { data: _, stringData: __, ...bare } = object;
    return { object: lacksValues ? bare : object, file, line, lineOf: () => line, lacksValues };
  });
}
