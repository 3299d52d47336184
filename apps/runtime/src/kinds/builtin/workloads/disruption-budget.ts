import type { PodDisruptionBudget } from "../../../structs/generated/types.js";
import { validateSelector } from "../../../validation/labels.js";
import { pathSegment, validateCountOrPercent } from "../../../validation/names.js";
import { countsSpec, type Group, type Rules } from "../rules.js";
import { validateCounts } from "./template.js";

const budget: Rules<PodDisruptionBudget> = {
  ...countsSpec,
  name: pathSegment,
  allowsBareFinalizers: true,
  replaceNeedsVersion: true,
  validate({ spec }, root) {
    const field = root.at("spec");
    if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined) {
      field.invalid(spec, "minAvailable and maxUnavailable cannot be both set");
    }
    field.ifSet("minAvailable", spec.minAvailable, validateCountOrPercent);
    field.ifSet("maxUnavailable", spec.maxUnavailable, validateCountOrPercent);
    validateSelector(spec.selector, field.at("selector"));
    field
      .at("unhealthyPodEvictionPolicy")
      .oneOf(spec.unhealthyPodEvictionPolicy, ["AlwaysAllow", "IfHealthyBudget"]);
  },
  validateStatus: validateCounts,
};

export const disruptionBudgets: Group = { kinds: { PodDisruptionBudget: budget } };
