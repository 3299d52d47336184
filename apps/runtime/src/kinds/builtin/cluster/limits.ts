// The limits that are set on a namespace.

import { getOwn } from "@slipway/core";
import { quantityOf } from "../../../conventions/amounts.js";
import type {
  LimitRange,
  LimitRangeItem,
  ResourceQuota,
  ResourceQuotaSpec,
} from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { qualifiedName } from "../../../validation/names.js";
import {
  compareQuantities,
  containerResourceName,
  isForQuotas,
  mayOvercommit,
  quotaResourceName,
  resourceName,
  validateAmount,
} from "../../../validation/resources.js";
import type { Group, Rules } from "../rules.js";

function defaultLimit(limit: LimitRangeItem): void {
  if (limit.type !== "Container") return;
  if (limit.max) limit.default = { ...limit.max, ...limit.default };
  if (limit.min || limit.default)
    limit.defaultRequest = { ...limit.min, ...limit.default, ...limit.defaultRequest };
}

const BOUNDS = ["min", "defaultRequest", "default", "max"] as const;
type Bound = (typeof BOUNDS)[number];

/** The first may not exceed the second. The fault is reported at the third. */
const ORDER: [low: Bound, high: Bound, blamed: Bound, message: string][] = [
  ["min", "max", "min", "min value % is greater than max value %"],
  [
    "min",
    "defaultRequest",
    "defaultRequest",
    "min value % is greater than default request value %",
  ],
  [
    "defaultRequest",
    "max",
    "defaultRequest",
    "default request value % is greater than max value %",
  ],
  [
    "defaultRequest",
    "default",
    "defaultRequest",
    "default request value % is greater than default limit value %",
  ],
  ["min", "default", "default", "min value % is greater than default value %"],
  ["default", "max", "default", "default value % is greater than max value %"],
];

function validateLimit(given: LimitRangeItem, field: Field): void {
  const { type } = given;
  const isCompute = type === "Pod" || type === "Container";
  const isName = field.passes(() => field.at("type").follows(type, qualifiedName));
  if (isName && !isCompute && type !== "PersistentVolumeClaim" && !type.includes("/")) {
    field.at("type").invalid(type, "must be a standard limit type or fully qualified");
  }
  if (type === "Pod")
    field.forbidsAll(
      given,
      ["default", "defaultRequest"],
      "may not be specified when `type` is 'Pod'",
    );
  const limit =
    type === "Pod" ? { ...given, default: undefined, defaultRequest: undefined } : given;
  if (type === "PersistentVolumeClaim" && !limit.min?.storage && !limit.max?.storage) {
    field
      .at("limits")
      .required("either minimum or maximum storage value is required, but neither was provided");
  }
  for (const bound of [...BOUNDS, "maxLimitRequestRatio"] as const) {
    for (const name in limit[bound])
      field
        .at(bound)
        .item(name)
        .follows(name, isCompute ? containerResourceName : resourceName);
  }
  validateRatios(limit, field);
  validateOrder(limit, field);
}

function validateRatios(
  { min, max, maxLimitRequestRatio = {}, default: limits, defaultRequest = {} }: LimitRangeItem,
  field: Field,
): void {
  const numberOf = (text: string) => Number(quantityOf(text).milli) / 1000;
  for (const [name, ratio] of Object.entries(maxLimitRequestRatio)) {
    const place = field.at("maxLimitRequestRatio").item(name);
    const [low, high] = [getOwn(min ?? {}, name), getOwn(max ?? {}, name)];
    const widest = low && high ? numberOf(high) / numberOf(low) : Number.POSITIVE_INFINITY;
    if (numberOf(ratio) < 1) place.invalid(ratio, `ratio ${ratio} is less than 1`);
    if (numberOf(ratio) > widest)
      place.invalid(ratio, `ratio ${ratio} is greater than max/min = ${widest.toFixed(6)}`);
  }
  for (const [name, request] of Object.entries(defaultRequest)) {
    const limit = getOwn(limits ?? {}, name) ?? request;
    if (mayOvercommit(name) || compareQuantities(limit, request) === 0) continue;
    field
      .at("defaultRequest")
      .item(name)
      .invalid(
        request,
        `default value ${limit} must equal to defaultRequest value ${request} in ${name}`,
      );
  }
}

function validateOrder(limit: LimitRangeItem, field: Field): void {
  for (const [lowBound, highBound, blamed, message] of ORDER) {
    const highs = new Map(Object.entries(limit[highBound] ?? {}));
    for (const [name, low] of Object.entries(limit[lowBound] ?? {})) {
      const high = highs.get(name) ?? low;
      if (compareQuantities(low, high) <= 0) continue;
      field
        .at(blamed)
        .item(name)
        .invalid(limit[blamed]?.[name], message.replace("%", low).replace("%", high));
    }
  }
}

const limitRange: Rules<LimitRange> = {
  createsOnReplace: true,
  // Unlike any other kind, it may be created without a name.
  prepare({ metadata }) {
    metadata.name ||= metadata.uid;
  },
  validate({ spec }, root) {
    const types = new Set<string>();
    root.each("spec.limits", spec.limits, (limit, field) => {
      field.at("type").unique(limit.type, types);
      validateLimit(limit, field);
    });
  },
};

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

export const limits: Group = {
  defaults: { LimitRangeItem: defaultLimit },
  kinds: { ResourceQuota: quota, LimitRange: limitRange },
};
