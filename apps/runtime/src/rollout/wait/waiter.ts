import {
  type Cluster,
  type KubeObject,
  keyOf,
  nameOf,
  type ObjectName,
  type Resource,
} from "@slipway/client";
import { Informer } from "@slipway/controller/cache";
import type { Clock } from "@slipway/core";
import { collectionKey } from "../target/live-reader.js";

/** Reads come this often at first, and ever more rarely. With a watch they only cover its stalls. */
const POLLING = { firstMs: 40, maxMs: 2000 };
const BESIDE_A_WATCH = { firstMs: 2000, maxMs: 10_000 };
/** Keeps the reads of very many waiting objects to a few hundred a second. */
const MS_PER_WAITER = 4;
/** Each holds a connection until the run ends. Further objects are polled. */
const MAX_WATCHES = 64;

/** The changes in one namespace, or of one cluster-scoped object, and who waits for them. */
type Feed = {
  informer?: Informer;
  isWatching: boolean;
  readonly listeners: Map<string, (current: KubeObject | undefined) => void>;
};

/** Follows objects through watches that they share, or by polling where it may not watch. */
export class Waiter {
  readonly #cluster: Cluster;
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #feeds = new Map<string, Feed>();

  constructor(cluster: Cluster, clock: Clock, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#clock = clock;
    this.#signal = signal;
    // One listener for all, since adding one to a signal takes time for each that it already has.
    signal.addEventListener("abort", () => {
      for (const feed of this.#feeds.values()) wakeAll(feed);
    });
  }

  /** The object's state a while later, perhaps the same. Undefined once it is gone or replaced. */
  async next(resource: Resource, known: KubeObject, round: number) {
    const signal = this.#signal;
    signal.throwIfAborted();
    const name = nameOf(known);
    const heard = await this.#listen(this.#feed(resource, name), known, round);
    const current = heard ?? (await this.#cluster.get(resource, name, { signal }));
    return current?.metadata.uid === known.metadata.uid ? current : undefined;
  }

  /** Undefined if it is time to ask. */
  #listen(feed: Feed, known: KubeObject, round: number): Promise<KubeObject | undefined> {
    const key = keyOf(nameOf(known));
    const cached = feed.informer?.get(key);
    if (cached && isNewer(cached, known)) return Promise.resolve(cached);
    const { firstMs, maxMs } = feed.isWatching ? BESIDE_A_WATCH : POLLING;
    const delayMs = Math.min(maxMs, firstMs * 1.5 ** round) + feed.listeners.size * MS_PER_WAITER;
    return new Promise((resolve) => {
      const hear = (current?: KubeObject): void => {
        if (current && !isNewer(current, known)) return;
        cancelTimer();
        feed.listeners.delete(key);
        resolve(current);
      };
      const cancelTimer = this.#clock.setTimer(delayMs, hear);
      feed.listeners.set(key, hear);
    });
  }

  #feed(resource: Resource, { namespace, name }: ObjectName): Feed {
    // A watch on a whole cluster-scoped kind would bring every object of it, for the sake of a few.
    const fieldSelector = resource.namespaced ? undefined : `metadata.name=${name}`;
    const id = collectionKey(resource, fieldSelector ?? namespace);
    const known = this.#feeds.get(id);
    if (known) return known;
    const feed: Feed = { isWatching: this.#feeds.size < MAX_WATCHES, listeners: new Map() };
    this.#feeds.set(id, feed);
    if (!feed.isWatching) return feed;

    const fallBack = (): void => {
      feed.isWatching = false;
      wakeAll(feed);
    };
    feed.informer = new Informer(this.#cluster, resource, {
      namespace,
      fieldSelector,
      signal: this.#signal,
      clock: this.#clock,
      onChange: ({ key, current }) => feed.listeners.get(key)?.(current),
      onError: fallBack,
      isFatal: () => true,
    });
    feed.informer.synced.then(() => {
      for (const [key, hear] of [...feed.listeners]) if (!feed.informer?.get(key)) hear(undefined);
    }, fallBack);
    return feed;
  }
}

function wakeAll({ listeners }: Feed): void {
  for (const hear of [...listeners.values()]) hear(undefined);
}

/** A watch can lag behind our own write. Versions that are not numbers are left to polling. */
function isNewer(a: KubeObject, b: KubeObject): boolean {
  return Number(a.metadata.resourceVersion) > Number(b.metadata.resourceVersion);
}
