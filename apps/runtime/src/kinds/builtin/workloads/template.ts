import { matchesSelector } from "@slipway/bimultimap";
import type { LabelSelector, PodTemplateSpec } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { readSelector, validateSelector } from "../../../validation/labels.js";
import { validateTemplate } from "../pod/spec/spec.js";

type Selecting = Readonly<{ selector?: LabelSelector | null; template: PodTemplateSpec }>;

export const LABELS_DO_NOT_MATCH = "`selector` does not match template `labels`";

/** False if the selector is invalid, so that there is nothing to compare. */
export function validateSelection({ selector, template }: Selecting, spec: Field): boolean {
  const parsed = readSelector(selector);
  const { labels } = template.metadata;
  if (parsed && !matchesSelector(parsed, labels ?? {})) {
    spec.at("template.metadata.labels").invalid(labels, LABELS_DO_NOT_MATCH);
  }
  if (!parsed) validateSelector(selector, spec.at("selector"));
  return parsed !== undefined;
}

/** The selector and template of a workload whose Pods run until they are deleted. */
export function validateLongRunning(
  kind: "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet",
  spec: Selecting,
  field: Field,
  claimed?: string[],
): void {
  const { selector, template } = spec;
  if (!selector && kind !== "DaemonSet") field.at("selector").required();
  if (selector && !selector.matchLabels && !selector.matchExpressions) {
    const noun = kind === "ReplicaSet" ? "deployment" : kind.toLowerCase();
    field.at("selector").invalid(selector, `empty selector is invalid for ${noun}`);
  }
  if (!validateSelection(spec, field) && kind !== "DaemonSet") {
    field.at("selector").invalid(selector, kind === "StatefulSet" ? "" : "invalid label selector");
    return;
  }
  validateRestarting(kind, template, field, claimed);
}

export function validateRestarting(
  kind: string,
  template: PodTemplateSpec,
  field: Field,
  claimed?: string[],
): void {
  validateTemplate(template, field.at("template"), claimed);
  field.at("template.spec.restartPolicy").oneOf(template.spec.restartPolicy, ["Always"]);
  if (template.spec.activeDeadlineSeconds !== undefined) {
    const owner = kind === "Deployment" ? "ReplicaSet" : kind;
    const detail = `activeDeadlineSeconds in ${owner} is not Supported`;
    field.at("template.spec.activeDeadlineSeconds").forbidden(detail);
  }
}

const SUBSETS = [
  "updatedReplicas",
  "fullyLabeledReplicas",
  "readyReplicas",
  "currentReplicas",
  "availableReplicas",
] as const;

type ReplicaStatus = Partial<Record<(typeof SUBSETS)[number] | "replicas", number>>;

/** No count may be negative. */
export function validateCounts({ status }: { status: object }, root: Field): void {
  for (const [name, value] of Object.entries(status)) {
    if (typeof value === "number") root.at(`status.${name}`).nonNegative(value);
  }
}

export function validateReplicaStatus(
  object: { kind?: string; status: ReplicaStatus },
  root: Field,
) {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = object.status;
  validateCounts(object, root);
  for (const name of SUBSETS) {
    if (name === "fullyLabeledReplicas" && object.kind === "StatefulSet") continue;
    const count = object.status[name] ?? 0;
    if (count > replicas)
      root.at(`status.${name}`).invalid(count, "cannot be greater than status.replicas");
  }
  if (availableReplicas > readyReplicas) {
    const bound = object.kind === "StatefulSet" ? "status.readyReplicas" : "readyReplicas";
    root
      .at("status.availableReplicas")
      .invalid(availableReplicas, `cannot be greater than ${bound}`);
  }
}
