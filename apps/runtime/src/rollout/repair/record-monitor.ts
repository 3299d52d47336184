import { type Cluster, hasReason } from "@slipway/client";
import { ConfigMap } from "@slipway/client/kinds";
import { type Clock, SlipwayError, sleep } from "@slipway/core";
import { type RecordStore, type Snapshot, snapshotOf } from "../record/record-store.js";
import type { RecordContent } from "../record/state.js";
import { hasDeletionBegun } from "../record/state.js";
import { briefly } from "../wait/briefly.js";

const POLL_MS = 2000;
/** A watch gives the past at once, so this only bounds one that stalls. */
const REPLAY_MS = 10_000;

type Context = Readonly<{ cluster: Cluster; clock: Clock; signal: AbortSignal }>;

export function isSuperseded(error: unknown): boolean {
  return error instanceof SlipwayError && error.code === "SUPERSEDED";
}

/** Tells when another run has shipped or deleted the rollout, which a repair would then undo. */
export class RecordMonitor {
  readonly #store: RecordStore;
  readonly #context: Context;
  #ours: RecordContent;
  /** A version of the ConfigMaps at which the record was there. Undefined without the right to list. */
  #seenAt: string | undefined;
  #wasLostByAccident = false;

  constructor(store: RecordStore, ours: RecordContent, context: Context) {
    this.#store = store;
    this.#ours = ours;
    this.#context = context;
  }

  /** Gives what a repair may take the record to say. Rejects with `SUPERSEDED` if there must be none. */
  async check(found: RecordContent | undefined): Promise<RecordContent> {
    if (found) this.#ours = this.#judge(found);
    else if (!this.#wasLostByAccident) this.#judge(await this.#lastState());
    this.#wasLostByAccident = !found;
    return this.#ours;
  }

  /** Looks once. A record that is locked is judged later, since its holder may yet change nothing. */
  async look(): Promise<void> {
    try {
      const found = await this.#read();
      if (!found?.lock) await this.check(found?.content);
    } catch (error) {
      // A repair would meet the same trouble, and say so.
      if (isSuperseded(error)) throw error;
    }
  }

  /** Only ever rejects: with `SUPERSEDED`, or with the signal's reason. */
  async follow(): Promise<never> {
    for (;;) {
      await sleep(POLL_MS, this.#context);
      await this.look();
    }
  }

  #judge(content: RecordContent | undefined): RecordContent {
    const stop = (why: string) =>
      new SlipwayError("SUPERSEDED", `No longer watching, since ${why}.`);
    if (!content || hasDeletionBegun(content.state)) {
      throw stop(`the rollout has been deleted, with ${this.#store.title}`);
    }
    const newest = content.state.revisions.at(-1);
    if (newest?.uid === this.#ours.state.revisions.at(-1)?.uid) return content;
    throw stop(
      newest
        ? `${newest.user} has applied revision ${newest.revision}`
        : `${this.#store.title} has been replaced`,
    );
  }

  async #read(): Promise<Snapshot | undefined> {
    const { cluster, signal } = this.#context;
    try {
      const {
        items: [record],
        resourceVersion,
      } = await cluster.list(ConfigMap, { ...this.#selection(), signal });
      if (record) this.#seenAt = resourceVersion;
      return record && snapshotOf(record);
    } catch (error) {
      if (!hasReason(error, "Forbidden")) throw error;
      return this.#store.read({ signal });
    }
  }

  /** A `delete` marks the record before it removes it. One that went with its Namespace has no such mark. */
  async #lastState(): Promise<RecordContent | undefined> {
    const resourceVersion = this.#seenAt;
    if (resourceVersion === undefined) return undefined;
    const replay = async (signal: AbortSignal) => {
      const options = { ...this.#selection(), resourceVersion, signal };
      for await (const event of this.#context.cluster.watch(ConfigMap, options)) {
        if (event.type === "DELETED") return snapshotOf(event.object).content;
      }
      return undefined;
    };
    // What cannot be seen is taken for a delete, since to bring a deleted rollout back is worse.
    return briefly(REPLAY_MS, this.#context, replay).catch(() => undefined);
  }

  #selection() {
    const { namespace, name } = this.#store.address;
    return { namespace, fieldSelector: `metadata.name=${name}` };
  }
}
