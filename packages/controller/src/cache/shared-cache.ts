import type { Cluster, Kind, KubeObject, ObjectHead, Resource, Stored } from "@slipway/client";
import { type Clock, messageOf } from "@slipway/core";
import { FinalError } from "../errors.js";
import type { Jitter } from "../jitter.js";
import type { Logger } from "../log.js";
import { anyText, callable, dnsLabel, listOf, resource, shape } from "../options.js";
import { distinctBy, resourceId, resourceName } from "../resources.js";
import { type Cached, Informer, labelSelector } from "./informer.js";

/** Gives the cached objects of a kind that the controller has declared. */
export type Cache = <T extends ObjectHead = KubeObject>(
  kind: Kind<T, unknown>,
) => Cached<Stored<T>>;

export type CacheOptions = Readonly<{
  /** Follow only these namespaces. All by default. */
  namespaces?: readonly string[] | undefined;
  /** Follow only those objects of a kind that match. To controllers, the others do not exist. */
  selectors?: readonly Readonly<{ kind: Resource; labels?: string; fields?: string }>[] | undefined;
  /** Whether a failure of a first list ends the run. By default the list is tried again. */
  isFatal?: ((error: unknown) => boolean) | undefined;
}>;

export const cacheOptions = shape(
  {},
  {
    namespaces: listOf(dnsLabel, { mayBeEmpty: false }),
    selectors: listOf(shape({ kind: resource }, { labels: labelSelector, fields: anyText })),
    isFatal: callable,
  },
);

type Surroundings = Readonly<{
  cluster: Cluster;
  clock: Clock;
  jitter: Jitter;
  signal: AbortSignal;
  log: Logger;
  onCaughtUp: () => void;
}>;

/** One informer for each kind, whichever controllers use it. */
export class SharedCache {
  readonly #informers = new Map<string, Informer<ObjectHead>>();

  constructor(kinds: readonly Resource[], options: CacheOptions, surroundings: Surroundings) {
    const { cluster, log, ...shared } = surroundings;
    for (const kind of distinctBy(kinds, resourceId)) {
      const name = resourceName(kind);
      const selectors = options.selectors?.filter((it) => resourceName(it.kind) === name) ?? [];
      const informer = new Informer<ObjectHead>(cluster, kind, {
        ...shared,
        namespace: options.namespaces,
        labelSelector: selectors.flatMap(({ labels }) => labels || []).join(","),
        fieldSelector: selectors.flatMap(({ fields }) => fields || []).join(","),
        isFatal: options.isFatal,
        onRetry: (why) => log.warn(`Cannot follow ${name}: ${why}`, { resource: name }),
        onError: (error) => {
          log.warn(`Cannot follow ${name}: ${messageOf(error)}`, { resource: name, error });
        },
      });
      this.#informers.set(resourceId(kind), informer);
    }
  }

  /** How many of our own writes the watches have yet to bring. */
  get leads(): number {
    return [...this.#informers.values()].reduce((sum, informer) => sum + informer.leads, 0);
  }

  get stopped(): Promise<unknown> {
    return Promise.all([...this.#informers.values()].map((informer) => informer.stopped));
  }

  find(kind: Resource): Informer<ObjectHead> | undefined {
    return this.#informers.get(resourceId(kind));
  }
}

/** The part of the cache that one controller has declared, and so has the right to read. */
export class CacheView {
  readonly #controller: string;
  readonly #informers: ReadonlyMap<string, Informer<ObjectHead> | undefined>;

  constructor(shared: SharedCache, controller: string, kinds: readonly Resource[]) {
    this.#controller = controller;
    this.#informers = new Map(kinds.map((kind) => [resourceId(kind), shared.find(kind)]));
  }

  get synced(): Promise<unknown> {
    return Promise.all([...this.#informers.values()].map((informer) => informer?.synced));
  }

  informer(kind: Resource): Informer<ObjectHead> {
    const informer = this.#informers.get(resourceId(kind));
    if (informer) return informer;
    const advice = `Add it to "reads" of the controller ${this.#controller}.`;
    throw new FinalError(`${kind.kind} is not in the cache. ${advice}`);
  }

  /** For the controller's own code. Its index names cannot collide with another's. */
  readonly cache = ((kind: Resource): Cached<Stored<ObjectHead>> => {
    const informer = this.informer(kind);
    return {
      get size() {
        return informer.size;
      },
      get: (name) => informer.get(name),
      values: () => informer.values(),
      index: (name, indexer) => informer.index(`${this.#controller}/${name}`, indexer),
      subscribe: (listener) => informer.subscribe(listener),
    };
  }) as Cache;
}
