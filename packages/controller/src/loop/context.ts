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
import { type Logger, withFields } from "../log.js";
import { anyText, shape } from "../options.js";
import { cloneOf } from "../resources.js";
import type { Surroundings } from "./loop.js";
import type { Reads } from "./reads.js";
import { inFull } from "./working-cluster.js";

export type ListQuery = Readonly<{
  /** That of the reconciled object by default, if it has one. "" is all namespaces. */
  namespace?: string | undefined;
  labelSelector?: string | undefined;
}>;

/** What every reconcile is given. */
export interface KeyedContext {
  /** The plain client. Its calls end with `signal`, and the cache shows its writes at once. */
  readonly cluster: Cluster;
  readonly clock: Clock;
  /** Aborts when the Lease is about to be lost, or the time for a drain is up. */
  readonly signal: AbortSignal;
  /** Adds the controller's name and the key to each entry. */
  readonly log: Logger;
  /** The cache itself, with its indexes. Reading from it copies nothing and requeues nothing. */
  readonly cache: Cache;
  /** A copy from the cache, or undefined. If the object comes, changes or goes, this key is requeued. */
  get<T extends ObjectHead = KubeObject>(
    kind: Kind<T, unknown>,
    name: ObjectRef,
  ): Promise<Stored<T> | undefined>;
  /** Copies from the cache, by name. A change to what the query matches requeues this key. */
  list<T extends ObjectHead = KubeObject>(
    kind: Kind<T, unknown>,
    query?: ListQuery,
  ): Promise<Readonly<{ items: Stored<T>[] }>>;
}

const checkQuery = shape({}, { namespace: anyText, labelSelector: anyText });

/** `namespace` is that of the reconciled object, or "". */
export function keyedContext(
  { cluster, clockFor, signal, log, view }: Surroundings,
  reads: Reads,
  key: string,
  namespace: string,
): KeyedContext {
  const get = async (kind: Resource, name: ObjectRef) => {
    const object = reads.get(key, kind, inFull(kind, name, namespace || cluster.namespace));
    return object && cloneOf(object);
  };
  const list = async (kind: Resource, query: ListQuery = {}) => {
    checkQuery(query, `context.list(${kind.kind})`);
    const scope = kind.namespaced ? (query.namespace ?? namespace) : "";
    return { items: cloneOf(reads.list(key, kind, scope, query.labelSelector)) };
  };
  const typed = { get, list } as Pick<KeyedContext, "get" | "list">;
  const clock = clockFor(key);
  return { cluster, clock, signal, log: withFields(log, { key }), cache: view.cache, ...typed };
}
