import { type CallOptions, type Cluster, hasReason, keyOf, type ObjectName } from "@slipway/client";
import { Secret } from "@slipway/client/kinds";
import { messageOf } from "@slipway/core";
import { ROLLOUT } from "../objects/annotations.js";
import { safeText } from "../objects/secret-text.js";
import { MANAGED_BY, type RecordPlace } from "../record/record-store.js";
import type { RevisionEntry } from "../record/state.js";
import { type RevisionContent, RevisionError, unpackRevision } from "./revision-format.js";

/** A Secret's type cannot change, so a namesake that is no revision is never overwritten. */
const TYPE = "slipway.dev/revision";

type Numbered = Pick<RevisionEntry, "revision" | "parts">;

/** The Secrets that hold one rollout's revisions. The record lists them, so none is ever searched for. */
export class Archive {
  readonly #cluster: Cluster;
  readonly #place: RecordPlace;

  constructor(cluster: Cluster, place: RecordPlace) {
    this.#cluster = cluster;
    this.#place = place;
  }

  /** `slipway-shop-r7`, then `slipway-shop-r7.2`. No other rollout's name can give the same. */
  addressOf(revision: number, index = 0): ObjectName {
    const { name, recordNamespace: namespace } = this.#place;
    return { namespace, name: `slipway-${name}-r${revision}${index > 0 ? `.${index + 1}` : ""}` };
  }

  /** Stores all of the parts or none. Rejects with a `RevisionError` if the target refuses one. */
  async store(
    revision: number,
    parts: readonly Record<string, string>[],
    calls: CallOptions,
  ): Promise<void> {
    const { name, recordNamespace: namespace, fieldManager } = this.#place;
    const described = {
      labels: MANAGED_BY,
      annotations: { [`${ROLLOUT}-revision`]: keyOf({ namespace, name }) },
    };
    for (const [index, data] of parts.entries()) {
      const secret = {
        metadata: { ...this.addressOf(revision, index), ...described },
        type: TYPE,
        data,
      };
      try {
        await this.#cluster.apply(Secret, secret, { ...calls, fieldManager, force: true });
      } catch (error) {
        await this.delete({ revision, parts: index }, calls).catch(() => {});
        throw asRevisionError(error, calls);
      }
    }
  }

  /** Undefined if a part is missing. Rejects with a `RevisionError` if it cannot be read or used. */
  async load(entry: RevisionEntry, calls: CallOptions): Promise<RevisionContent | undefined> {
    const secrets = [];
    for (const address of this.#addressesOf(entry)) {
      const secret = await this.#cluster.get(Secret, address, calls).catch((error) => {
        throw asRevisionError(error, calls);
      });
      if (!secret) return undefined;
      secrets.push(secret);
    }
    return secrets.length > 0 ? unpackRevision(secrets, entry.uid) : undefined;
  }

  /** Rejects with a `RevisionError` if the target refuses. */
  async delete(entry: Numbered, calls: CallOptions): Promise<void> {
    for (const address of this.#addressesOf(entry)) {
      await this.#cluster.delete(Secret, address, calls).catch((error) => {
        if (!hasReason(error, "NotFound")) throw asRevisionError(error, calls);
      });
    }
  }

  /** The same for several. A refusal is only heard by `warn`, since the rollout needs none of them. */
  async discard(
    entries: readonly Numbered[],
    calls: CallOptions,
    warn: (text: string) => void,
  ): Promise<void> {
    const deletions = entries.map((entry) =>
      this.delete(entry, calls).catch((error) => {
        if (!(error instanceof RevisionError)) throw error;
        const secret = keyOf(this.addressOf(entry.revision));
        warn(
          `The Secret ${secret} holds an old revision, and is left for you to delete: ${error.message}`,
        );
      }),
    );
    await Promise.all(deletions);
  }

  #addressesOf({ revision, parts }: Numbered): ObjectName[] {
    return Array.from({ length: parts }, (_, index) => this.addressOf(revision, index));
  }
}

function asRevisionError(error: unknown, { signal }: CallOptions): unknown {
  if (signal?.aborted) return error;
  return new RevisionError(safeText({ apiVersion: "v1", kind: Secret.kind }, messageOf(error)));
}
