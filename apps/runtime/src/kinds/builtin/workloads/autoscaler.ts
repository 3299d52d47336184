import type {
  HPAScalingRules,
  MetricSpec,
  MetricTarget,
  AutoscalingV1HorizontalPodAutoscaler as V1,
  AutoscalingV2HorizontalPodAutoscaler as V2,
} from "../../generated/types.js";
import type { Field } from "../../validation/field.js";
import { pathSegment } from "../../validation/names.js";
import { drop, type Group, type Rules } from "../rules.js";
import { cpuMetric, toV1, toV2 } from "./autoscaler-v1.js";

const SOURCES = ["containerResource", "external", "object", "pods", "resource"] as const;
const SOURCE_TYPES = ["ContainerResource", "External", "Object", "Pods", "Resource"];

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
  field.at("scaleTargetRef.kind").needs(scaleTargetRef.kind, pathSegment);
  field.at("scaleTargetRef.name").needs(scaleTargetRef.name, pathSegment);
  const { apiVersion = "" } = scaleTargetRef;
  if (!apiVersion.includes("/") && scaleTargetRef.kind !== "ReplicationController") {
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
  const expected = SOURCES[SOURCE_TYPES.indexOf(metric.type)];
  const given = SOURCES.filter((name) => metric[name]);
  if (expected && !metric[expected])
    field.at(expected).required("must populate information for the given metric source");
  for (const name of given) {
    const source = metric[name];
    if (given.length > 1 && name !== expected)
      field.at(name).forbidden("must populate the given metric source only");
    if (!source) continue;
    validateTarget(source.target, field.at(`${name}.target`));
    if ("metric" in source)
      field.at(`${name}.metric.name`).present(source.metric.name, "must specify a metric name");
    else validateResource(source, field.at(name));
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
  const atMost = (place: Field, value: number, max: number) => {
    if (value > max) place.invalid(value, `must be less than or equal to ${max}`);
  };
  field.ifSet("stabilizationWindowSeconds", rules.stabilizationWindowSeconds, (seconds, place) => {
    if (seconds < 0) place.invalid(seconds, "must be greater than or equal to zero");
    atMost(place, seconds, 3600);
  });
  field.at("selectPolicy").oneOf(rules.selectPolicy, ["Disabled", "Max", "Min"]);
  field.each("policies", rules.policies, ({ type, value, periodSeconds }, policy) => {
    policy.at("type").oneOf(type, ["Percent", "Pods"]);
    policy.at("value").positive(value, "must be greater than zero");
    policy.at("periodSeconds").positive(periodSeconds, "must be greater than zero");
    atMost(policy.at("periodSeconds"), periodSeconds, 1800);
  });
}

const v2: Rules<V2> = { validate };

const v1: Rules<V1> = {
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
