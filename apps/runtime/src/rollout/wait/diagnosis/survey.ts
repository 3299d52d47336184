import type { KubeObject } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { valueAt } from "../../../conventions/value-at.js";
import { labelsAt, textAt } from "../../objects/fields.js";

/** Well within what servers and proxies allow in a URL. */
const MAX_SELECTOR_LENGTH = 4000;

/** What could be read of one namespace. An object without a uid is matched by kind and name. */
export type Survey = Readonly<{
  childrenOf(owner: KubeObject): readonly KubeObject[];
  warningsAbout(object: KubeObject): readonly KubeObject[];
}>;

export function surveyOf(children: readonly KubeObject[], warnings: readonly KubeObject[]): Survey {
  return {
    childrenOf: indexBy(children, ({ metadata }) => metadata.ownerReferences ?? []),
    warningsAbout: indexBy(warnings, (event) => [valueAt(event, "involvedObject")]),
  };
}

/** Gives a function from an object to those that refer to it, and not to a former one of its name. */
function indexBy(
  objects: readonly KubeObject[],
  referencesIn: (object: KubeObject) => readonly (JsonValue | undefined)[],
) {
  const index = new Map<string, { uid: string; object: KubeObject }[]>();
  for (const object of objects) {
    for (const reference of referencesIn(object)) {
      const key = `${textAt(reference, "kind")}/${textAt(reference, "name")}`;
      if (!index.has(key)) index.set(key, []);
      index.get(key)?.push({ uid: textAt(reference, "uid"), object });
    }
  }
  return ({ kind, metadata }: KubeObject): KubeObject[] =>
    (index.get(`${kind}/${metadata.name}`) ?? [])
      .filter(({ uid }) => !uid || !metadata.uid || uid === metadata.uid)
      .map(({ object }) => object);
}

/** One selector that takes in the Pods of all these workloads, and as few others as it can. */
export function selectorCovering(workloads: readonly KubeObject[]): string {
  const labelSets = workloads.map((it) => labelsAt(it, "spec", "selector", "matchLabels"));
  const terms = Object.keys(labelSets[0] ?? {})
    .filter((key) => labelSets.every((labels) => labels[key]))
    .map((key) => `${key} in (${[...new Set(labelSets.map((labels) => labels[key]))].join(",")})`);
  const selector = terms.join(",");
  return selector.length > MAX_SELECTOR_LENGTH ? "" : selector;
}
