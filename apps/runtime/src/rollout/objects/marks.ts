// Annotations that ask for an object to be left alone: ours, and those of the tools that people come from.
import type { KubeObject } from "@slipway/client";
import { valueAt } from "../../conventions/value-at.js";

export const CREATE_ONLY = "slipway.dev/create-only";

/** The values that count, by key. */
type Marks = Readonly<Record<string, RegExp>>;

const FLUX = "kustomize.toolkit.fluxcd.io/";

const NEVER_DELETED: Marks = {
  "slipway.dev/keep": /^true$/i,
  "helm.sh/resource-policy": /^keep$/i,
  "argocd.argoproj.io/sync-options": /(^|,)\s*(Prune|Delete)=(false|confirm)\s*(,|$)/i,
  [`${FLUX}prune`]: /^disabled$/i,
  [`${FLUX}reconcile`]: /^disabled$/i,
  [`${FLUX}ssa`]: /^Ignore$/i,
  "kapp.k14s.io/delete-strategy": /^orphan$/i,
  "eno.azure.io/deletion-strategy": /^orphan$/i,
  "cli-utils.sigs.k8s.io/on-remove": /^keep$/i,
  "client.lifecycle.config.k8s.io/deletion": /^detach$/i,
};

const NEVER_UPDATED: Marks = {
  [CREATE_ONLY]: /^true$/i,
  [`${FLUX}ssa`]: /^IfNotPresent$/i,
  "kapp.k14s.io/update-strategy": /^skip$/i,
  "eno.azure.io/disable-updates": /^true$/i,
};

/** What asks for the object never to be deleted, such as `annotation slipway.dev/keep`. */
export function keepMark(object: KubeObject): string | undefined {
  return findMark(object, NEVER_DELETED);
}

/** What asks for the object to be left as it is once it exists. */
export function createOnlyMark(object: KubeObject): string | undefined {
  return findMark(object, NEVER_UPDATED);
}

function findMark({ metadata }: KubeObject, marks: Marks): string | undefined {
  for (const [key, pattern] of Object.entries(marks)) {
    // Flux reads labels too.
    for (const place of key.startsWith(FLUX) ? ["annotation", "label"] : ["annotation"]) {
      // In a manifest, `true` may have been left without its quotes.
      const text = String(valueAt(metadata, `${place}s`, key)).trim();
      if (pattern.test(text)) return `${place} ${key}`;
    }
  }
  return undefined;
}
