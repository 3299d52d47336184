import type { JsonObject, JsonValue } from "@slipway/core";
import type { KubeObject, ObjectName } from "./object.js";
import type { DiscoveredResource, Resource } from "./resource.js";

export interface CallOptions {
  /** Also the deadline for retries. */
  signal?: AbortSignal;
  /** Hears why the call is being tried again, such as a webhook that is still starting. */
  onRetry?: (why: string) => void;
}

export interface ListOptions extends CallOptions {
  /** Absent or "": all namespaces. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface WatchOptions extends ListOptions {
  /** Changes after this version are delivered. It comes from a list or an earlier event. */
  resourceVersion: string;
}

export interface WriteOptions extends CallOptions {
  fieldManager: string;
  dryRun?: boolean;
  subresource?: "status";
  /** Hears the server's warnings, such as a deprecated version. */
  onWarning?: (text: string) => void;
}

export interface ApplyOptions extends WriteOptions {
  force?: boolean;
}

export type Propagation = "Background" | "Foreground" | "Orphan";

export interface DeleteOptions extends CallOptions {
  dryRun?: boolean;
  /** `Background` by default, as with kubectl. */
  propagation?: Propagation;
  preconditions?: { uid?: string; resourceVersion?: string };
}

export type Patch = Readonly<{ type: "merge" | "json" | "strategic"; body: JsonValue }>;

export type WatchEvent = Readonly<{
  /** A bookmark's object has only a `resourceVersion`. */
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: KubeObject;
}>;

export type ObjectList = Readonly<{ items: KubeObject[]; resourceVersion: string }>;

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
  /** Never cached, so that it sees new CRDs. */
  discover(options?: CallOptions): Promise<Discovery>;
  /** The OpenAPI v3 document of an API version, if the cluster publishes one. */
  openApi(apiVersion: string, options?: CallOptions): Promise<JsonObject | undefined>;

  /** Undefined if there is no such object. Rejects with `NotFound` if the resource is not served. */
  get(resource: Resource, name: ObjectName, options?: CallOptions): Promise<KubeObject | undefined>;
  /** Every page, from one snapshot. Items have their `apiVersion` and `kind`. */
  list(resource: Resource, options?: ListOptions): Promise<ObjectList>;
  /** May end at any time. Rejects with `Expired` if the version is too old to resume from. */
  watch(resource: Resource, options: WatchOptions): AsyncIterable<WatchEvent>;

  create(resource: Resource, object: KubeObject, options: WriteOptions): Promise<KubeObject>;
  /** Conditional on the object's `resourceVersion`, if it has one. */
  replace(resource: Resource, object: KubeObject, options: WriteOptions): Promise<KubeObject>;
  /** Server-side apply. */
  apply(resource: Resource, object: KubeObject, options: ApplyOptions): Promise<KubeObject>;
  patch(
    resource: Resource,
    name: ObjectName,
    patch: Patch,
    options: WriteOptions,
  ): Promise<KubeObject>;
  /** Resolves once deletion has begun: finalizers may keep the object for longer. */
  delete(resource: Resource, name: ObjectName, options?: DeleteOptions): Promise<void>;
}

/** An in-memory cluster for trying writes out. Nothing in it is ever collected or simulated. */
export interface ScratchCluster {
  readonly cluster: Cluster;
  /**
   * Stores objects read from another cluster as they are, with their uid, status and managed fields.
   * CRDs go first, missing namespaces are created, and objects of unknown kinds are left out.
   */
  seed(objects: readonly KubeObject[]): Promise<void>;
  close(): Promise<void>;
}
