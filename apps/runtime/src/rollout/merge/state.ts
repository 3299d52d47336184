import { type JsonObject, jsonEqual } from "@slipway/core";
import { type KubeObject, valueAt } from "../../cluster/object.js";

/** The object without what changes by itself: its status, version and record of ownership. */
export function contentOf({ status: _, ...object }: KubeObject): KubeObject {
  const { resourceVersion, managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}

function appliedFields({ metadata }: KubeObject, manager: string): JsonObject | undefined {
  return metadata.managedFields?.find(
    (entry) => entry.manager === manager && entry.operation === "Apply" && !entry.subresource,
  )?.fieldsV1;
}

/** Whether two states have the same content, and the manager has applied the same fields of it. */
export function isSameState(a: KubeObject, b: KubeObject, manager: string): boolean {
  return (
    jsonEqual(contentOf(a), contentOf(b)) &&
    jsonEqual(appliedFields(a, manager), appliedFields(b, manager))
  );
}

export function ownsField({ metadata }: KubeObject, manager: string, path: string[]): boolean {
  const steps = path.map((name) => `f:${name}`);
  return (metadata.managedFields ?? []).some(
    (entry) => entry.manager === manager && valueAt(entry.fieldsV1, ...steps) !== undefined,
  );
}
