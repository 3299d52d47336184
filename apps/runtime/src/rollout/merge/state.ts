import type { KubeObject, ManagedFieldsEntry } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";

/** The object without what changes by itself: its status, version and record of ownership. */
export function contentOf({ status: _, ...object }: KubeObject): KubeObject {
  const { resourceVersion, managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** What the manager has applied, and in which API version. */
export function appliedEntry(
  { metadata }: KubeObject,
  manager: string,
): ManagedFieldsEntry | undefined {
  return metadata.managedFields?.find(
    (entry) => entry.manager === manager && entry.operation === "Apply" && !entry.subresource,
  );
}

/**
 * Whether two states have the same content, and the manager has applied the same fields of it in the
 * same version. An entry in an old version would block every apply once that is no longer served.
 */
export function isSameState(a: KubeObject, b: KubeObject, manager: string): boolean {
  const ofA = appliedEntry(a, manager);
  const ofB = appliedEntry(b, manager);
  return (
    ofA?.apiVersion === ofB?.apiVersion &&
    jsonEqual(contentOf(a), contentOf(b)) &&
    jsonEqual(ofA?.fieldsV1, ofB?.fieldsV1)
  );
}

export function ownsField({ metadata }: KubeObject, manager: string, path: string[]): boolean {
  const steps = path.map((name) => `f:${name}`);
  return (metadata.managedFields ?? []).some(
    (entry) => entry.manager === manager && valueAt(entry.fieldsV1, ...steps) !== undefined,
  );
}
