import { splitApiVersion } from "@slipway/client";
import { isTrue } from "../conventions/conditions.js";
import { qualified } from "../conventions/resources.js";
import type * as Api from "../structs/generated/types.js";
import {
  AGE,
  abridged,
  boolean,
  type Column,
  containerColumns,
  humanDuration,
  integer,
  type Layouts,
  labelsText,
  layout,
  NAME,
  NONE,
  selectorText,
  since,
  text,
  UNSET,
  wide,
} from "./cells.js";
import { POD } from "./pod.js";

type Replicated = {
  spec: { replicas?: number };
  status: { replicas?: number; readyReplicas?: number };
};
type Selecting = { spec: { template: Api.PodTemplateSpec; selector?: Api.LabelSelector | null } };

const READY = text<Replicated>(
  "Ready",
  ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas ?? 0}`,
);
const COUNTS: Column<Replicated>[] = [
  integer("Desired", ({ spec }) => spec.replicas ?? 0),
  integer("Current", ({ status }) => status.replicas ?? 0),
  integer("Ready", ({ status }) => status.readyReplicas ?? 0),
];
const CONTAINERS = containerColumns<{ spec: { template?: Api.PodTemplateSpec } }>(
  ({ spec }) => spec.template,
);
const SELECTOR = wide<Selecting>("Selector", ({ spec }) => selectorText(spec.selector));

function jobStatus({ metadata, status }: Api.Job): string {
  const first = (...types: string[]) => types.find((type) => isTrue(status.conditions, type));
  const unfinished = metadata.deletionTimestamp
    ? "Terminating"
    : first("Suspended", "FailureTarget", "SuccessCriteriaMet");
  return first("Complete", "Failed") ?? unfinished ?? "Running";
}

function completions({
  spec: { completions, parallelism = 0 },
  status: { succeeded = 0 },
}: Api.Job): string {
  const workers = completions === undefined && parallelism > 1 ? ` of ${parallelism}` : "";
  return `${succeeded}/${completions ?? 1}${workers}`;
}

function jobDuration({ status: { startTime, completionTime } }: Api.Job, now: number): string {
  if (!startTime) return "";
  return humanDuration((completionTime ? Date.parse(completionTime) : now) - Date.parse(startTime));
}

function metricText(metric: Api.MetricSpec, status: Api.MetricStatus | undefined): string {
  const sourceOf = <T extends Api.MetricSpec | Api.MetricStatus>(from: T | undefined) =>
    (from?.resource ??
      from?.containerResource ??
      from?.pods ??
      from?.object ??
      from?.external) as T["resource" | "pods"];
  const source = sourceOf(metric);
  if (!source) return "<unknown type>";
  const { target } = source;
  const current = sourceOf(status)?.current ?? {};
  const percent = (value: number | undefined) => (value === undefined ? undefined : `${value}%`);
  const amountOf = ({ averageValue, averageUtilization, value }: Api.MetricValueStatus) => {
    if (target.averageValue !== undefined) return averageValue;
    return "name" in source ? percent(averageUtilization) : value;
  };
  const prefix = "name" in source ? `${source.name}: ` : "";
  const suffix =
    target.averageValue !== undefined && (metric.object ?? metric.external) ? " (avg)" : "";
  return `${prefix}${amountOf(current) ?? "<unknown>"}/${amountOf(target) ?? "<auto>"}${suffix}`;
}

function targets({ spec, status }: Api.AutoscalingV2HorizontalPodAutoscaler): string {
  const texts = (spec.metrics ?? []).map((metric, index) =>
    metricText(metric, status.currentMetrics?.[index]),
  );
  return abridged(texts, 2, ", ") || NONE;
}

function controllerOf({ metadata }: Api.ControllerRevision): string {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return NONE;
  return `${qualified(owner.kind.toLowerCase(), splitApiVersion(owner.apiVersion).group)}/${owner.name}`;
}

export const WORKLOAD_LAYOUTS: Layouts = {
  Pod: POD,
  PodTemplate: layout<Api.PodTemplate>(
    NAME,
    ...containerColumns<Api.PodTemplate>(({ template }) => template, text),
    text("Pod Labels", ({ template }) => labelsText(template.metadata.labels)),
  ),
  Deployment: layout<Api.Deployment>(
    NAME,
    READY,
    text("Up-to-date", ({ status }) => status.updatedReplicas ?? 0),
    text("Available", ({ status }) => status.availableReplicas ?? 0),
    AGE,
    ...CONTAINERS,
    SELECTOR,
  ),
  ReplicaSet: layout<Api.ReplicaSet>(NAME, ...COUNTS, AGE, ...CONTAINERS, SELECTOR),
  ReplicationController: layout<Api.ReplicationController>(
    NAME,
    ...COUNTS,
    AGE,
    ...CONTAINERS,
    wide("Selector", ({ spec }) => labelsText(spec.selector)),
  ),
  StatefulSet: layout<Api.StatefulSet>(NAME, READY, AGE, ...CONTAINERS),
  DaemonSet: layout<Api.DaemonSet>(
    NAME,
    integer("Desired", ({ status }) => status.desiredNumberScheduled),
    integer("Current", ({ status }) => status.currentNumberScheduled),
    integer("Ready", ({ status }) => status.numberReady),
    integer("Up-to-date", ({ status }) => status.updatedNumberScheduled ?? 0),
    integer("Available", ({ status }) => status.numberAvailable ?? 0),
    text("Node Selector", ({ spec }) => labelsText(spec.template.spec.nodeSelector)),
    AGE,
    ...CONTAINERS,
    SELECTOR,
  ),
  ControllerRevision: layout<Api.ControllerRevision>(
    NAME,
    text("Controller", controllerOf),
    text("Revision", ({ revision }) => revision),
    AGE,
  ),
  Job: layout<Api.Job>(
    NAME,
    text("Status", jobStatus),
    text("Completions", completions),
    text("Duration", jobDuration),
    AGE,
    ...CONTAINERS,
    SELECTOR,
  ),
  CronJob: layout<Api.CronJob>(
    NAME,
    text("Schedule", ({ spec }) => spec.schedule),
    text("Timezone", ({ spec }) => spec.timeZone ?? NONE),
    boolean("Suspend", ({ spec }) => (spec.suspend ? "True" : "False")),
    integer("Active", ({ status }) => status.active?.length ?? 0),
    text("Last Schedule", ({ status: { lastScheduleTime: time } }, now) =>
      time ? since(time, now) : NONE,
    ),
    AGE,
    ...containerColumns<Api.CronJob>(({ spec }) => spec.jobTemplate.spec.template),
    wide("Selector", ({ spec }) => selectorText(spec.jobTemplate.spec.selector)),
  ),
  HorizontalPodAutoscaler: layout<Api.AutoscalingV2HorizontalPodAutoscaler>(
    NAME,
    text(
      "Reference",
      ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}`,
    ),
    text("Targets", targets),
    text("MinPods", ({ spec }) => String(spec.minReplicas ?? UNSET)),
    text("MaxPods", ({ spec }) => spec.maxReplicas),
    text("Replicas", ({ status }) => status.currentReplicas ?? 0),
    AGE,
  ),
  PodDisruptionBudget: layout<Api.PodDisruptionBudget>(
    NAME,
    text("Min Available", ({ spec }) => String(spec.minAvailable ?? "N/A")),
    text("Max Unavailable", ({ spec }) => String(spec.maxUnavailable ?? "N/A")),
    integer("Allowed Disruptions", ({ status }) => status.disruptionsAllowed),
    AGE,
  ),
};
