// Version 1 has fields for a CPU target alone. It carries the rest of version 2 in annotations.
import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { valueAt } from "../../../conventions/value-at.js";
import { decodeStruct } from "../../../structs/decode.js";
import { DecodeError } from "../../../structs/decode-error.js";
import type {
  MetricSpec,
  MetricStatus,
  ObjectMeta,
  AutoscalingV1HorizontalPodAutoscaler as V1,
  AutoscalingV2HorizontalPodAutoscaler as V2,
} from "../../../structs/generated/types.js";
import { structNamed } from "../../../structs/struct.js";
import { assign } from "../rules.js";

const PREFIX = "autoscaling.alpha.kubernetes.io/";

/** For each metric source, its fields in version 1 and their paths in version 2. */
type Renames = Record<string, Record<string, string>>;

function renames(side: "target" | "current"): Renames {
  const metric = { metricName: "metric.name" };
  const selector = "metric.selector";
  const value = { [`${side}Value`]: `${side}.value` };
  const average = { [`${side}AverageValue`]: `${side}.averageValue` };
  const resource = {
    name: "name",
    [`${side}AverageUtilization`]: `${side}.averageUtilization`,
    ...average,
  };
  return {
    object: {
      target: "describedObject",
      ...metric,
      ...value,
      selector,
      averageValue: `${side}.averageValue`,
    },
    pods: { ...metric, ...average, selector },
    resource,
    containerResource: { ...resource, container: "container" },
    external: { ...metric, metricSelector: selector, ...value, ...average },
  };
}

const RENAMES = { target: renames("target"), current: renames("current") };

/** Version 1 writes these as "0" when they are unset. */
const ALWAYS_WRITTEN =
  /^(object\.(target|current)|pods\.targetAverage|(?!external)\w+\.currentAverage)Value$/;

function zeroOf(source: string, name: string): string | undefined {
  return ALWAYS_WRITTEN.test(`${source}.${name}`) ? "0" : undefined;
}

function metricToV1(metric: JsonObject, side: "target" | "current"): JsonObject {
  const old: JsonObject = { type: metric.type ?? "" };
  for (const [source, fields] of Object.entries(RENAMES[side])) {
    if (!metric[source]) continue;
    const entries = Object.entries(fields).map(([name, path]) => [
      name,
      valueAt(metric[source], ...path.split(".")) ?? zeroOf(source, name),
    ]);
    old[source] = Object.fromEntries(entries);
  }
  return old;
}

function targetType({ averageUtilization, averageValue }: JsonObject): string {
  if (averageUtilization !== undefined) return "Utilization";
  return averageValue === undefined ? "Value" : "AverageValue";
}

function metricToV2(old: JsonValue, side: "target" | "current"): JsonObject {
  const metric: JsonObject = { type: valueAt(old, "type") ?? "" };
  for (const [source, fields] of Object.entries(RENAMES[side])) {
    if (!valueAt(old, source)) continue;
    const amounts: JsonObject = {};
    const converted: Record<string, JsonValue> = { metric: {}, [side]: amounts };
    for (const [name, path] of Object.entries(fields)) {
      const value = valueAt(old, source, name);
      const [first = "", second] = path.split(".");
      if (value === undefined || value === zeroOf(source, name)) continue;
      if (second) (converted[first] as JsonObject)[second] = value;
      else converted[first] = value;
    }
    if (side === "target") amounts.type = targetType(amounts);
    metric[source] = converted;
  }
  return metric;
}

export function cpuMetric(averageUtilization: number): MetricSpec {
  return {
    type: "Resource",
    resource: { name: "cpu", target: { type: "Utilization", averageUtilization } },
  };
}

function cpuTargetOf({ resource }: MetricSpec): number | undefined {
  return resource?.name === "cpu" ? resource.target.averageUtilization : undefined;
}

function cpuUseOf({ resource }: MetricStatus): number | undefined {
  return resource?.name === "cpu" ? resource.current.averageUtilization : undefined;
}

function annotated(
  metadata: ObjectMeta,
  carried: Record<string, JsonValue | undefined>,
): ObjectMeta {
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !key.startsWith(PREFIX),
  );
  const added = Object.entries(carried)
    .filter(([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0))
    .map(([name, value]) => [PREFIX + name, JSON.stringify(value)]);
  const { annotations: _, ...rest } = metadata;
  const entries = [...kept, ...added];
  return entries.length > 0 ? { ...rest, annotations: Object.fromEntries(entries) } : rest;
}

/** Kubernetes writes the behavior with Go's own field names, and reads it in either case. */
function recase(value: JsonValue, change: (letter: string) => string): JsonValue {
  if (Array.isArray(value)) return value.map((item) => recase(item, change));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    key.replace(/^./, change),
    recase(item, change),
  ]);
  return Object.fromEntries(entries);
}

function behaviorToV1({ scaleUp, scaleDown }: NonNullable<V2["spec"]["behavior"]>): JsonValue {
  const whole = (rules = {}) => ({
    stabilizationWindowSeconds: null,
    selectPolicy: null,
    policies: null,
    ...rules,
    tolerance: null,
  });
  return recase({ scaleUp: whole(scaleUp), scaleDown: whole(scaleDown) }, (letter) =>
    letter.toUpperCase(),
  );
}

export function toV1(stored: V2): V1 {
  const { metrics = [], behavior, ...spec } = stored.spec;
  const { currentMetrics, conditions, ...status } = stored.status;
  const metadata = annotated(stored.metadata, {
    behavior: behavior && behaviorToV1(behavior),
    conditions,
    "current-metrics": currentMetrics?.map((metric) => metricToV1(metric, "current")),
    metrics: metrics
      .filter((metric) => cpuTargetOf(metric) === undefined)
      .map((metric) => metricToV1(metric, "target")),
  });
  const object: V1 = {
    ...stored,
    apiVersion: "autoscaling/v1",
    metadata,
    spec,
    status: { currentReplicas: 0, ...status },
  };
  const isSet = (percent: number | undefined) => percent !== undefined;
  assign(object.spec, "targetCPUUtilizationPercentage", metrics.map(cpuTargetOf).find(isSet));
  assign(
    object.status,
    "currentCPUUtilizationPercentage",
    currentMetrics?.map(cpuUseOf).findLast(isSet),
  );
  return object;
}

export function toV2(object: V1): V2 {
  try {
    return convertToV2(object, object.metadata.annotations);
  } catch (error) {
    // Kubernetes ignores annotations that it cannot read.
    if (error instanceof SyntaxError || error instanceof DecodeError) return convertToV2(object);
    throw error;
  }
}

function convertToV2({ metadata, spec, status }: V1, annotations: Record<string, string> = {}): V2 {
  const carried = (name: string): JsonValue => JSON.parse(annotations[PREFIX + name] ?? "null");
  const metricsIn = (name: string, side: "target" | "current") =>
    [carried(name) ?? []].flat().map((metric) => metricToV2(metric, side));
  const orElse = (list: JsonValue[], fallback: JsonValue) => (list.length > 0 ? list : fallback);
  const { targetCPUUtilizationPercentage: target } = spec;
  const { currentCPUUtilizationPercentage: use } = status;
  const metrics = [
    ...metricsIn("metrics", "target"),
    ...(target === undefined ? [] : [cpuMetric(target)]),
  ];
  const cpuUse = {
    type: "Resource",
    resource: { name: "cpu", current: { averageUtilization: use ?? 0 } },
  };
  const loose = {
    kind: "HorizontalPodAutoscaler",
    apiVersion: "autoscaling/v2",
    metadata: annotated(metadata, {}),
    spec: {
      ...spec,
      metrics: orElse(metrics, [cpuMetric(80)]),
      behavior: recase(carried("behavior"), (letter) => letter.toLowerCase()),
    },
    status: {
      ...status,
      currentMetrics: orElse(
        metricsIn("current-metrics", "current"),
        use === undefined ? null : [cpuUse],
      ),
      conditions: carried("conditions"),
    },
  };
  // Decoding checks what came from annotations, and drops the fields of version 1.
  return decodeStruct(structNamed("AutoscalingV2HorizontalPodAutoscaler"), loose).value as V2;
}
