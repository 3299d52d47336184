import type { KubeObject } from "@slipway/client";
import { isJsonObject } from "@slipway/core";
import { ARGO_WAVE } from "../../conventions/hook-annotations.js";
import { valueAt } from "../../conventions/value-at.js";
import { textAt } from "./fields.js";
import type { Identity } from "./member.js";

/** Holds `namespace/name`: where the record is, and the rollout's name. */
export const ROLLOUT = "slipway.dev/rollout";
export const REPLACE = "slipway.dev/replace";
export const YIELD = "slipway.dev/yield";
export const DEPENDS_ON = "config.kubernetes.io/depends-on";

const ENO_GROUP = "eno.azure.io/readiness-group";
/** The first that an object has counts. */
export const GROUP_KEYS = ["slipway.dev/group", ENO_GROUP, ARGO_WAVE];
const READINESS = /^(slipway\.dev\/ready|eno\.azure\.io\/readiness(-.+)?)$/;

export const annotationPath = (key: string): string[] => ["metadata", "annotations", key];

/** "" if there is none. */
export function annotationOf(object: KubeObject | undefined, key: string): string {
  return textAt(object, ...annotationPath(key)).trim();
}

/** NaN unless the annotation is a whole number, as text. */
export function wholeNumberAt(object: KubeObject, key: string): number {
  const text = annotationOf(object, key);
  return /^[-+]?\d{1,15}$/.test(text) ? Number(text) : Number.NaN;
}

/** The annotation that states the object's group, and the group, which is NaN if it is malformed. */
export function statedGroup(object: KubeObject): { key: string; group: number } | undefined {
  const key = GROUP_KEYS.find((it) => valueAt(object, ...annotationPath(it)) !== undefined);
  return key ? { key, group: wholeNumberAt(object, key) } : undefined;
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
