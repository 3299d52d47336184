import type { KubeObject, ObjectMeta } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import type { Kind } from "../../kinds/kind.js";

/** How much of its object a Table's row carries. */
export type IncludeObject = "None" | "Metadata" | "Object";

export function partialMetadata({ metadata }: KubeObject): KubeObject {
  return { kind: "PartialObjectMetadata", apiVersion: "meta.k8s.io/v1", metadata };
}

export function tableRow(
  kind: Pick<Kind, "table">,
  object: KubeObject,
  include: IncludeObject,
  now: number,
): JsonObject {
  const shown = { None: null, Metadata: partialMetadata(object), Object: object };
  return { ...kind.table.row(object, now), object: shown[include] };
}

/** The object's `scale` subresource. */
export function scaleOf({ scale }: Kind, object: KubeObject): KubeObject {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const metadata: ObjectMeta = { name, uid, resourceVersion, creationTimestamp };
  if (namespace) metadata.namespace = namespace;
  const replicas = valueAt(object, ...(scale?.specReplicas ?? []));
  const selector = scale?.selector(object);
  return {
    kind: "Scale",
    apiVersion: "autoscaling/v1",
    metadata,
    spec: replicas ? { replicas } : {},
    status: {
      replicas: valueAt(object, ...(scale?.statusReplicas ?? [])) ?? 0,
      ...(selector && { selector }),
    },
  };
}
