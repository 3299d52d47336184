import { getOwn } from "@slipway/core";
import { quantityOf } from "../../../conventions/amounts.js";
import type { LimitRange, LimitRangeItem } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { qualifiedName } from "../../../validation/names.js";
import {
  compareQuantities,
  containerResourceName,
  mayOvercommit,
  resourceName,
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

export const limitRanges: Group = {
  defaults: { LimitRangeItem: defaultLimit },
  kinds: { LimitRange: limitRange },
};
