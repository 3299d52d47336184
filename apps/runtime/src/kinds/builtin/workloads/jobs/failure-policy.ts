import type {
  JobSpec,
  PodFailurePolicyOnExitCodesRequirement,
} from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { OMITTED } from "../../../../validation/field-errors.js";

import { qualifiedName } from "../../../../validation/names.js";

const MAX_RULES = 20;
const MAX_EXIT_CODES = 255;
const ACTIONS = ["Count", "FailIndex", "FailJob", "Ignore"];

export function validateFailurePolicy(spec: JobSpec, field: Field): void {
  const { containers, initContainers = [] } = spec.template.spec;
  field.at("podFailurePolicy.rules").atMostItems(spec.podFailurePolicy?.rules, MAX_RULES);
  field.each("podFailurePolicy.rules", spec.podFailurePolicy?.rules, (rule, item) => {
    const { action, onExitCodes, onPodConditions } = rule;
    if (action === "")
      item.at("action").required(`valid values: ${JSON.stringify(ACTIONS).replaceAll(",", " ")}`);
    else item.at("action").oneOf(action, ACTIONS);
    if (action === "FailIndex" && spec.backoffLimitPerIndex === undefined) {
      item.at("action").invalid(action, "requires the backoffLimitPerIndex to be set");
    }
    const name = onExitCodes?.containerName;
    const isNamed = (container: { name: string }) => container.name === name;
    if (name !== undefined && !containers?.some(isNamed) && !initContainers.some(isNamed)) {
      const detail = "must be one of the container or initContainer names in the pod template";
      item.at("onExitCodes.containerName").invalid(name, detail);
    }
    item.ifSet("onExitCodes", onExitCodes, validateExitCodes);
    item.at("onPodConditions").atMostItems(onPodConditions, MAX_RULES);
    item.each("onPodConditions", onPodConditions, ({ type, status }, pattern) => {
      pattern.at("type").follows(type, qualifiedName);
      pattern.at("status").oneOf(status, ["False", "True", "Unknown"]);
    });
    if (onExitCodes && onPodConditions?.length) {
      item.invalid(OMITTED, "specifying both OnExitCodes and OnPodConditions is not supported");
    } else if (!onExitCodes && !onPodConditions?.length) {
      item.invalid(OMITTED, "specifying one of OnExitCodes and OnPodConditions is required");
    }
  });
}

function validateExitCodes(
  requirement: PodFailurePolicyOnExitCodesRequirement,
  field: Field,
): void {
  const values = requirement.values ?? [];
  const seen = new Set<number>();
  field.at("operator").oneOf(requirement.operator, ["In", "NotIn"]);
  if (values.length === 0) field.at("values").invalid(values, "at least one value is required");
  field.at("values").atMostItems(values, MAX_EXIT_CODES);
  field.each("values", values, (code, item) => {
    if (code === 0 && requirement.operator === "In")
      item.invalid(code, "must not be 0 for the In operator");
    item.unique(code, seen);
  });
  if (values.some((code, index) => code < (values[index - 1] ?? code))) {
    field.at("values").invalid(values, "must be ordered");
  }
}
