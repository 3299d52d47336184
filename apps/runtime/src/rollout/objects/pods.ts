import { BiMultimap, type Key, type Labels, type Selector } from "@slipway/bimultimap";
import type { JsonValue } from "@slipway/core";
import { valueAt } from "../../cluster/object.js";
import { labelsAt, listAt, selectorOf, textAt } from "./fields.js";
import { JOB, type Member } from "./member.js";

const IN_SPEC = ["spec", "template"];
const TEMPLATE_PATHS = new Map([
  ["Pod", []],
  ["CronJob.batch", ["spec", "jobTemplate", ...IN_SPEC]],
]);

/** Something that a Pod names in its own namespace. */
export type Reference = Readonly<{
  kind: "ConfigMap" | "Secret" | "ServiceAccount";
  name: string;
  isOptional: boolean;
}>;

/** Custom workloads, such as Argo's Rollout, keep theirs where a Deployment does. */
function templateOf({ type, object }: Member): JsonValue | undefined {
  const template = valueAt(object, ...(TEMPLATE_PATHS.get(type) ?? IN_SPEC));
  return valueAt(template, "spec", "containers") ? template : undefined;
}

export function referencesOf(member: Member): Reference[] {
  const pod = valueAt(templateOf(member), "spec");
  if (!pod) return [];
  const references: Reference[] = [];
  function add(kind: Reference["kind"], source: JsonValue | undefined, field = "name"): void {
    const name = textAt(source, field);
    if (name) references.push({ kind, name, isOptional: valueAt(source, "optional") === true });
  }

  const hasNewName = textAt(pod, "serviceAccountName") !== "";
  add("ServiceAccount", pod, hasNewName ? "serviceAccountName" : "serviceAccount");
  for (const secret of listAt(pod, "imagePullSecrets")) add("Secret", secret);
  for (const volume of listAt(pod, "volumes")) {
    add("Secret", valueAt(volume, "secret"), "secretName");
    for (const source of [volume, ...listAt(volume, "projected", "sources")]) {
      add("ConfigMap", valueAt(source, "configMap"));
      add("Secret", valueAt(source, "secret"));
    }
  }
  for (const container of [...listAt(pod, "initContainers"), ...listAt(pod, "containers")]) {
    for (const source of listAt(container, "envFrom")) {
      add("ConfigMap", valueAt(source, "configMapRef"));
      add("Secret", valueAt(source, "secretRef"));
    }
    for (const variable of listAt(container, "env")) {
      add("ConfigMap", valueAt(variable, "valueFrom", "configMapKeyRef"));
      add("Secret", valueAt(variable, "valueFrom", "secretKeyRef"));
    }
  }
  return references;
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
