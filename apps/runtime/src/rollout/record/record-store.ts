import {
  type CallOptions,
  type Cluster,
  hasReason,
  type KubeObject,
  keyOf,
  type ObjectMeta,
  type ObjectName,
} from "@slipway/client";
import { ConfigMap } from "@slipway/client/kinds";
import { idOf, type Member } from "../objects/member.js";
import { decodeRecord, encodeRecord } from "./record-format.js";
import type { Lock, RecordContent } from "./state.js";

const MANAGED_BY_LABEL = "app.kubernetes.io/managed-by";
export const MANAGED_BY = { [MANAGED_BY_LABEL]: "slipway" };

/** The record as it was read or written. */
export type Snapshot = Readonly<{ metadata: ObjectMeta; content: RecordContent; lock?: Lock }>;

export type RecordPlace = Readonly<{ name: string; recordNamespace: string; fieldManager: string }>;

/** A record's name is this, and then the rollout's. */
export const RECORD_PREFIX = "slipway-";
export const RECORD_SELECTOR = `${MANAGED_BY_LABEL}=slipway`;

export function snapshotOf(record: KubeObject): Snapshot {
  return { metadata: record.metadata, ...decodeRecord(record) };
}

/** A name that fits in no URL, or no line, would stay in the record and fail every later prune. */
export function isRecordable({ id, ref }: Member): boolean {
  return !id.includes("\n") && ![ref.namespace, ref.name].some((it) => /^\.\.?$|[/%]/.test(it));
}

/** Whether a write was refused because the record is no longer as it was read. */
export function isStale(error: unknown, base: Snapshot | undefined): boolean {
  return base ? hasReason(error, "Conflict", "NotFound") : hasReason(error, "AlreadyExists");
}

/** The ConfigMap of one named rollout. Every write is conditional, and none needs the right to patch. */
export class RecordStore {
  readonly address: ObjectName;
  /** As an object of the input would have it. */
  readonly id: string;
  readonly title: string;
  readonly #cluster: Cluster;
  readonly #fieldManager: string;

  constructor(cluster: Cluster, { name, recordNamespace, fieldManager }: RecordPlace) {
    this.address = { namespace: recordNamespace, name: RECORD_PREFIX + name };
    this.id = idOf({ ...ConfigMap, ...this.address });
    this.title = `the record ${keyOf(this.address)}`;
    this.#cluster = cluster;
    this.#fieldManager = fieldManager;
  }

  async read(calls: CallOptions): Promise<Snapshot | undefined> {
    const record = await this.#cluster.get(ConfigMap, this.address, calls);
    return record && snapshotOf(record);
  }

  async write(
    base: Snapshot | undefined,
    { content, lock }: Omit<Snapshot, "metadata">,
    calls: CallOptions & { dryRun?: boolean },
  ): Promise<Snapshot> {
    const metadata = base?.metadata ?? { ...this.address, labels: MANAGED_BY };
    const record = { metadata, ...encodeRecord(content, lock) };
    const options = { ...calls, fieldManager: this.#fieldManager };
    const stored = await (base
      ? this.#cluster.replace(ConfigMap, record, options)
      : this.#cluster.create(ConfigMap, record, options));
    return { metadata: stored.metadata, content, lock };
  }

  delete({ metadata: { uid, resourceVersion } }: Snapshot, calls: CallOptions): Promise<void> {
    return this.#cluster.delete(ConfigMap, this.address, {
      ...calls,
      preconditions: { uid, resourceVersion },
    });
  }

  /** Says that there is no such record, and where else to look. */
  async describeAbsence(calls: CallOptions): Promise<string> {
    const { namespace, name } = this.address;
    const homes = (await this.#homes(calls)).filter((home) => home !== namespace);
    const advice =
      homes.length > 0
        ? `There is one in ${homes.join(" and in ")}: say so with -n or --record-namespace`
        : "If its record is elsewhere, say where with -n or --record-namespace";
    return `There is no rollout ${name.slice(RECORD_PREFIX.length)} in ${namespace}. ${advice}.`;
  }

  /** The namespaces that have a record of this name, as far as the user may see. */
  async #homes(calls: CallOptions): Promise<string[]> {
    const fieldSelector = `metadata.name=${this.address.name}`;
    const found = await this.#cluster
      .list(ConfigMap, { ...calls, fieldSelector, labelSelector: RECORD_SELECTOR })
      .catch(() => undefined);
    return found?.items.map(({ metadata }) => metadata.namespace ?? "") ?? [];
  }
}
