import { labelValueProblems } from "@slipway/bimultimap";
import type {
  NodeSelector,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodAffinity,
  PodAffinityTerm,
  PodSpec,
  Toleration,
  TopologySpreadConstraint,
} from "../../generated/types.js";
import type { Field } from "../../validation/field.js";
import { validateLabels, validateRequirement, validateSelector } from "../../validation/labels.js";
import { qualifiedName } from "../../validation/names.js";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

export const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

export function validateScheduling(spec: PodSpec, field: Field): void {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  validateLabels(spec.nodeSelector, field.at("nodeSelector"));
  field.ifSet("affinity.nodeAffinity", nodeAffinity, (affinity, place) => {
    place.ifSet(REQUIRED, affinity[REQUIRED], validateNodeSelector);
    place.each(PREFERRED, affinity[PREFERRED], ({ weight, preference }, item) => {
      validateWeight(weight, item);
      validateNodeTerm(preference, item.at("preference"));
    });
  });
  field.ifSet("affinity.podAffinity", podAffinity, validatePodAffinity);
  field.ifSet("affinity.podAntiAffinity", podAntiAffinity, validatePodAffinity);
  field.each("topologySpreadConstraints", spec.topologySpreadConstraints, validateSpread);
  field.each("tolerations", spec.tolerations, validateToleration);
}

function validateWeight(weight: number, term: Field): void {
  if (weight < 1 || weight > 100) term.at("weight").invalid(weight, "must be in the range 1-100");
}

export function validateNodeSelector(
  { nodeSelectorTerms: terms }: NodeSelector,
  field: Field,
): void {
  field.at("nodeSelectorTerms").present(terms, "must have at least one node selector term");
  field.each("nodeSelectorTerms", terms, validateNodeTerm);
}

function validateNodeTerm({ matchExpressions }: NodeSelectorTerm, field: Field): void {
  field.each("matchExpressions", matchExpressions, validateNodeRequirement);
}

function validateNodeRequirement(requirement: NodeSelectorRequirement, field: Field): void {
  if (requirement.operator !== "Gt" && requirement.operator !== "Lt") {
    validateRequirement(requirement, field);
  } else if (requirement.values?.length !== 1) {
    field.at("values").required("must be specified single value when `operator` is 'Lt' or 'Gt'");
  }
}

function validatePodAffinity(affinity: PodAffinity, field: Field): void {
  field.each(REQUIRED, affinity[REQUIRED], validatePodTerm);
  field.each(PREFERRED, affinity[PREFERRED], ({ weight, podAffinityTerm }, item) => {
    validateWeight(weight, item);
    validatePodTerm(podAffinityTerm, item.at("podAffinityTerm"));
  });
}

function validatePodTerm(term: PodAffinityTerm, field: Field): void {
  validateSelector(term.labelSelector, field.at("labelSelector"));
  validateSelector(term.namespaceSelector, field.at("namespaceSelector"));
  field.at("topologyKey").present(term.topologyKey, "can not be empty");
  field.at("topologyKey").follows(term.topologyKey, qualifiedName);
}

function validateSpread(constraint: TopologySpreadConstraint, field: Field): void {
  field.at("maxSkew").positive(constraint.maxSkew, "must be greater than zero");
  field.at("topologyKey").present(constraint.topologyKey, "can not be empty");
  field
    .at("whenUnsatisfiable")
    .oneOf(constraint.whenUnsatisfiable, ["DoNotSchedule", "ScheduleAnyway"]);
  field.at("minDomains").positive(constraint.minDomains, "must be greater than zero");
  validateSelector(constraint.labelSelector, field.at("labelSelector"));
}

function validateToleration(toleration: Toleration, field: Field): void {
  const { key, operator = "", value = "", effect, tolerationSeconds } = toleration;
  const place = field.at("operator");
  field.at("key").follows(key, qualifiedName);
  if (!key && operator !== "Exists") {
    const meaning = 'which means "match all values and all keys"';
    place.invalid(operator, `operator must be Exists when \`key\` is empty, ${meaning}`);
  }
  if (tolerationSeconds !== undefined && effect !== "NoExecute") {
    const detail = "effect must be 'NoExecute' when `tolerationSeconds` is set";
    field.at("effect").invalid(effect ?? "", detail);
  }
  if (operator === "" || operator === "Equal") place.follows(value, labelValueProblems);
  else if (operator !== "Exists") place.notSupported(operator, ["Equal", "Exists"]);
  else if (value) place.invalid(value, "value must be empty when `operator` is 'Exists'");
  field.at("effect").oneOf(effect, TAINT_EFFECTS);
}
