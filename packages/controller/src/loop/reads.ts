import { matchesSelector, parseSelector, type Selector } from "@slipway/bimultimap";
import { keyOf, type ObjectName, type Resource } from "@slipway/client";
import type { CacheView } from "../cache/shared-cache.js";
import { FinalError } from "../errors.js";
import { Multimap } from "../multimap.js";
import { type Live, objectKey, resourceId } from "../resources.js";

/** A key's interest in the objects of a bucket that a selector matches, or in all of them. */
type Interest = Readonly<{ key: string; bucket: string; selector?: Selector }>;

/**
 * An object is in the bucket of its key, in those of its namespace and of all namespaces, and in
 * one for each label within either. Buckets serve both to find objects and to find their readers.
 */
function listBuckets({ metadata: { namespace, labels = {} } }: Live): string[] {
  const suffixes = ["", ...Object.entries(labels).map(([name, value]) => `${name}=${value}`)];
  const scopes = namespace ? ["", namespace] : [""];
  return scopes.flatMap((scope) => suffixes.map((suffix) => `${scope}:${suffix}`));
}

/** Reads from the cache for reconciles, and requeues each key when what it last read changes. */
export class Reads {
  readonly #view: CacheView;
  readonly #enqueue: (key: string) => void;
  readonly #subjectId: string | undefined;
  /** By kind. Those that no reconcile has read cost nothing. */
  readonly #readers = new Map<string, { isListed: boolean; of: Multimap<string, Interest> }>();
  readonly #withdrawals = new Map<string, (() => void)[]>();

  /** An object of the kind `subject` is not requeued here for a change to itself. */
  constructor(view: CacheView, enqueue: (key: string) => void, subject?: Resource) {
    this.#view = view;
    this.#subjectId = subject && resourceId(subject);
    this.#enqueue = enqueue;
  }

  /** Forgets what the key has read, as each reconcile begins. */
  reset(key: string): void {
    for (const withdraw of this.#withdrawals.get(key) ?? []) withdraw();
    this.#withdrawals.delete(key);
  }

  get(key: string, kind: Resource, name: ObjectName): Live | undefined {
    const informer = this.#view.informer(kind);
    if (!informer.covers(name.namespace)) throw outsideCache(kind, name.namespace);
    this.#note(kind, { key, bucket: keyOf(name) });
    return informer.get(name);
  }

  /** In the order of their keys, as the server lists them. "" is every namespace in the cache. */
  list(key: string, kind: Resource, namespace: string, labelSelector = ""): Live[] {
    const informer = this.#view.informer(kind);
    if (namespace !== "" && !informer.covers(namespace)) throw outsideCache(kind, namespace);
    const selector = parseSelector(labelSelector);
    // The last is usually the most particular, as in `app=web,instance=shop`.
    const label = selector.requirements.findLast(({ op }) => op === "=" || op === "==");
    const bucket = `${namespace}:${label ? `${label.key}=${label.values[0]}` : ""}`;
    this.#note(kind, { key, bucket, selector });
    return informer
      .index("buckets", listBuckets)
      .get(bucket)
      .filter(({ metadata }) => matchesSelector(selector, metadata.labels))
      .sort((a, b) => (objectKey(a) < objectKey(b) ? -1 : 1));
  }

  #note(kind: Resource, interest: Interest): void {
    const readers = this.#readers.get(resourceId(kind)) ?? this.#follow(kind);
    readers.isListed ||= interest.selector !== undefined;
    readers.of.add(interest.bucket, interest);
    const withdrawals = this.#withdrawals.get(interest.key) ?? [];
    withdrawals.push(() => readers.of.delete(interest.bucket, interest));
    this.#withdrawals.set(interest.key, withdrawals);
  }

  #follow(kind: Resource) {
    const readers = { isListed: false, of: new Multimap<string, Interest>() };
    const isSubject = resourceId(kind) === this.#subjectId;
    const wake = (bucket: string, changed: Live): void => {
      for (const { key, selector } of readers.of.get(bucket)) {
        if (isSubject && key === objectKey(changed)) continue;
        if (!selector || matchesSelector(selector, changed.metadata.labels)) this.#enqueue(key);
      }
    };
    this.#view.informer(kind).subscribe(({ key, previous, current }) => {
      for (const object of [previous, current]) {
        if (!object) continue;
        wake(key, object);
        if (readers.isListed) for (const bucket of listBuckets(object)) wake(bucket, object);
      }
    });
    this.#readers.set(resourceId(kind), readers);
    return readers;
  }
}

function outsideCache({ kind }: Resource, namespace: string): FinalError {
  const advice = 'Add it to "cache.namespaces", or read through context.cluster.';
  return new FinalError(`The cache has no ${kind} of the namespace ${namespace}. ${advice}`);
}
