import type { DiscoveredResource, KubeObject, StatusCause } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import type { Schemas } from "@slipway/smd-merge/kubernetes";
import type { Table } from "../columns/table.js";
import type { ApiSettings } from "../conventions/api-settings.js";
import type { User } from "../conventions/request-info.js";

/** What routing needs to know of a resource. It is small, plain data. */
export type ServedResource = DiscoveredResource &
  Readonly<{
    listKind: string;
    /** Resources that share this, such as the versions of a kind, show the same objects. */
    storage: string;
    /** The `apiVersion` of the stored objects. */
    storedAs: string;
    hasStatus: boolean;
    hasScale: boolean;
    /** What field selectors may name, besides `metadata.name` and `metadata.namespace`. */
    selectableFields: readonly string[];
    /** Sent with every reply, as for a deprecated version. */
    warning?: string;
  }>;

export type TypeName = Readonly<{ group: string; version: string; kind: string }>;

/** It has a `type` only if it takes another kind than its resource's. */
export type PublishedSubresource = Readonly<{
  name: string;
  verbs: readonly string[];
  type: TypeName | undefined;
}>;

/** What discovery and OpenAPI tell of a resource. One that stores nothing has no `storedAs`. */
export type PublishedResource = DiscoveredResource &
  Readonly<{
    listKind: string;
    storedAs?: string;
    isCustom: boolean;
    subresources: readonly PublishedSubresource[];
  }>;

/** The subresources that take a whole object, and change only part of it. */
export type KindSubresource = "status" | "approval" | "ephemeralcontainers" | "resize";

/** Everything impure that a write needs, so that the same inputs give the same object. */
export type WriteContext = Readonly<{
  /** Epoch milliseconds. */
  now: number;
  settings: ApiSettings;
  /** Who is creating the object. */
  user?: User;
  /** Seeded: a whole number in `[0, bound)`. */
  random(bound: number): number;
  /** Whether another object is known to hold this claim. */
  isTaken(claim: string): boolean;
  warn(text: string): void;
}>;

/** Something only one object may hold, such as a cluster IP, and the field error if another does. */
export type Claim = Readonly<{ id: string; ifTaken: StatusCause }>;

export type Decoded = Readonly<{
  /** Shares nothing with the input, apart from the `fieldsV1` of its managed fields. */
  object: KubeObject;
  /** The fields that were dropped, as Kubernetes prints them: `spec.containers[0].imagee`. */
  unknownFields: string[];
  /** Whether an empty list, map or byte string was dropped, outside the metadata and status. */
  hadEmptyField?: boolean;
}>;

/** How strategic merge patch treats one place in an object. */
export interface PatchRules {
  /** The rules of a map's field, or of that field of a list's items. */
  field(name: string): PatchRules | undefined;
  /** Whether a list here is merged rather than replaced. */
  readonly merges: boolean;
  readonly mergeKey?: string;
}

/** Where an object keeps what its `scale` subresource shows. */
export type ScaleRules = Readonly<{
  specReplicas: readonly string[];
  statusReplicas: readonly string[];
  selector(object: KubeObject): string | undefined;
}>;

type ResetFields = Readonly<{ exclude?: string[][] }>;

/** `old` is absent on a create. */
export type Change = Readonly<{
  object: KubeObject;
  old?: KubeObject;
  subresource?: KindSubresource;
  /** As in `Decoded`. */
  hadEmptyField?: boolean;
}>;

/**
 * What is known of one kind in one version. The engine's one write path calls `decode`,
 * `applyDefaults`, `prepare` and `validate`, in that order. None of them changes `old`.
 */
export interface Kind {
  readonly resource: ServedResource;
  readonly isCustom: boolean;
  readonly schemas: Schemas;
  /** Absent for custom kinds, which take no strategic merge patch. */
  readonly patchRules?: PatchRules;
  readonly table: Table;
  readonly scale?: ScaleRules;
  /** Whether a replace creates a missing object. */
  readonly createsOnReplace: boolean;
  /** Whether a replace may leave out `resourceVersion`. */
  readonly replacesUnconditionally: boolean;
  /** Whether a delete answers with the object rather than a `Status`. */
  readonly returnsDeletedObject: boolean;
  /** Whether a delete that names no propagation policy orphans the dependents. */
  readonly orphansByDefault: boolean;

  /** A fresh object with nothing set, as Go would encode it. A create starts from this. */
  empty(): KubeObject;
  /**
   * What Go would make of the input by decoding and encoding it. Throws a `DecodeError`.
   * The result of an apply `keepsNulls`: a custom kind then refuses those it would otherwise drop.
   */
  decode(input: JsonObject, options?: { keepsNulls?: boolean }): Decoded;
  /** In place. */
  applyDefaults(object: KubeObject): void;
  /** The fields that a write ignores, and that its manager therefore does not own. */
  resetFields(subresource?: KindSubresource): ResetFields;
  /**
   * In place, once `name`, `uid` and `creationTimestamp` are set and `generation` is the old one:
   * default admission, allocation, resetting status or spec, and the next `generation`.
   */
  prepare(change: Change, context: WriteContext): void;
  /** Includes the metadata. It waits only to load a library on first use. */
  validate(change: Change, context: WriteContext): StatusCause[] | Promise<StatusCause[]>;
  /** Seconds that the object gets to stop, for kinds that are deleted gracefully. */
  gracePeriod?(object: KubeObject, requested: number | undefined): number;

  claims(object: KubeObject): Claim[];
  /** The value of each of the resource's `selectableFields`. */
  selectableFields(object: KubeObject): Record<string, string>;
  /** The object in the resource's `storedAs` version. The input may be reused. */
  toStored(object: KubeObject): KubeObject;
  /** A stored object of any version as this kind shows it. The input may be reused. */
  fromStored(stored: KubeObject): KubeObject;
}
