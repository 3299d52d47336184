import type {
  HPAScalingRules,
  MetricSpec,
  MetricTarget,
  AutoscalingV1HorizontalPodAutoscaler as V1,
  AutoscalingV2HorizontalPodAutoscaler as V2,
} from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { dnsLabel, pathSegment } from "../../../validation/names.js";
import { containerResourceName } from "../../../validation/resources.js";
import { drop, type Group, type Rules } from "../rules.js";
import { cpuMetric, toV1, toV2 } from "./autoscaler-v1.js";

const SOURCES = ["object", "external", "pods", "resource", "containerResource"] as const;
const SOURCE_TYPES = ["ContainerResource", "External", "Object", "Pods", "Resource"];

type SourceName = (typeof SOURCES)[number];
type Source = NonNullable<MetricSpec[SourceName]>;
type Reference = V2["spec"]["scaleTargetRef"];

const NO_TARGET: Partial<Record<SourceName, string>> = {
  object: "must set either a target value or averageValue",
  external: "must set either a target value for metric or a per-pod target",
  pods: "must specify a positive target averageValue",
};

function defaultSpec(spec: V2["spec"]): void {
  spec.minReplicas ??= 1;
  spec.metrics ??= [cpuMetric(80)];
  if (!spec.behavior) return;
  const policy = (type: string, value: number) => ({ type, value, periodSeconds: 15 });
  spec.behavior.scaleUp = {
    stabilizationWindowSeconds: 0,
    selectPolicy: "Max",
    policies: [policy("Pods", 4), policy("Percent", 100)],
    ...spec.behavior.scaleUp,
  };
  spec.behavior.scaleDown = {
    selectPolicy: "Max",
    policies: [policy("Percent", 100)],
    ...spec.behavior.scaleDown,
  };
}

/** Version 1 passes through version 2, which gives it a CPU target if it has no metric. */
function defaultV1(object: V1): void {
  const stored = toV2(object);
  defaultSpec(stored.spec);
  Object.assign(object, toV1(stored));
}

function validate({ spec }: V2, root: Field): void {
  const field = root.at("spec");
  const { minReplicas = 1, maxReplicas, scaleTargetRef, behavior } = spec;
  field.at("minReplicas").positive(minReplicas, "must be greater than or equal to 1");
  field.at("maxReplicas").positive(maxReplicas);
  if (maxReplicas < minReplicas) {
    field.at("maxReplicas").invalid(maxReplicas, "must be greater than or equal to `minReplicas`");
  }
  validateReference(scaleTargetRef, field.at("scaleTargetRef"));
  const { apiVersion = "" } = scaleTargetRef;
  if (!/^[^/]+\//.test(apiVersion) && scaleTargetRef.kind !== "ReplicationController") {
    field.at("scaleTargetRef.apiVersion").invalid(apiVersion, "apiVersion must specify API group");
  }
  field.each("metrics", spec.metrics, validateMetric);
  if (
    minReplicas === 0 &&
    !spec.metrics?.some(({ type }) => type === "Object" || type === "External")
  ) {
    const detail =
      "must specify at least one Object or External metric to support scaling to zero replicas";
    field.at("metrics").forbidden(detail);
  }
  field.ifSet("behavior.scaleUp", behavior?.scaleUp, validateScaling);
  field.ifSet("behavior.scaleDown", behavior?.scaleDown, validateScaling);
}

function validateMetric(metric: MetricSpec, field: Field): void {
  field.at("type").present(metric.type, "must specify a metric source type");
  field.at("type").oneOf(metric.type, SOURCE_TYPES);
  const expected =
    SOURCE_TYPES.includes(metric.type) &&
    SOURCES.find((name) => name.toLowerCase() === metric.type.toLowerCase());
  const given = SOURCES.filter((name) => metric[name]);
  if (expected && !metric[expected])
    field.at(expected).required("must populate information for the given metric source");
  for (const name of given.length > 1 ? given : []) {
    if (name !== expected) field.at(name).forbidden("must populate the given metric source only");
  }
  // Only the first source is looked into.
  const [first] = given;
  if (first)
    field.ifSet(first, metric[first], (source, place) => validateSource(first, source, place));
}

function validateReference(reference: Reference, field: Field): void {
  const { apiVersion = "", kind, name } = reference;
  field.at("kind").needs(kind, pathSegment);
  field.at("name").needs(name, pathSegment);
  if (apiVersion.split("/").length > 2)
    field.at("apiVersion").invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
}

function validateSource(type: SourceName, source: Source, field: Field): void {
  const { value, averageValue } = source.target;
  validateTarget(source.target, field.at("target"));
  if (!("metric" in source)) {
    validateResource(source, field);
    if (!("container" in source)) return;
    if (source.name) field.at("name").follows(source.name, containerResourceName);
    field.at("container").needs(source.container, dnsLabel, "must specify a container");
    return;
  }
  field.at("metric.name").needs(source.metric.name, pathSegment, "must specify a metric name");
  if ("describedObject" in source)
    validateReference(source.describedObject, field.at("describedObject"));
  if (!averageValue && (type === "pods" || !value))
    field.at("target.averageValue").required(NO_TARGET[type]);
  if (type === "external" && value && averageValue) {
    const detail = "may not set both a target value for metric and a per-pod target";
    field.at("target.value").forbidden(detail);
  }
}

function validateResource({ name, target }: { name: string; target: MetricTarget }, field: Field) {
  field.at("name").present(name, "must specify a resource name");
  const choice = "a target raw value";
  if (target.averageValue === undefined && target.averageUtilization === undefined) {
    field
      .at("target.averageUtilization")
      .required(`must set either ${choice} or a target utilization`);
  } else if (target.averageValue !== undefined && target.averageUtilization !== undefined) {
    field
      .at("target.averageValue")
      .forbidden(`may not set both ${choice} and a target utilization`);
  }
}

function validateTarget(target: MetricTarget, field: Field): void {
  field.at("type").present(target.type, "must specify a metric target type");
  if (!["Utilization", "Value", "AverageValue"].includes(target.type)) {
    field.at("type").invalid(target.type, "must be either Utilization, Value, or AverageValue");
  }
  for (const name of ["value", "averageValue"] as const) {
    if (/^(-|0$)/.test(target[name] ?? ""))
      field.at(name).invalid(target[name], "must be positive");
  }
  field.at("averageUtilization").positive(target.averageUtilization);
}

function validateScaling(rules: HPAScalingRules, field: Field): void {
  field.ifSet("stabilizationWindowSeconds", rules.stabilizationWindowSeconds, (seconds, place) => {
    if (seconds < 0) place.invalid(seconds, "must be greater than or equal to zero");
    place.atMost(seconds, 3600);
  });
  field.at("selectPolicy").oneOf(rules.selectPolicy, ["Disabled", "Max", "Min"]);
  field.at("policies").present(rules.policies, "must specify at least one Policy");
  field.each("policies", rules.policies, ({ type, value, periodSeconds }, policy) => {
    policy.at("type").oneOf(type, ["Percent", "Pods"]);
    policy.at("value").positive(value, "must be greater than zero");
    policy.at("periodSeconds").positive(periodSeconds, "must be greater than zero");
    policy.at("periodSeconds").atMost(periodSeconds, 1800);
  });
}

const v2: Rules<V2> = { updatesSkipName: true, validate };

const v1: Rules<V1> = {
  updatesSkipName: true,
  // The generic reset reaches only the fields. Part of the spec and status is in annotations.
  prepare(object, old) {
    const { status } = toV2(old ?? { ...object, metadata: {} });
    Object.assign(object, toV1({ ...toV2(object), status }));
  },
  prepareStatus(object, old) {
    Object.assign(object, toV1({ ...toV2(object), spec: toV2(old).spec }));
  },
  validate: (object, root) => validate(toV2(object), root),
  toStored: toV2,
  fromStored: toV1,
};

export const autoscalers: Group = {
  defaults: {
    AutoscalingV1HorizontalPodAutoscaler: defaultV1,
    AutoscalingV2HorizontalPodAutoscalerSpec: defaultSpec,
  },
  disabled: { HPAScalingRules: (rules) => drop(rules, "tolerance") },
  kinds: { AutoscalingV1HorizontalPodAutoscaler: v1, AutoscalingV2HorizontalPodAutoscaler: v2 },
};
