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
} from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import {
  validateLabels,
  validateOperator,
  validateSelector,
} from "../../../../validation/labels.js";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../../../validation/names.js";
import type { KeyedTerm } from "../derived.js";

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
      validateNodeTerm(preference, item.at("preference"), false);
    });
  });
  field.ifSet("affinity.podAffinity", podAffinity, validatePodAffinity);
  field.ifSet("affinity.podAntiAffinity", podAntiAffinity, validatePodAffinity);
  field.ifSet("topologySpreadConstraints", spec.topologySpreadConstraints, validateSpreads);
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
  field.each("nodeSelectorTerms", terms, (term, item) => validateNodeTerm(term, item));
}

/** A term that is only preferred may have any values. */
function validateNodeTerm(
  { matchExpressions, matchFields }: NodeSelectorTerm,
  field: Field,
  checksValues = true,
): void {
  field.each("matchExpressions", matchExpressions, ({ key, operator, values }, item) => {
    const isComparison = operator === "Gt" || operator === "Lt";
    if (!isComparison) validateOperator({ key, operator, values }, item);
    else if (values?.length !== 1)
      item.at("values").required("must be specified single value when `operator` is 'Lt' or 'Gt'");
    item.at("key").follows(key, qualifiedName);
    if (checksValues)
      item.each("values", values, (value, place) => place.follows(value, labelValueProblems));
  });
  field.each("matchFields", matchFields, validateNodeField);
}

function validateNodeField({ key, operator, values }: NodeSelectorRequirement, field: Field): void {
  if (operator !== "In" && operator !== "NotIn") {
    field.at("operator").invalid(operator, "not a valid selector operator");
  } else if (values?.length !== 1) {
    field
      .at("values")
      .required(
        "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
      );
  }
  if (key !== "metadata.name") field.at("key").invalid(key, "not a valid field selector key");
  else field.each("values", values, (name, item) => item.follows(name, dnsSubdomain));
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
  for (const name of term.namespaces ?? []) field.at("namespace").follows(name, dnsLabel);
  validateLabelKeys(term, field);
  field.at("topologyKey").present(term.topologyKey, "can not be empty");
  field.at("topologyKey").follows(term.topologyKey, qualifiedName);
}

function validateLabelKeys(term: KeyedTerm, field: Field): void {
  const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  for (const list of ["matchLabelKeys", "mismatchLabelKeys"] as const) {
    if (labelSelector)
      field.each(list, term[list], (key, item) => item.follows(key, qualifiedName));
    else if (term[list])
      field.at(list).forbidden("must not be specified when labelSelector is not set");
  }
  // A Pod's own value has been merged into the selector by now, so only a second mention is at fault.
  const mentioned = new Set(Object.keys(labelSelector?.matchLabels ?? {}));
  for (const { key } of labelSelector?.matchExpressions ?? []) {
    const index = matchLabelKeys.lastIndexOf(key);
    if (index !== -1 && mentioned.has(key))
      field.item(index).invalid(key, "exists in both matchLabelKeys and labelSelector");
    mentioned.add(key);
  }
  field.each("matchLabelKeys", matchLabelKeys, (key, item) => {
    if (mismatchLabelKeys.includes(key))
      item.invalid(key, "exists in both matchLabelKeys and mismatchLabelKeys");
  });
}

function validateSpreads(constraints: TopologySpreadConstraint[], list: Field): void {
  const pairOf = ({ topologyKey, whenUnsatisfiable }: TopologySpreadConstraint) =>
    `{${topologyKey}, ${whenUnsatisfiable}}`;
  const lastWith = new Map(constraints.map((constraint, index) => [pairOf(constraint), index]));
  for (const [index, constraint] of constraints.entries()) {
    const { whenUnsatisfiable, minDomains } = constraint;
    const field = list.item(index);
    field.at("maxSkew").positive(constraint.maxSkew, "must be greater than zero");
    field.at("topologyKey").present(constraint.topologyKey, "can not be empty");
    field.at("whenUnsatisfiable").oneOf(whenUnsatisfiable, ["DoNotSchedule", "ScheduleAnyway"]);
    if (lastWith.get(pairOf(constraint)) !== index)
      field.at("{topologyKey, whenUnsatisfiable}").duplicate(pairOf(constraint));
    field.at("minDomains").positive(minDomains, "must be greater than zero");
    if (minDomains !== undefined && whenUnsatisfiable !== "DoNotSchedule") {
      field
        .at("minDomains")
        .invalid(
          minDomains,
          `can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${whenUnsatisfiable}`,
        );
    }
    for (const name of ["nodeAffinityPolicy", "nodeTaintsPolicy"] as const)
      field.at(name).oneOf(constraint[name], ["Honor", "Ignore"]);
    validateLabelKeys(constraint, field);
    validateSelector(constraint.labelSelector, field.at("labelSelector"));
  }
}

export function validateToleration(toleration: Toleration, field: Field): void {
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
