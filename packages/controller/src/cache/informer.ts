import { matchesSelector, parseSelector, type Selector } from "@slipway/bimultimap";
import {
  type Cluster,
  type Kind,
  type KubeObject,
  keyOf,
  type ObjectHead,
  type ObjectRef,
  type Stored,
} from "@slipway/client";
import { type Clock, messageOf, systemClock } from "@slipway/core";
import { DefinitionError } from "../errors.js";
import { type Jitter, jitterOf } from "../jitter.js";
import { anyText, type Check, callable, dnsLabel, having, listOf, shape } from "../options.js";
import type { Live } from "../resources.js";
import { type Change, Feed } from "./feed.js";
import { reflect } from "./reflector.js";
import { type Indexer, Store } from "./store.js";

/** The cached objects of one kind. They are shared with other readers: never change one. */
export interface Cached<T> {
  readonly size: number;
  /** By name, or by the key `namespace/name`. */
  get(name: ObjectRef): T | undefined;
  values(): IterableIterator<T>;
  /** Builds an index the first time that its name is used, and keeps it current from then on. */
  index(name: string, indexer: Indexer<T>): Readonly<{ get(value: string): T[] }>;
  /** Tells of each object that is there, then of each change. Returns a function that ends this. */
  subscribe(listener: (change: Change<T>) => void): () => void;
}

export type InformerOptions<T = Stored> = Readonly<{
  /** The informer runs until this aborts. */
  signal: AbortSignal;
  clock?: Clock | undefined;
  /** One namespace or several, each with a watch of its own. Absent or "": all. */
  namespace?: string | readonly string[] | undefined;
  labelSelector?: string | undefined;
  fieldSelector?: string | undefined;
  /** Called once the cache shows the change. A new list reports only what differs. */
  onChange?: ((change: Change<T>) => void) | undefined;
  /** Hears each failed list or watch, which is then tried again, and what listeners throw. */
  onError?: ((error: unknown) => void) | undefined;
  /** Hears why the client is sending a request again by itself, as after a 429. */
  onRetry?: ((why: string) => void) | undefined;
  /** Whether a failure of the first list ends the informer. By default none does. */
  isFatal?: ((error: unknown) => boolean) | undefined;
  /** @internal The watch has brought the replies that the cache was given. */
  onCaughtUp?: (() => void) | undefined;
  /** @internal */
  jitter?: Jitter | undefined;
}>;

const namespaces: Check = (value, path) => {
  if (typeof value !== "string") listOf(dnsLabel, { mayBeEmpty: false })(value, path);
};

export const labelSelector: Check = (value, path) => {
  anyText(value, path);
  try {
    parseSelector(value as string);
  } catch (cause) {
    throw new DefinitionError(path, messageOf(cause), { cause });
  }
};

const checkOptions = shape(
  { signal: having("an AbortSignal", "throwIfAborted") },
  {
    clock: having("a Clock", "setTimer"),
    namespace: namespaces,
    labelSelector,
    fieldSelector: anyText,
    onChange: callable,
    onError: callable,
    onRetry: callable,
    isFatal: callable,
    onCaughtUp: callable,
    jitter: callable,
  },
);

/** A cache of one kind's objects that follows the cluster, from when it is made until aborted. */
export class Informer<T extends ObjectHead = KubeObject> implements Cached<Stored<T>> {
  /** Resolves once the first list is in. Rejects if the informer ends before that. */
  readonly synced: Promise<void>;
  /** Resolves once the informer has ended. */
  readonly stopped: Promise<void>;
  readonly #store: Store<Live>;
  /** By namespace, or under "" for all of them. */
  readonly #feeds = new Map<string, Feed>();
  readonly #listeners = new Set<(change: Change<Stored<T>>) => void>();
  readonly #selector: Selector;
  readonly #onError: (error: unknown) => void;

  constructor(cluster: Cluster, kind: Kind<T, unknown>, options: InformerOptions<Stored<T>>) {
    checkOptions(options, `new Informer(${kind?.kind})`);
    const {
      clock = systemClock,
      jitter = jitterOf(undefined),
      labelSelector,
      fieldSelector,
      onChange,
      onRetry,
      isFatal,
    } = options;
    this.#onError = options.onError ?? (() => {});
    this.#store = new Store(this.#onError);
    this.#selector = parseSelector(labelSelector ?? "");
    if (onChange) this.#listeners.add(onChange);

    const givingUp = new AbortController();
    const signal = AbortSignal.any([options.signal, givingUp.signal]);
    let markSynced: () => void;
    const listed = new Promise<void>((resolve) => {
      markSynced = resolve;
    });
    const scopes = new Set(kind.namespaced ? [options.namespace ?? ""].flat() : [""]);
    const reflectors = [...scopes].map((namespace) => {
      const sink: Feed = new Feed({
        store: this.#store,
        namespace,
        onChange: (change) => this.#tell(this.#listeners, change),
        onListed: () => [...this.#feeds.values()].every((it) => it.hasListed) && markSynced(),
        onCaughtUp: () => options.onCaughtUp?.(),
        onError: (error) => {
          if (!sink.hasListed && isFatal?.(error)) givingUp.abort(error);
          else this.#onError(error);
        },
      });
      this.#feeds.set(namespace, sink);
      const selection = { namespace, labelSelector, fieldSelector };
      return reflect(cluster, kind as Kind, { selection, sink, clock, jitter, signal, onRetry });
    });
    this.stopped = Promise.all(reflectors).then(() => {});
    this.synced = Promise.race([listed, this.stopped.then(() => signal.throwIfAborted())]);
    // A caller that only listens need not handle it.
    this.synced.catch(() => {});
  }

  get size(): number {
    return this.#store.objects.size;
  }

  get(name: ObjectRef) {
    return this.#store.objects.get(keyFor(name)) as Stored<T> | undefined;
  }

  values(): IterableIterator<Stored<T>> {
    return this.#store.objects.values() as IterableIterator<Stored<T>>;
  }

  index(name: string, indexer: Indexer<Stored<T>>): Readonly<{ get(value: string): Stored<T>[] }> {
    return {
      get: (value) => {
        const keys = this.#store.lookUp(name, indexer as Indexer<Live>, value);
        return Array.from(keys, (key) => this.#store.objects.get(key) as Stored<T>);
      },
    };
  }

  subscribe(listener: (change: Change<Stored<T>>) => void): () => void {
    for (const [key, current] of this.#store.objects) this.#tell([listener], { key, current });
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** @internal How many replies the watch has yet to bring. */
  get leads(): number {
    return [...this.#feeds.values()].reduce((sum, feed) => sum + feed.leads, 0);
  }

  /** @internal Whether the cache follows all of a namespace, or of all for "". */
  covers(namespace: string): boolean {
    return this.#feedOf(namespace) !== undefined;
  }

  /** @internal */
  selects({ metadata }: ObjectHead): boolean {
    return matchesSelector(this.#selector, metadata.labels);
  }

  /** @internal Shows a reply at once, unless the watch has been quicker. */
  accept(object: Live): void {
    if (this.selects(object)) this.#feedOf(object.metadata.namespace)?.accept(object);
    else this.acceptGone(object);
  }

  /** @internal Hides an object that the cluster has said is gone. */
  acceptGone(object: Live): void {
    this.#feedOf(object.metadata.namespace)?.acceptGone(object);
  }

  #feedOf(namespace = ""): Feed | undefined {
    return this.#feeds.get("") ?? this.#feeds.get(namespace);
  }

  #tell(listeners: Iterable<(change: Change<Stored<T>>) => void>, change: Change<Live>): void {
    for (const listener of listeners) {
      try {
        listener(change as Change<Stored<T>>);
      } catch (error) {
        this.#onError(error);
      }
    }
  }
}

function keyFor(name: ObjectRef): string {
  if (typeof name === "string") return name.includes("/") ? name : `/${name}`;
  return keyOf({ namespace: name.namespace ?? "", name: name.name });
}
