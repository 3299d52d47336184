import type { KubeObject } from "@slipway/client";
import { isJsonObject, type JsonValue } from "@slipway/core";

export const MASK = "(hidden)";

/** Client-side `kubectl apply` and kapp keep a whole copy of the object in these, values included. */
const COPIES = ["kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original"];

export function isSecret({ apiVersion, kind }: Pick<KubeObject, "apiVersion" | "kind">): boolean {
  return apiVersion === "v1" && kind === "Secret";
}

function maskValues(value: JsonValue): JsonValue {
  if (!isJsonObject(value)) return MASK;
  return Object.fromEntries(Object.keys(value).map((key) => [key, MASK]));
}

/** The object as it may be shown: a Secret keeps its keys and loses its values. */
export function masked(object: KubeObject): KubeObject {
  if (!isSecret(object)) return object;
  const { data, stringData, metadata } = object;
  const shown = { ...object };
  if (data) shown.data = maskValues(data);
  if (stringData) shown.stringData = maskValues(stringData);
  for (const copy of COPIES) {
    if (metadata.annotations?.[copy] === undefined) continue;
    shown.metadata = { ...metadata, annotations: { ...shown.metadata.annotations, [copy]: MASK } };
  }
  return shown;
}
