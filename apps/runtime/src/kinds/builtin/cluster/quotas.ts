import type { ResourceQuota, ResourceQuotaSpec } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { isForQuotas, quotaResourceName, validateAmount } from "../../../validation/resources.js";
import type { Group, Rules } from "../rules.js";

const POD_RESOURCES = /^(pods|(requests\.|limits\.)?(cpu|memory))$/;

/** The standard resources that a quota of each scope may limit. */
const SCOPES = new Map([
  ["Terminating", POD_RESOURCES],
  ["NotTerminating", POD_RESOURCES],
  ["BestEffort", /^pods$/],
  ["NotBestEffort", POD_RESOURCES],
  ["PriorityClass", POD_RESOURCES],
  ["CrossNamespacePodAffinity", POD_RESOURCES],
  ["VolumeAttributesClass", /^(persistentvolumeclaims|requests\.storage)$/],
]);

const ONLY_EXISTS =
  "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity";

const SCOPES_WITH_VALUES = ["PriorityClass", "VolumeAttributesClass"];

/** `field` is that of the list, and `unknown` that at which an unknown scope is reported. */
function validateScopes(
  scopes: readonly string[],
  { hard = {} }: ResourceQuotaSpec,
  field: Field,
  unknown = field,
): void {
  const standard = Object.keys(hard).filter(isForQuotas);
  for (const scope of scopes) {
    const resources = SCOPES.get(scope);
    if (!resources) unknown.invalid(scopes, "unsupported scope");
    else if (!standard.every((name) => resources.test(name)))
      field.invalid(scopes, "unsupported scope applied to resource");
  }
  if (scopes.some((scope) => SCOPES.has(`Not${scope}`) && scopes.includes(`Not${scope}`)))
    field.invalid(scopes, "conflicting scopes");
}

/** Kubernetes reports all of these at the list, without a position. */
function validateScopeSelector(spec: ResourceQuotaSpec, field: Field): void {
  const requirements = spec.scopeSelector?.matchExpressions ?? [];
  validateScopes(
    requirements.map(({ scopeName }) => scopeName),
    spec,
    field,
    field.at("scopeName"),
  );
  for (const { scopeName, operator, values } of requirements) {
    if (SCOPES.has(scopeName) && !SCOPES_WITH_VALUES.includes(scopeName) && operator !== "Exists") {
      field.at("operator").invalid(operator, ONLY_EXISTS);
    }
    if (operator === "In" || operator === "NotIn") {
      field
        .at("values")
        .present(
          values,
          "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
        );
    } else if (operator !== "Exists" && operator !== "DoesNotExist") {
      field.at("operator").invalid(operator, "not a valid selector operator");
    } else if (values) {
      field
        .at("values")
        .invalid(
          values,
          "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
        );
    }
  }
}

function validateQuotaAmounts(list: Record<string, string> = {}, field: Field): void {
  for (const [name, amount] of Object.entries(list)) {
    field.item(name).follows(name, quotaResourceName);
    validateAmount(name, amount, field.item(name));
  }
}

const quota: Rules<ResourceQuota> = {
  updatesSkipName: true,
  returnsDeletedObject: true,
  validate({ spec }, root, old) {
    const { scopes = [] } = spec;
    validateQuotaAmounts(spec.hard, root.at("spec.hard"));
    validateScopes(scopes, spec, root.at("spec.scopes"));
    validateScopeSelector(spec, root.at("spec.scopeSelector.matchExpressions"));
    const asSet = (list: readonly string[] = []) => [...new Set(list)].sort();
    if (old) root.at("spec.scopes").immutable(asSet(scopes), asSet(old.spec.scopes));
  },
  validateStatus({ status }, root) {
    for (const list of ["hard", "used"] as const)
      validateQuotaAmounts(status[list], root.at(`status.${list}`));
  },
};

export const quotas: Group = { kinds: { ResourceQuota: quota } };
