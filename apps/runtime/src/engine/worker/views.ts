import type { KubeObject, ObjectMeta } from "@slipway/client";
import type { JsonObject, JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import type { Kind } from "../../kinds/kind.js";
import { mergePatch } from "./patch/merge-patch.js";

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

/** A copy with this value where the kind keeps the replicas of its `scale`. Null removes them. */
export function withReplicas({ scale }: Kind, object: JsonValue, replicas: JsonValue): KubeObject {
  const patch = (scale?.specReplicas ?? []).reduceRight(
    (inner, key): JsonValue => ({ [key]: inner }),
    replicas,
  );
  return mergePatch(object, patch) as KubeObject;
}
