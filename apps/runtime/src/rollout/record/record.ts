import { hasReason, messageOf } from "../../cluster/api-error.js";
import { type KubeObject, keyOf, type ObjectMeta, type ObjectName } from "../../cluster/object.js";
import { CONFIG_MAPS } from "../../cluster/resource.js";
import { ManifestError } from "../../manifests/manifest.js";
import { type Item, idOf, placeOf } from "../objects/member.js";
import type { RolloutOptions } from "../options.js";
import type { Run } from "../run.js";
import { decodeRecord, encodeRecord, RecordError } from "./record-format.js";

const MAX_ATTEMPTS = 10;

function recordNamespace({ recordNamespace, namespace = "default" }: RolloutOptions): string {
  return recordNamespace ?? namespace;
}

/** What the objects of a named rollout carry in their annotation. */
export function stampOf(options: RolloutOptions): string | undefined {
  return options.name && keyOf({ namespace: recordNamespace(options), name: options.name });
}

/** A name that fits in no URL, or no line, would stay in the record and fail every later prune. */
function mayExist({ id, ref }: Item): boolean {
  return !id.includes("\n") && ![ref.namespace, ref.name].some((it) => /^\.\.?$|[/%]/.test(it));
}

/** The ids of every object that a named rollout may have left on the target. */
export class RolloutRecord {
  readonly namespace: string;
  readonly #address: ObjectName;
  readonly #run: Run;
  #stored: KubeObject | undefined;
  #ids: ReadonlySet<string> = new Set();

  private constructor(run: Run) {
    this.namespace = recordNamespace(run.options);
    this.#address = { namespace: this.namespace, name: `slipway-${run.options.name}` };
    this.#run = run;
  }

  /** Undefined if the rollout has no name. */
  static async read(run: Run, items: readonly Item[] = []): Promise<RolloutRecord | undefined> {
    if (!run.options.name) return undefined;
    const record = new RolloutRecord(run);
    const ownId = idOf({ ...CONFIG_MAPS, ...record.#address });
    const namesake = items.find(({ id }) => id === ownId);
    if (namesake) {
      const why = "is where the rollout keeps its record. Rename it, or use another --name";
      throw new ManifestError([`${placeOf(namesake)}: ${namesake.title} ${why}`]);
    }
    await record.#load();
    return record;
  }

  get ids(): ReadonlySet<string> {
    return this.#ids;
  }

  /** Must come before the objects are written, so that no crash can leave one unlisted. */
  async add(items: readonly Item[], { dryRun = false } = {}): Promise<void> {
    const ids = items.filter(mayExist).map(({ id }) => id);
    await this.#change((known) => new Set([...known, ...ids]), dryRun).catch((error) => {
      if (error instanceof RecordError || this.#run.signal.aborted) throw error;
      const advice = "Choose its namespace with --record-namespace";
      const subject = `the record ${keyOf(this.#address)}`;
      throw new RecordError(`Cannot write ${subject}: ${messageOf(error)}. ${advice}.`);
    });
  }

  /** A record that lists nothing is deleted. */
  drop(gone: ReadonlySet<string>): Promise<void> {
    return this.#change((known) => new Set([...known].filter((id) => !gone.has(id))), false);
  }

  async #load(): Promise<void> {
    const { cluster, signal } = this.#run;
    this.#stored = await cluster.get(CONFIG_MAPS, this.#address, { signal });
    this.#ids = this.#stored ? decodeRecord(this.#stored) : new Set();
  }

  /** Each write is conditional, so that two runs at once lose none of each other's ids. */
  async #change(edit: (ids: ReadonlySet<string>) => Set<string>, dryRun: boolean): Promise<void> {
    for (let attempts = 1; ; attempts++) {
      const ids = edit(this.#ids);
      if (ids.size === this.#ids.size) return;
      try {
        const stored = await this.#write(ids, dryRun);
        if (!dryRun) [this.#stored, this.#ids] = [stored, ids];
        return;
      } catch (error) {
        const isStale = this.#stored
          ? hasReason(error, "Conflict", "NotFound")
          : hasReason(error, "AlreadyExists");
        if (!isStale || attempts === MAX_ATTEMPTS) throw error;
        await this.#load();
      }
    }
  }

  async #write(ids: ReadonlySet<string>, dryRun: boolean): Promise<KubeObject | undefined> {
    const { cluster, signal, manager: fieldManager } = this.#run;
    const labels = { "app.kubernetes.io/managed-by": "slipway" };
    const metadata: ObjectMeta = this.#stored?.metadata ?? { ...this.#address, labels };
    if (ids.size === 0) {
      const preconditions = { uid: metadata.uid, resourceVersion: metadata.resourceVersion };
      await cluster.delete(CONFIG_MAPS, this.#address, { signal, preconditions });
      return undefined;
    }
    const record = { apiVersion: "v1", kind: "ConfigMap", metadata, ...encodeRecord(ids) };
    const options = { signal, fieldManager, dryRun };
    if (this.#stored) return cluster.replace(CONFIG_MAPS, record, options);
    return cluster.create(CONFIG_MAPS, record, options);
  }
}
