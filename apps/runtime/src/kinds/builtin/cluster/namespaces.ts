// Namespaces, and the limits that are set on one. Nothing enforces those limits.
import type {
  LimitRange,
  LimitRangeItem,
  Namespace,
  ResourceQuota,
} from "../../generated/types.js";
import type { Field } from "../../validation/field.js";
import { builtinFinalizer } from "../../validation/metadata.js";
import { dnsLabel } from "../../validation/names.js";
import {
  compareQuantities,
  containerResourceName,
  quotaResourceName,
  resourceName,
  validateResourceList,
} from "../../validation/resources.js";
import { filling, type Group, type Rules } from "../rules.js";

function labelWithName({ metadata }: Namespace): void {
  if (metadata.name)
    metadata.labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
}

const namespace: Rules<Namespace> = {
  name: dnsLabel,
  returnsDeletedObject: true,
  prepare(object, old) {
    // A generated name is not known until now.
    labelWithName(object);
    const { finalizers = [] } = object.spec;
    if (old) object.spec = old.spec;
    else if (!finalizers.includes("kubernetes"))
      object.spec.finalizers = [...finalizers, "kubernetes"];
  },
  validate({ spec }, root) {
    for (const name of spec.finalizers ?? [])
      root.at("spec.finalizers").follows(name, builtinFinalizer);
  },
  validateStatus({ metadata, status: { phase } }, root) {
    const [expected, state] = metadata.deletionTimestamp
      ? ["Terminating", "not empty"]
      : ["Active", "empty"];
    if (phase === expected) return;
    root
      .at("status.Phase")
      .invalid(phase, `may only be '${expected}' if \`deletionTimestamp\` is ${state}`);
  },
};

const quota: Rules<ResourceQuota> = {
  returnsDeletedObject: true,
  validate({ spec }, root, old) {
    validateResourceList(spec.hard, quotaResourceName, root.at("spec.hard"));
    if (old) root.at("spec.scopes").immutable(spec.scopes?.toSorted(), old.spec.scopes?.toSorted());
  },
};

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

function validateLimit(limit: LimitRangeItem, field: Field): void {
  const isCompute = limit.type === "Pod" || limit.type === "Container";
  if (!isCompute && limit.type !== "PersistentVolumeClaim" && !limit.type.includes("/")) {
    field.at("type").invalid(limit.type, "must be a standard limit type or fully qualified");
  }
  for (const bound of BOUNDS) {
    if (limit.type === "Pod" && bound.startsWith("default") && limit[bound]) {
      field.at(bound).forbidden("may not be specified when `type` is 'Pod'");
    }
    for (const name in limit[bound])
      field
        .at(bound)
        .item(name)
        .follows(name, isCompute ? containerResourceName : resourceName);
  }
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
  validate({ spec }, root) {
    const types = new Set<string>();
    root.each("spec.limits", spec.limits, (limit, field) => {
      field.at("type").unique(limit.type, types);
      validateLimit(limit, field);
    });
  },
};

export const namespaces: Group = {
  defaults: {
    Namespace: labelWithName,
    NamespaceStatus: filling({ phase: "Active" }),
    LimitRangeItem: defaultLimit,
  },
  kinds: { Namespace: namespace, ResourceQuota: quota, LimitRange: limitRange },
};
