import type { KubeObject, ManagedFieldsEntry } from "@slipway/client";
import { FieldSet } from "@slipway/smd-merge";
import { diff } from "@slipway/smd-merge/kubernetes";
import { withAdoptedFields } from "./adoption.js";
import { merge, normalized } from "./merge.js";
import type { Model } from "./model.js";
import { appliedEntry, contentOf } from "./state.js";

/** Tools that ship whole manifests. Whatever only they still own was once in ours. */
const DEPLOYERS = new Set([
  "helm",
  "helm-controller",
  "kustomize-controller",
  "argocd-controller",
  "argocd-application-controller",
]);
/** The labels and annotations by which those tools know their objects. */
const BOOKKEEPING =
  /^((meta\.helm\.sh|argocd\.argoproj\.io|kubectl\.kubernetes\.io|\w+\.toolkit\.fluxcd\.io)\/|app\.kubernetes\.io\/(managed-by|instance)$)/;

/** Fields that the manifest lacks, and that stay because this manager owns them. */
export type Leftover = Readonly<{ owner: string; paths: readonly string[] }>;

type Apply = Readonly<{
  live: KubeObject;
  config: KubeObject;
  merged: KubeObject;
  manager: string;
}>;

/**
 * What adopting another manager would remove: of the fields that this apply gives up or, if that
 * manager is a deployment tool, of all its fields.
 */
export function leftoversOf({ live, config, merged, manager }: Apply, model: Model): Leftover[] {
  const others = (merged.metadata.managedFields ?? []).filter(
    (it) => it.manager !== manager && !it.subresource,
  );
  if (others.length === 0) return [];
  const released = fieldsOf(appliedEntry(live, manager)).difference(
    fieldsOf(appliedEntry(merged, manager)),
  );
  const isSuspect = (entry: ManagedFieldsEntry) =>
    DEPLOYERS.has(entry.manager ?? "") ||
    (!released.isEmpty && !released.intersection(fieldsOf(entry)).isEmpty);
  const suspects = new Set(others.filter(isSuspect).map((entry) => entry.manager ?? ""));

  return [...suspects].flatMap((owner) => {
    const adopted = withAdoptedFields(merged, { manager, adopts: [owner] });
    const without = merge(adopted, config, model, { manager, force: true });
    const paths = diff(comparable(merged, model), comparable(without, model), model)
      .filter(
        ({ elements }) =>
          DEPLOYERS.has(owner) || !released.within(FieldSet.from([elements])).isEmpty,
      )
      .map(({ path }) => path);
    return paths.length > 0 ? { owner, paths } : [];
  });
}

function fieldsOf(entry: ManagedFieldsEntry | undefined): FieldSet {
  return FieldSet.fromFieldsV1(entry?.fieldsV1 ?? {});
}

function comparable(object: KubeObject, model: Model): KubeObject {
  const content = contentOf(normalized(object, model));
  for (const part of ["labels", "annotations"] as const) {
    const entries = Object.entries(content.metadata[part] ?? {});
    content.metadata[part] = Object.fromEntries(entries.filter(([key]) => !BOOKKEEPING.test(key)));
  }
  return content;
}
