import { timestamp } from "@slipway/client";
import { getOwn, jsonEqual } from "@slipway/core";
import type {
  Container,
  Pod,
  PodSpec,
  PodStatus,
  PodTemplate,
  Toleration,
} from "../../generated/types.js";
import type { WriteContext } from "../../kind.js";
import { ipAddress } from "../../validation/addresses.js";
import { equalExcept, type Field } from "../../validation/field.js";
import { compareQuantities } from "../../validation/resources.js";
import { assign, countsSpec, type Group, type Rules } from "../rules.js";
import { defaultPodResources, inheritAppArmor, mergeLabelKeys } from "./derived.js";
import { validatePodSpec, validateTemplate } from "./spec.js";

const CONTAINER_LISTS = ["containers", "initContainers"] as const;

export const SYSTEM_PRIORITIES: Record<string, number> = {
  "system-cluster-critical": 2_000_000_000,
  "system-node-critical": 2_000_001_000,
};

function allContainers(spec: PodSpec): Container[] {
  return CONTAINER_LISTS.flatMap((list) => spec[list] ?? []);
}

/** Templates get none of these. */
function defaultPod({ spec }: Pod): void {
  for (const { resources, ports = [] } of allContainers(spec)) {
    if (resources.limits) resources.requests = { ...resources.limits, ...resources.requests };
    for (const port of spec.hostNetwork ? ports : []) port.hostPort ??= port.containerPort;
  }
  defaultPodResources(spec);
  spec.enableServiceLinks ??= true;
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
}

/** `podIP` repeats the first of `podIPs`, and wins if they differ. */
function alignAddresses(status: PodStatus): void {
  const first = status.podIPs?.[0]?.ip;
  if (status.podIP && status.podIP !== first) status.podIPs = [{ ip: status.podIP }];
  else if (first) status.podIP = first;
}

function prepare(pod: Pod, old: Pod | undefined, { now }: WriteContext): void {
  const { spec } = pod;
  if (old) {
    assign(spec, "priority", spec.priority ?? old.spec.priority);
    assign(spec, "preemptionPolicy", spec.preemptionPolicy ?? old.spec.preemptionPolicy);
    return;
  }
  mergeLabelKeys(pod);
  inheritAppArmor(pod);
  spec.priority ??= getOwn(SYSTEM_PRIORITIES, spec.priorityClassName ?? "") ?? 0;
  spec.preemptionPolicy ??= "PreemptLowerPriority";
  pod.status = { phase: "Pending", qosClass: qualityOfService(spec) };
  if (spec.schedulingGates) {
    const message = "Scheduling is blocked due to non-empty scheduling gates";
    const gated = { type: "PodScheduled", status: "False", reason: "SchedulingGated", message };
    pod.status.conditions = [
      Object.assign(gated, { lastProbeTime: null, lastTransitionTime: timestamp(now) }),
    ];
  }
}

function qualityOfService(spec: PodSpec): string {
  const all = spec.resources
    ? [spec.resources]
    : allContainers(spec).map(({ resources }) => resources);
  const pairs = all.flatMap(({ requests, limits }) =>
    ["cpu", "memory"].map((name) => ({
      request: requests?.[name] ?? "0",
      limit: limits?.[name] ?? "0",
    })),
  );
  if (pairs.every(({ request, limit }) => request === "0" && limit === "0")) return "BestEffort";
  const isFixed = pairs.every(
    ({ request, limit }) => limit !== "0" && compareQuantities(request, limit) === 0,
  );
  return isFixed ? "Guaranteed" : "Burstable";
}

function validate({ spec }: Pod, root: Field, old: Pod | undefined): void {
  const field = root.at("spec");
  validatePodSpec(spec, field);
  for (const list of CONTAINER_LISTS) {
    field.each(list, spec[list], ({ image = "" }, container) => {
      if (image === image.trim()) return;
      container.at("image").invalid(image, "must not have leading or trailing whitespace");
    });
  }
  if (old) validateChange(spec, old.spec, field);
  else if (spec.ephemeralContainers) {
    const detail = "cannot be set on create; use the ephemeralcontainers updates instead";
    field.at("ephemeralContainers").forbidden(detail);
  }
}

const UPDATABLE = [
  "`spec.containers[*].image`",
  "`spec.initContainers[*].image`",
  "`spec.activeDeadlineSeconds`",
  "`spec.tolerations` (only additions to existing tolerations)",
  "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)",
];

function validateChange(spec: PodSpec, old: PodSpec, field: Field): void {
  const resized = CONTAINER_LISTS.find((list) => spec[list]?.length !== old[list]?.length);
  if (resized) {
    field.at(resized).forbidden("pod updates may not add or remove containers");
    return;
  }
  validateDeadlineChange(spec.activeDeadlineSeconds, old.activeDeadlineSeconds, field);
  const identify = ({ key, operator, value, effect }: Toleration) =>
    JSON.stringify([key, operator, value, effect]);
  const tolerations = new Set(spec.tolerations?.map(identify));
  if (old.tolerations?.some((toleration) => !tolerations.has(identify(toleration)))) {
    const detail = "existing toleration can not be modified except its tolerationSeconds";
    field.at("tolerations").forbidden(detail);
  }
  const gates = new Set(old.schedulingGates?.map(({ name }) => name));
  field.each("schedulingGates", spec.schedulingGates, ({ name }, gate) => {
    if (gates.has(name)) return;
    gate.at("name").forbidden(`only deletion is allowed, but found new scheduling gate '${name}'`);
  });

  const withoutImages = (pod: PodSpec) => allContainers(pod).map(({ image: _, ...rest }) => rest);
  const free = [
    ...CONTAINER_LISTS,
    "activeDeadlineSeconds",
    "tolerations",
    "schedulingGates",
  ] as const;
  const whileGated = gates.size > 0 ? (["nodeSelector", "affinity"] as const) : [];
  const isAllowed =
    equalExcept(spec, old, [...free, ...whileGated]) &&
    jsonEqual(withoutImages(spec), withoutImages(old));
  if (!isAllowed)
    field.forbidden(`pod updates may not change fields other than ${UPDATABLE.join(",")}`);
}

function validateDeadlineChange(seconds: number | undefined, old: number | undefined, spec: Field) {
  const field = spec.at("activeDeadlineSeconds");
  if (old === undefined) return;
  if (seconds === undefined)
    field.invalid(null, "must not update from a positive integer to nil value");
  else if (seconds > old) field.invalid(seconds, "must be less than or equal to previous value");
}

const pod: Rules<Pod> = {
  ...countsSpec,
  returnsDeletedObject: true,
  statusIgnores: [["spec"], ["metadata", "deletionTimestamp"], ["metadata", "ownerReferences"]],
  prepare,
  prepareStatus({ status }, old) {
    assign(status, "qosClass", status.qosClass ?? old.status.qosClass);
    assign(
      status,
      "observedGeneration",
      status.observedGeneration ?? old.status.observedGeneration,
    );
  },
  validate,
  validateStatus({ status }, root, old) {
    root.at("status.qosClass").immutable(status.qosClass, old.status.qosClass);
    root.each("status.podIPs", status.podIPs, ({ ip }, field) => field.follows(ip, ipAddress));
  },
  gracePeriod({ spec, status }, requested) {
    // Only a Pod that may be running has anything to stop.
    if (!spec.nodeName || status.phase === "Succeeded" || status.phase === "Failed") return 0;
    const seconds = requested ?? spec.terminationGracePeriodSeconds ?? 0;
    return seconds < 0 ? 1 : seconds;
  },
  selectable: ({ spec }) => ({ "spec.hostNetwork": String(spec.hostNetwork ?? false) }),
};

const podTemplate: Rules<PodTemplate> = {
  returnsDeletedObject: true,
  generation: ({ template }) => template,
  validate: ({ template }, root) => validateTemplate(template, root.at("template")),
};

export const pods: Group = {
  defaults: { Pod: defaultPod, PodStatus: alignAddresses },
  kinds: { Pod: pod, PodTemplate: podTemplate },
};
