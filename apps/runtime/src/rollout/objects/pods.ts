import { BiMultimap, type Key, type Labels, type Selector } from "@slipway/bimultimap";
import type { JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { labelsAt, selectorOf } from "./fields.js";
import { JOB, type Member } from "./member.js";
import { templateOf } from "./pod-template.js";
import { objectsNamedBy } from "./references.js";

const MOUNTED = ["ConfigMap", "Secret", "ServiceAccount"] as const;

/** Something that a Pod names in its own namespace. */
type Reference = Readonly<{
  kind: (typeof MOUNTED)[number];
  name: string;
  isOptional: boolean;
}>;

/** The settings and the account that the member's Pods use. */
export function referencesOf(member: Member): Reference[] {
  if (!templateOf(member)) return [];
  return objectsNamedBy(member).flatMap(({ group, kind: named, name, isOptional }) => {
    const kind = MOUNTED.find((it) => it === named && group === "");
    return kind ? { kind, name, isOptional } : [];
  });
}

/** What a Service, disruption budget or network policy selects, unless that is every Pod or none. */
export function podSelectorOf({ type, object }: Member): Selector | undefined {
  const sources: Record<string, JsonValue | undefined> = {
    Service: { matchLabels: valueAt(object, "spec", "selector") ?? {} },
    "PodDisruptionBudget.policy": valueAt(object, "spec", "selector"),
    "NetworkPolicy.networking.k8s.io": valueAt(object, "spec", "podSelector"),
  };
  const selector = selectorOf(valueAt(sources as JsonValue, type));
  return selector?.requirements.length ? selector : undefined;
}

export function podLabelsOf(member: Member): Labels | undefined {
  const template = templateOf(member);
  return template ? labelsAt(template, "metadata", "labels") : undefined;
}

/** A Job with no labels of its own is given those of its Pods. */
export function jobLabelsOf(member: Member): Labels | undefined {
  if (member.type !== JOB) return undefined;
  const own = labelsAt(member.object, "metadata", "labels");
  return Object.keys(own).length > 0 ? own : (podLabelsOf(member) ?? own);
}

/** Indexes the members that have labels, and gives a function that selects among them. */
export function selectAmong<M extends Member>(
  members: Iterable<M>,
  labelsOf: (member: Member) => Labels | undefined,
): (selector: Selector | undefined, namespace: string) => M[] {
  const index = new BiMultimap<Key & { member: M }, Key>();
  for (const member of members) {
    const labels = labelsOf(member);
    if (labels) index.put({ namespace: member.ref.namespace, name: member.id, member }, labels);
  }
  return (selector, namespace) =>
    selector ? index.query(selector, { namespace }).map(({ member }) => member) : [];
}
