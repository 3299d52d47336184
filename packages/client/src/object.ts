import type { JsonObject, JsonValue } from "@slipway/core";

export type OwnerReference = {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
};

export type ManagedFieldsEntry = {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: JsonObject;
  subresource?: string;
};

export type ObjectMeta = {
  name?: string;
  generateName?: string;
  namespace?: string;
  selfLink?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  finalizers?: string[];
  managedFields?: ManagedFieldsEntry[];
};

/** What objects of all kinds have. */
export type ObjectHead = { apiVersion: string; kind: string; metadata: ObjectMeta };

/** An object whose kind the compiler does not know. */
export type KubeObject = {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: JsonValue;
};

/** An object as the cluster returns it. */
export type Stored<T extends ObjectHead = KubeObject> = T & {
  metadata: { name: string; uid: string; resourceVersion: string; creationTimestamp: string };
};

export type Condition = {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
};

/** Names an object among those of one resource. `namespace` is "" for cluster-scoped kinds. */
export type ObjectName = Readonly<{ namespace: string; name: string }>;

export function nameOf({ metadata }: Readonly<{ metadata: Partial<ObjectName> }>): ObjectName {
  return { namespace: metadata.namespace ?? "", name: metadata.name ?? "" };
}

/** `namespace/name`. Neither part can hold a slash, so it is unique within a resource. */
export function keyOf({ namespace, name }: ObjectName): string {
  return `${namespace}/${name}`;
}

/** The entry of `status.conditions` that has this type. An object that was not found has none. */
export function conditionOf(object: ObjectHead | undefined, type: string): Condition | undefined {
  const conditions = (object as { status?: { conditions?: unknown } } | undefined)?.status
    ?.conditions;
  if (!Array.isArray(conditions)) return undefined;
  return conditions.find((condition) => condition?.type === type);
}

/** A time as Kubernetes writes it: RFC 3339, in whole seconds. */
export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString().replace(/\.\d+Z$/, "Z");
}
