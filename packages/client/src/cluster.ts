import type { JsonObject } from "@slipway/core";
import type { Fields, Input, Kind } from "./kind.js";
import type { KubeObject, ObjectHead, Stored } from "./object.js";
import type { DiscoveredResource, Resource } from "./resource.js";

/** Which object a call is about. Without a namespace, it is in the cluster's `namespace`. */
export type ObjectRef = string | Readonly<{ namespace?: string | undefined; name: string }>;

export interface CallOptions {
  /** Awaited before each attempt, as to check that a lock is still held. If it rejects, so does the call. */
  beforeAttempt?: () => void | Promise<void>;
  /** Also the deadline for retries. Without one, they end after about ten seconds. */
  signal?: AbortSignal;
  /** Hears why the call is being tried again. If it throws, the call ends with what it threw. */
  onRetry?: (why: string) => void;
  /** Hears the server's warnings, such as a deprecated version. */
  onWarning?: (text: string) => void;
}

export interface ListOptions extends CallOptions {
  /** Absent or "": all namespaces. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface PageOptions extends ListOptions {
  /** The most objects in one page. 500 by default. */
  limit?: number;
}

export interface WatchOptions extends ListOptions {
  /**
   * Changes after this version are delivered. It comes from a list or an earlier event.
   * Without it, the watch begins with an `ADDED` event for each object that exists.
   */
  resourceVersion?: string;
}

export interface WriteOptions extends CallOptions {
  dryRun?: boolean;
  /** Who owns the fields that are written. `slipway-client` by default. */
  fieldManager?: string;
  /** A part of the object that has a path of its own. */
  subresource?: "status" | "finalize" | "approval" | "ephemeralcontainers" | "resize";
}

export interface ApplyOptions extends WriteOptions {
  /** Takes fields from other managers, where the apply would otherwise be a `Conflict`. */
  force?: boolean;
}

export interface DeleteOptions extends CallOptions {
  dryRun?: boolean;
  /** `Background` by default, as with kubectl. */
  propagation?: "Background" | "Foreground" | "Orphan";
  gracePeriodSeconds?: number;
  preconditions?: { uid?: string; resourceVersion?: string };
}

export interface DeleteCollectionOptions extends ListOptions, Omit<DeleteOptions, "preconditions"> {
  /** The cluster's `namespace` by default. No call empties all namespaces at once. */
  namespace?: string;
}

export interface LogOptions extends CallOptions {
  /** Needed if the Pod has more than one. */
  container?: string;
  /** The log of the container's last run, which tells why it crashed. */
  previous?: boolean;
  tailLines?: number;
  limitBytes?: number;
  sinceSeconds?: number;
  /** Begins each line with its time. */
  timestamps?: boolean;
}

export type Patch = Readonly<{ type: "merge" | "json" | "strategic"; body: unknown }>;

export type WatchEvent<T extends ObjectHead = KubeObject> = Readonly<
  | { type: "ADDED" | "MODIFIED" | "DELETED"; object: Stored<T> }
  | { type: "BOOKMARK"; object: ObjectHead & { metadata: { resourceVersion: string } } }
>;

export type ObjectList<T extends ObjectHead = KubeObject> = Readonly<{
  items: Stored<T>[];
  resourceVersion: string;
}>;

export type Discovery = Readonly<{
  /** Within a group, the preferred version comes first. Subresources are left out. */
  resources: readonly DiscoveredResource[];
  /** Why each API version that could not be listed failed. Its kinds may well exist. */
  failures: ReadonlyMap<string, string>;
}>;

/**
 * A Kubernetes API, embedded or real. A refusal rejects with an `ApiError`; an abort rejects with
 * the signal's reason. Writes are strict: an unknown field is an error. A write whose reply was lost
 * is sent again, and so may meet its own effect: `AlreadyExists`, `Conflict` or `NotFound`.
 */
export interface Cluster {
  /** The namespace of objects and names that give none. */
  readonly namespace: string;

  /** Never cached, so that it sees new CRDs. */
  discover(options?: CallOptions): Promise<Discovery>;
  /** The OpenAPI v3 document of an API version, if the cluster publishes one. */
  openApi(apiVersion: string, options?: CallOptions): Promise<JsonObject | undefined>;

  /** Undefined if there is no such object. Rejects with `NotFound` if the kind is not served. */
  get<T extends ObjectHead = KubeObject>(
    kind: Kind<T, unknown>,
    name: ObjectRef,
    options?: CallOptions,
  ): Promise<Stored<T> | undefined>;
  /** Every page, from one snapshot. Items have their `apiVersion` and `kind`. */
  list<T extends ObjectHead = KubeObject>(
    kind: Kind<T, unknown>,
    options?: ListOptions,
  ): Promise<ObjectList<T>>;
  /** One snapshot, a page at a time. Rejects with `Expired` if it runs out between two pages. */
  pages<T extends ObjectHead = KubeObject>(
    kind: Kind<T, unknown>,
    options?: PageOptions,
  ): AsyncIterable<ObjectList<T>>;
  /** May end at any time. Rejects with `Expired` if the version is too old to resume from. */
  watch<T extends ObjectHead = KubeObject>(
    kind: Kind<T, unknown>,
    options?: WatchOptions,
  ): AsyncIterable<WatchEvent<T>>;
  /** What a Pod's container has printed so far. */
  logs(pod: ObjectRef, options?: LogOptions): Promise<string>;

  create<T extends ObjectHead = KubeObject, Written = Input>(
    kind: Kind<T, Written>,
    object: NoInfer<Written>,
    options?: WriteOptions,
  ): Promise<Stored<T>>;
  /** Conditional on the object's `resourceVersion`, if it has one. */
  replace<T extends ObjectHead = KubeObject, Written = Input>(
    kind: Kind<T, Written>,
    object: NoInfer<Written>,
    options?: WriteOptions,
  ): Promise<Stored<T>>;
  /** Server-side apply. */
  apply<T extends ObjectHead = KubeObject, Written = Input>(
    kind: Kind<T, Written>,
    object: NoInfer<Fields<Written>>,
    options?: ApplyOptions,
  ): Promise<Stored<T>>;
  patch<T extends ObjectHead = KubeObject>(
    kind: Kind<T, unknown>,
    name: ObjectRef,
    patch: Patch,
    options?: WriteOptions,
  ): Promise<Stored<T>>;
  /** Resolves once deletion has begun: finalizers may keep the object for longer. */
  delete(kind: Resource, name: ObjectRef, options?: DeleteOptions): Promise<void>;
  /** Deletes whatever the selectors match, in one namespace. */
  deleteCollection(kind: Resource, options?: DeleteCollectionOptions): Promise<void>;
}
