import type { CallOptions, Cluster, ObjectRef, Resource } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import type { SharedCache } from "../cache/shared-cache.js";
import { cloneOf, type Live } from "../resources.js";
import { untilAny } from "../signals.js";

/** After a few seconds the queue's backoff takes over, and the failure shows on the object. */
const RETRIES_IN_CLIENT = 5;

type Method = Exclude<keyof Cluster, "namespace">;

/** How many arguments each method takes before its options. */
const OPTIONS_AT: Readonly<Record<Method, number>> = {
  discover: 0,
  openApi: 1,
  get: 2,
  list: 1,
  pages: 1,
  watch: 1,
  logs: 1,
  create: 2,
  replace: 2,
  apply: 2,
  patch: 3,
  delete: 2,
  deleteCollection: 1,
};

type WorkingOptions = Readonly<{
  cache: SharedCache;
  /** Aborts when the run may no longer write. */
  signal: AbortSignal;
  /** Aborts that signal if its time has come, as it may have while the process was paused. */
  checkLease: () => void;
}>;

/** The client as controllers get it: its calls end with the run, and the cache shows their effect. */
export function workingCluster(cluster: Cluster, options: WorkingOptions): Cluster {
  const { cache } = options;
  const bound = boundToRun(cluster, options);

  async function shown<Reply extends Live>(
    kind: Resource,
    reply: Promise<Reply>,
    dryRun?: boolean,
  ) {
    const object = await reply;
    if (!dryRun && object.kind === kind.kind) cache.find(kind)?.accept(forCache(object));
    return object;
  }

  const get: Cluster["get"] = async (kind, name, call) => {
    const informer = cache.find(kind);
    const cached = informer?.get(inFull(kind, name, cluster.namespace));
    const object = await bound.get(kind, name, call);
    if (object) informer?.accept(forCache(object));
    else if (cached) informer?.acceptGone(cached);
    return object;
  };

  return {
    ...bound,
    create: (kind, object, call) => shown(kind, bound.create(kind, object, call), call?.dryRun),
    replace: (kind, object, call) => shown(kind, bound.replace(kind, object, call), call?.dryRun),
    apply: (kind, object, call) => shown(kind, bound.apply(kind, object, call), call?.dryRun),
    patch: (kind, name, patch, call) =>
      shown(kind, bound.patch(kind, name, patch, call), call?.dryRun),

    get,

    // The reply to a delete has no version, and does not say whether a finalizer kept the object.
    // So the cache must learn beforehand which object this is, and afterwards what became of it.
    async delete(kind, name, call) {
      const informer = call?.dryRun ? undefined : cache.find(kind);
      // These reads are for the cache alone. If one fails, the watch will tell.
      const refresh = () => informer && get(kind, name).catch(() => undefined);
      const known = call?.preconditions?.uid ?? (await refresh());
      await bound.delete(kind, name, call);
      if (known) await refresh();
    },
  };
}

/** The caller may change its reply, so the cache gets a copy. A frozen one is shared already. */
function forCache<Reply>(reply: Reply): Reply {
  return Object.isFrozen(reply) ? reply : cloneOf(reply);
}

function boundToRun(cluster: Cluster, { signal, checkLease }: WorkingOptions): Cluster {
  const methods = Object.entries(OPTIONS_AT).map(([name, position]) => {
    const method = (...args: unknown[]): unknown => {
      checkLease();
      const own = (args[position] ?? {}) as CallOptions;
      const send = (call: CallOptions) =>
        Reflect.apply(cluster[name as Method], cluster, [...args.slice(0, position), call]);
      if (!own.signal) return send({ ...own, signal, onRetry: fewRetries(own.onRetry) });
      if (own.signal === signal) return send(own);
      if (name === "watch" || name === "pages") {
        return send({ ...own, signal: AbortSignal.any([own.signal, signal]) });
      }
      return untilAny([own.signal, signal], (either) => send({ ...own, signal: either }));
    };
    return [name, method];
  });
  return { namespace: cluster.namespace, ...Object.fromEntries(methods) };
}

function fewRetries(onRetry: CallOptions["onRetry"]): (why: string) => void {
  let retries = 0;
  return (why) => {
    if (++retries > RETRIES_IN_CLIENT) throw new SlipwayError("UNAVAILABLE", why);
    onRetry?.(why);
  };
}

/** The namespace and name that a reference stands for. */
export function inFull(kind: Resource, reference: ObjectRef, fallback: string) {
  const { name, namespace } =
    typeof reference === "string" ? { name: reference, namespace: undefined } : reference;
  return { namespace: kind.namespaced ? namespace || fallback : "", name };
}
