import { isJsonObject, type JsonValue } from "@slipway/core";
import type { KubeObject } from "./object.js";

export const MASK = "(hidden)";

/** Client-side `kubectl apply` keeps a whole copy of the object here, values included. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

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
  if (metadata.annotations?.[LAST_APPLIED] !== undefined) {
    shown.metadata = {
      ...metadata,
      annotations: { ...metadata.annotations, [LAST_APPLIED]: MASK },
    };
  }
  return shown;
}
