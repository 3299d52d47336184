import {
  type Cluster,
  hasReason,
  type KubeObject,
  keyOf,
  type ListOptions,
  nameOf,
  type Resource,
} from "@slipway/client";
import { backoffMs, type Clock, sleep, systemClock } from "@slipway/core";

const MAX_DELAY_MS = 30_000;
/** A watch that lasted this long was healthy, so the next may start at once. */
const HEALTHY_WATCH_MS = 1000;

/** `previous` is absent for a new object, and `current` for a deleted one. */
export type InformerChange = Readonly<{ key: string; previous?: KubeObject; current?: KubeObject }>;

export type InformerOptions = ListOptions &
  Readonly<{
    /** The informer runs until this aborts. */
    signal: AbortSignal;
    clock?: Clock;
    /** Called once the cache shows the change. A new list reports only what differs. */
    onChange?: (change: InformerChange) => void;
    /** Hears each failed list or watch. The informer backs off and tries again. */
    onError?: (error: unknown) => void;
  }>;

/** A cache of a resource's objects, by `namespace/name`, that follows the cluster. */
export class Informer {
  /** Resolves once the first list is in. Rejects if that list fails, which ends the informer. */
  readonly synced: Promise<void>;
  /** Resolves once the informer has ended. */
  readonly stopped: Promise<void>;
  readonly #cluster: Cluster;
  readonly #resource: Resource;
  readonly #options: InformerOptions;
  readonly #objects = new Map<string, KubeObject>();
  /** Where to resume from. Without one, the next step is a list. */
  #resourceVersion: string | undefined;

  constructor(cluster: Cluster, resource: Resource, options: InformerOptions) {
    this.#cluster = cluster;
    this.#resource = resource;
    this.#options = options;
    this.synced = this.#list();
    this.stopped = this.synced.then(
      () => this.#follow(),
      () => {},
    );
  }

  get(key: string): KubeObject | undefined {
    return this.#objects.get(key);
  }

  values(): IterableIterator<KubeObject> {
    return this.#objects.values();
  }

  async #follow(): Promise<void> {
    const { signal, clock = systemClock, onError } = this.#options;
    for (let setbacks = 0; !signal.aborted; ) {
      const startedAt = clock.now();
      try {
        if (this.#resourceVersion === undefined) await this.#list();
        await this.#watch();
      } catch (error) {
        if (signal.aborted) return;
        // A version that is too large means that the cluster was restored from a backup.
        if (hasReason(error, "Expired", "Gone", "Timeout")) this.#resourceVersion = undefined;
        else onError?.(error);
      }
      const wasHealthy = clock.now() - startedAt >= HEALTHY_WATCH_MS * (setbacks + 1);
      setbacks = wasHealthy ? 0 : setbacks + 1;
      if (setbacks > 0)
        await sleep(backoffMs(setbacks, MAX_DELAY_MS), { clock, signal }).catch(() => {});
    }
  }

  async #list(): Promise<void> {
    const { items, resourceVersion } = await this.#cluster.list(this.#resource, this.#options);
    const listed = new Map(items.map((object) => [keyOf(nameOf(object)), object]));
    for (const key of [...this.#objects.keys()]) {
      if (!listed.has(key)) this.#record(key, undefined);
    }
    for (const [key, object] of listed) {
      const known = this.#objects.get(key)?.metadata.resourceVersion;
      if (known !== object.metadata.resourceVersion) this.#record(key, object);
    }
    this.#resourceVersion = resourceVersion;
  }

  async #watch(): Promise<void> {
    const options = { ...this.#options, resourceVersion: this.#resourceVersion ?? "" };
    for await (const { type, object } of this.#cluster.watch(this.#resource, options)) {
      if (type !== "BOOKMARK") {
        this.#record(keyOf(nameOf(object)), type === "DELETED" ? undefined : object);
      }
      this.#resourceVersion = object.metadata.resourceVersion;
    }
  }

  #record(key: string, current: KubeObject | undefined): void {
    const previous = this.#objects.get(key);
    if (current) this.#objects.set(key, current);
    else this.#objects.delete(key);
    if (previous || current) this.#options.onChange?.({ key, previous, current });
  }
}
