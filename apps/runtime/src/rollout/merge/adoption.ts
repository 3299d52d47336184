import type { KubeObject, ManagedFieldsEntry } from "@slipway/client";
import { FieldSet } from "@slipway/smd-merge";
import { isSecret } from "../../conventions/secrets.js";
import type { Ownership } from "./merge.js";
import { appliedEntry } from "./state.js";

/** What client-side `kubectl apply` calls itself. Its fields are always adopted, as kubectl does. */
const CLIENT_SIDE_APPLY = "kubectl-client-side-apply";

/** The entries of managed fields that adoption would hand over. A status stays with its writer. */
export function entriesToAdopt(
  live: KubeObject,
  { manager, adopts }: Ownership,
): ManagedFieldsEntry[] {
  const ours = appliedEntry(live, manager);
  const donors = [CLIENT_SIDE_APPLY, ...adopts];
  return (live.metadata.managedFields ?? []).filter(
    (entry) =>
      entry !== ours && entry.subresource !== "status" && donors.includes(entry.manager ?? ""),
  );
}

/**
 * Hands the adopted managers' fields to ours, whether they applied or updated them, so that our next
 * apply removes those that it omits. The object itself is returned if there is nothing to adopt.
 */
export function withAdoptedFields(live: KubeObject, ownership: Ownership): KubeObject {
  const donors = entriesToAdopt(live, ownership);
  if (donors.length === 0) return live;
  const { manager } = ownership;
  const ours = appliedEntry(live, manager);
  // One applier has one API version. Nearly all paths are the same in another, and the rest own nothing.
  const joined = ours ? [ours, ...donors] : donors;
  const fields = joined
    .map((entry) => storedFields(entry, live))
    .reduce((all, next) => all.union(next));
  const { subresource: _, ...first } = joined[0] as ManagedFieldsEntry;
  const heir = { ...first, manager, operation: "Apply", fieldsV1: fields.toFieldsV1() };
  const others = (live.metadata.managedFields ?? []).filter((entry) => !joined.includes(entry));
  return { ...live, metadata: { ...live.metadata, managedFields: [heir, ...others] } };
}

/** One who applies a Secret's `stringData` owns only that, while its keys are stored under `data`. */
function storedFields({ fieldsV1 = {} }: ManagedFieldsEntry, object: KubeObject): FieldSet {
  const { "f:stringData": keys, ...rest } = fieldsV1;
  if (!keys || !isSecret(object)) return FieldSet.fromFieldsV1(fieldsV1);
  return FieldSet.fromFieldsV1(rest).union(FieldSet.fromFieldsV1({ "f:data": keys }));
}
