import { jsonEqual } from "@slipway/core";
import type { DaemonSet, DaemonSetUpdateStrategy } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { validateCountOrPercent } from "../../../validation/names.js";
import { countsSpec, type Group, type Rules } from "../rules.js";
import { validateCounts, validateLongRunning } from "./template.js";

/** Counts the changes of the template. It was once a field. */
const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

function defaultDaemonSet({ metadata, spec }: DaemonSet): void {
  const strategy = spec.updateStrategy;
  strategy.type ??= "RollingUpdate";
  if (strategy.type === "RollingUpdate") {
    strategy.rollingUpdate = { maxUnavailable: 1, maxSurge: 0, ...strategy.rollingUpdate };
  }
  // Kubernetes holds these as plain numbers, so under any strategy an absent one comes back as 0.
  strategy.rollingUpdate &&= { maxUnavailable: 0, maxSurge: 0, ...strategy.rollingUpdate };
  spec.revisionHistoryLimit ??= 10;
  metadata.annotations = { [TEMPLATE_GENERATION]: "0", ...metadata.annotations };
}

function templateGeneration({ metadata }: DaemonSet): number {
  return Number(metadata.annotations?.[TEMPLATE_GENERATION]) || 0;
}

function setTemplateGeneration({ metadata }: DaemonSet, generation: number): void {
  metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: String(generation) };
}

function validateDaemonStrategy(strategy: DaemonSetUpdateStrategy, field: Field): void {
  if (strategy.type === "OnDelete") return;
  if (strategy.type !== "RollingUpdate") {
    field.notSupported(strategy, ["RollingUpdate", "OnDelete"]);
    return;
  }
  const { maxUnavailable = 0, maxSurge = 0 } = strategy.rollingUpdate ?? {};
  const unavailable = field.at("rollingUpdate.maxUnavailable");
  const surge = field.at("rollingUpdate.maxSurge");
  const mayStop = validateCountOrPercent(maxUnavailable, unavailable) !== 0;
  const maySurge = validateCountOrPercent(maxSurge, surge) !== 0;
  if (mayStop && maySurge)
    surge.invalid(maxSurge, "may not be set when maxUnavailable is non-zero");
  if (!mayStop && !maySurge) unavailable.required("cannot be 0 when maxSurge is 0");
}

const daemonSet: Rules<DaemonSet> = {
  updatesSkipName: true,
  ...countsSpec,
  prepare(object, old) {
    const isChanged = old && !jsonEqual(object.spec.template, old.spec.template);
    setTemplateGeneration(
      object,
      Math.max(templateGeneration(old ?? object), 1) + Number(isChanged ?? 0),
    );
  },
  prepareStatus: (object, old) => setTemplateGeneration(object, templateGeneration(old)),
  validate({ spec }, root, old) {
    const field = root.at("spec");
    validateLongRunning("DaemonSet", spec, field);
    field.allNonNegative(spec, ["minReadySeconds", "revisionHistoryLimit"]);
    validateDaemonStrategy(spec.updateStrategy, field.at("updateStrategy"));
    if (old) field.allImmutable(spec, old.spec, ["selector"]);
  },
  validateStatus: validateCounts,
};

export const daemonSets: Group = {
  defaults: { DaemonSet: defaultDaemonSet },
  kinds: { DaemonSet: daemonSet },
};
