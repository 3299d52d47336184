// What an apply sends for a child, and whether sending it would change anything. All of it is pure.
import { apiVersionOf, type KubeObject, type OwnerReference, type Resource } from "@slipway/client";
import { isJsonObject, type JsonObject, jsonEqual } from "@slipway/core";
import { digestOf } from "../digest.js";
import { FinalError } from "../errors.js";
import { copyOf, type Live } from "../resources.js";

/**
 * The server rewrites what it is given: it fills defaults into atomic lists, respells quantities and
 * drops empty values. A merge then predicts a change for ever. This annotation tells such an object
 * from one whose intent has changed, after a restart too.
 */
const DIGEST = "slipway.dev/applied";

/** These are stored as given, so they need no digest. That of a Secret would help to guess it. */
function isStoredAsGiven({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === "v1" && (kind === "ConfigMap" || kind === "Secret");
}

/** An object that was read and is applied again must not bring these along. */
const SET_BY_SERVER = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "managedFields",
] as const;

export function controllerOf({ metadata }: Live): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

/** The fields that a manager owns through its applies. Undefined if it owns none. */
export function appliedFields({ metadata }: Pick<Live | KubeObject, "metadata">, manager: string) {
  return metadata.managedFields?.find(
    (entry) => entry.manager === manager && entry.operation === "Apply" && !entry.subresource,
  )?.fieldsV1;
}

/** The child as it is sent: with its type, its namespace and its owner. */
export function intentFor(kind: Resource, given: object, owner: Live): KubeObject {
  const { status, metadata = {}, ...content } = copyOf(given) as Partial<KubeObject>;
  for (const field of SET_BY_SERVER) delete metadata[field];
  delete metadata.annotations?.[DIGEST];
  if (!metadata.name) throw new FinalError(`Cannot apply a ${kind.kind} with no metadata.name.`);
  metadata.namespace = namespaceFor(kind, metadata, owner);
  if (!kind.namespaced) delete metadata.namespace;

  const { name, uid } = owner.metadata;
  const others = metadata.ownerReferences?.filter((reference) => reference.uid !== uid) ?? [];
  const reference = { apiVersion: owner.apiVersion, kind: owner.kind, name, uid };
  metadata.ownerReferences = [
    ...others,
    { ...reference, controller: true, blockOwnerDeletion: true },
  ];

  const intent = { ...content, apiVersion: apiVersionOf(kind), kind: kind.kind, metadata };
  if (isStoredAsGiven(intent) && kind.kind === "Secret") checkSecret(intent);
  if (isStoredAsGiven(intent)) return asStored(intent);
  metadata.annotations = { ...metadata.annotations, [DIGEST]: digestOf(intent) };
  return intent;
}

function namespaceFor(kind: Resource, metadata: KubeObject["metadata"], owner: Live): string {
  const own = owner.metadata.namespace;
  const namespace = metadata.namespace || own || "";
  const refusal = `Cannot apply the ${kind.kind} ${metadata.name}`;
  if (kind.namespaced && namespace === "") {
    throw new FinalError(`${refusal}: give it a metadata.namespace, since its owner has none.`);
  }
  if (own && namespace !== own) {
    throw new FinalError(`${refusal} in ${namespace}: a child must be in its owner's namespace.`);
  }
  return namespace;
}

/** The server quotes a value of the wrong type, which would then reach logs, status and Events. */
function checkSecret(secret: KubeObject): void {
  const refusal = (path: string, expected: string) =>
    new FinalError(`${path} of the Secret ${secret.metadata.name} must be ${expected}.`);
  for (const field of ["data", "stringData"]) {
    const values = secret[field] ?? {};
    if (!isJsonObject(values)) throw refusal(field, "an object");
    for (const [key, value] of Object.entries(values)) {
      if (typeof value !== "string") throw refusal(`${field}.${key}`, "text");
    }
  }
}

/** `stringData` is never stored, so a key that left it would otherwise stay in `data`. */
function asStored({ stringData, ...intent }: KubeObject): KubeObject {
  if (isJsonObject(stringData)) {
    const encoded = Object.entries(stringData).map(([key, value]) => [
      key,
      Buffer.from(String(value)).toString("base64"),
    ]);
    intent.data = { ...(intent.data as JsonObject), ...Object.fromEntries(encoded) };
  }
  return { ...withoutEmptyMaps(intent), metadata: withoutEmptyMaps(intent.metadata) };
}

function withoutEmptyMaps<Fields extends object>(fields: Fields): Fields {
  const isEmpty = (value: unknown) => value === null || jsonEqual(value as JsonObject, {});
  return Object.fromEntries(Object.entries(fields).filter(([, it]) => !isEmpty(it))) as Fields;
}

/**
 * `merged` is what a forced apply makes of `live`. Whoever changes or removes a field takes it from
 * its owner, so an intent that is the same as before, and still owns all its fields, is in force.
 */
export function isInForce(live: KubeObject, merged: KubeObject, manager: string): boolean {
  if (!jsonEqual(appliedFields(live, manager), appliedFields(merged, manager))) return false;
  if (!isStoredAsGiven(live)) {
    return merged.metadata.annotations?.[DIGEST] === live.metadata.annotations?.[DIGEST];
  }
  const contentOf = ({ metadata: { managedFields, ...metadata }, ...content }: KubeObject) => ({
    ...content,
    metadata,
  });
  return jsonEqual(contentOf(live), contentOf(merged));
}
