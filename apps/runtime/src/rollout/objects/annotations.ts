import { isJsonObject } from "@slipway/core";
import { type KubeObject, valueAt } from "../../cluster/object.js";
import { textAt } from "./fields.js";
import type { Identity } from "./member.js";

/** Holds `namespace/name`: where the record is, and the rollout's name. */
export const ROLLOUT = "slipway.dev/rollout";
export const REPLACE = "slipway.dev/replace";
export const DEPENDS_ON = "config.kubernetes.io/depends-on";

const ENO_GROUP = "eno.azure.io/readiness-group";
/** The first that an object has counts. */
const GROUPS = ["slipway.dev/group", ENO_GROUP, "argocd.argoproj.io/sync-wave"];
const HOOKS = ["argocd.argoproj.io/hook", "helm.sh/hook"];
const READINESS = /^(slipway\.dev\/ready|eno\.azure\.io\/readiness(-.+)?)$/;

const KEEPS: Readonly<Record<string, RegExp>> = {
  "slipway.dev/keep": /^true$/i,
  "helm.sh/resource-policy": /^keep$/i,
  "argocd.argoproj.io/sync-options": /(^|,)\s*(Prune|Delete)=(false|confirm)\s*(,|$)/i,
  "kustomize.toolkit.fluxcd.io/prune": /^disabled$/i,
  "kapp.k14s.io/delete-strategy": /^orphan$/i,
  "eno.azure.io/deletion-strategy": /^orphan$/i,
  "cli-utils.sigs.k8s.io/on-remove": /^keep$/i,
  "client.lifecycle.config.k8s.io/deletion": /^detach$/i,
};

export const annotationPath = (key: string): string[] => ["metadata", "annotations", key];

/** "" if there is none. */
export function annotationOf(object: KubeObject | undefined, key: string): string {
  return textAt(object, ...annotationPath(key)).trim();
}

/** The annotation that states the object's group, and the group, which is NaN if it is malformed. */
export function statedGroup(object: KubeObject): { key: string; group: number } | undefined {
  const key = GROUPS.find((it) => valueAt(object, ...annotationPath(it)) !== undefined);
  if (!key) return undefined;
  const text = annotationOf(object, key);
  return { key, group: /^[-+]?\d{1,15}$/.test(text) ? Number(text) : Number.NaN };
}

/** Each entry of `depends-on`, with what it names unless it is malformed. */
export function statedDependencies(object: KubeObject): { text: string; identity?: Identity }[] {
  const entries = annotationOf(object, DEPENDS_ON).split(",");
  return entries
    .map((entry) => entry.trim())
    .filter(Boolean)
    .map((text) => {
      const parts = /^([^/]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/.exec(text);
      if (!parts) return { text };
      const [, group = "", namespace = "", kind = "", name = ""] = parts;
      return { text, identity: { group, kind, namespace, name } };
    });
}

export function readinessKeys(object: KubeObject): string[] {
  const annotations = valueAt(object, "metadata", "annotations");
  if (!isJsonObject(annotations)) return [];
  return Object.keys(annotations).filter((key) => READINESS.test(key) && key !== ENO_GROUP);
}

export function hookKey(object: KubeObject): string | undefined {
  return HOOKS.find((key) => annotationOf(object, key) !== "");
}

/** The annotation that asks for the object never to be deleted. */
export function keepKey(object: KubeObject): string | undefined {
  // In a manifest, `true` may have been left without its quotes.
  const textOf = (key: string) => String(valueAt(object, ...annotationPath(key))).trim();
  return Object.entries(KEEPS).find(([key, value]) => value.test(textOf(key)))?.[0];
}
