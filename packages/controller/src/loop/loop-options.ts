import type {
  Cluster,
  Kind,
  KubeObject,
  ObjectHead,
  ObjectRef,
  Resource,
  Stored,
} from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { Cache } from "../cache/shared-cache.js";
import type { Logger } from "../log.js";
import { callable, expecting, integer, listOf, resource, shape } from "../options.js";
import { type Live, resourceId } from "../resources.js";
import { READ, type Right, rights } from "../rights.js";
import type { LoopPlan, Surroundings } from "./loop.js";

/** What `watch` returns. */
export interface Watch {
  readonly kind: Resource;
  /** Not for use outside this package. */
  readonly "~concerns": unknown;
}

type Concerns<T> = (object: T, cache: Cache) => Iterable<ObjectRef> | undefined;

/**
 * Has each change to a kind requeue what `concerns` names. It is called with the object as it was
 * and as it is. A bare name is in that object's namespace or, for a keyed controller, the key itself.
 */
export function watch<T extends ObjectHead = KubeObject>(
  kind: Kind<T, unknown>,
  concerns: (object: Stored<T>, cache: Cache) => readonly ObjectRef[] | undefined,
): Watch {
  resource(kind, "watch(kind)");
  callable(concerns, `watch(${kind.kind}, concerns)`);
  return { kind, "~concerns": concerns };
}

export type SetupContext = Readonly<{
  cluster: Cluster;
  cache: Cache;
  clock: Clock;
  /** Aborts when this run stops leading. */
  signal: AbortSignal;
  log: Logger;
  /** Queues an object by name, or a key. */
  enqueue(name: ObjectRef): void;
}>;

/** The options that all controllers take. */
export interface LoopOptions {
  /** Kinds that it reads from the cache. Its role may only read them. */
  readonly reads?: readonly Resource[];
  /** Further kinds whose changes it follows, each from `watch`. It may read them too. */
  readonly watches?: readonly Watch[];
  /** What its role needs beyond what the other options imply. */
  readonly rights?: readonly Right[];
  /** How many keys may be in work at once. Default: 8. One key never is twice. */
  readonly concurrency?: number;
  /** A failure is retried after `baseMs`, doubling up to `maxMs`. Default: 5 ms to 1,000 s. */
  readonly backoff?: Readonly<{ baseMs?: number; maxMs?: number }>;
  /** Called each time the run begins to lead: after the cache is filled, before any reconcile. */
  setup?(context: SetupContext): void | Promise<void>;
}

export const LOOP_CHECKS = {
  reads: listOf(resource),
  watches: listOf(expecting("what watch() returns", (value) => "~concerns" in Object(value))),
  rights,
  concurrency: integer(1, 10_000),
  backoff: shape({}, { baseMs: integer(1), maxMs: integer(1) }),
  setup: callable,
};

type Particulars = Readonly<{
  /** The kinds that it follows whatever its options say. */
  cached: readonly Resource[];
  /** The kind of its keys' objects. `attach` alone says when a change to one requeues its own key. */
  subject?: Resource;
  /** The key that a name stands for. `namespace` is that of the object that caused it, or "". */
  keyFor: (name: ObjectRef, namespace: string) => string;
  attach: LoopPlan["attach"];
}>;

/** The part of a plan that follows from the options which all controllers take. */
export function planLoop(options: LoopOptions, particulars: Particulars) {
  const { cached: own, subject, keyFor, attach } = particulars;
  const { reads = [], watches = [], concurrency = 8, backoff } = options;
  const cached = [...own, ...reads, ...watches.map(({ kind }) => kind)];

  function follow({ kind, "~concerns": concerns }: Watch, { view, enqueue }: Surroundings): void {
    const isSubject = subject && resourceId(subject) === resourceId(kind);
    view.informer(kind).subscribe(({ key: changed, previous, current }) => {
      for (const object of [previous, current]) {
        const names = object && (concerns as Concerns<Live>)(object, view.cache);
        for (const name of names ?? []) {
          const key = keyFor(name, object?.metadata.namespace ?? "");
          if (!(isSubject && key === changed)) enqueue(key);
        }
      }
    });
  }

  const loop: LoopPlan = {
    cached,
    concurrency,
    backoff: { baseMs: backoff?.baseMs ?? 5, maxMs: backoff?.maxMs ?? 1_000_000 },
    async attach(surroundings) {
      const { view, clockFor: _, ...shared } = surroundings;
      const enqueue = (name: ObjectRef) => shared.enqueue(keyFor(name, shared.cluster.namespace));
      await options.setup?.({ ...shared, cache: view.cache, enqueue });
      for (const watched of watches) follow(watched, surroundings);
      return attach(surroundings);
    },
  };
  const reading = cached.map((kind): Right => ({ kind, verbs: READ }));
  return { kinds: cached, loop, rights: [...reading, ...(options.rights ?? [])] };
}
