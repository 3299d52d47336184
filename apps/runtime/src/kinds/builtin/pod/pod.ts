import { timestamp } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type {
  Container,
  Pod,
  PodSpec,
  PodStatus,
  PodTemplate,
} from "../../../structs/generated/types.js";
import { ipAddress } from "../../../validation/addresses.js";
import type { Field } from "../../../validation/field.js";
import { compareQuantities } from "../../../validation/resources.js";
import type { WriteContext } from "../../kind.js";
import { assign, countsSpec, type Group, type Rules } from "../rules.js";
import {
  validateAnnotationChanges,
  validatePodAnnotations,
  validateProfilesAgree,
} from "./annotations.js";
import { validateImageSpacing } from "./containers/containers.js";
import { inheritAppArmor, mergeLabelKeys } from "./derived.js";
import { SYSTEM_PRIORITIES } from "./priorities.js";
import { defaultPodResources } from "./spec/resources.js";
import { validatePodSpec, validateTemplate } from "./spec/spec.js";
import { validateSpecChange } from "./update.js";

const CONTAINER_LISTS = ["containers", "initContainers"] as const;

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

export function qualityOfService(spec: PodSpec): string {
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

/** What holds for a Pod however it is written. */
export function validatePod({ metadata, spec }: Pod, root: Field): void {
  const { name: podName, annotations = {} } = metadata;
  const field = root.at("spec");
  validatePodSpec(spec, field, { podName });
  validatePodAnnotations(annotations, spec, root.at("metadata.annotations"));
  for (const list of CONTAINER_LISTS) field.each(list, spec[list], validateImageSpacing);
  if (!spec.serviceAccountName) forbidTokens(spec, field);
}

function validate(pod: Pod, root: Field, old: Pod | undefined): void {
  const { spec } = pod;
  const { annotations = {} } = pod.metadata;
  const field = root.at("spec");
  validatePod(pod, root);
  if (old) {
    validateAnnotationChanges(
      annotations,
      old.metadata.annotations ?? {},
      root.at("metadata.annotations"),
    );
    validateSpecChange(spec, old.spec, field);
    return;
  }
  if (spec.ephemeralContainers) {
    const detail = "cannot be set on create; use the ephemeralcontainers updates instead";
    field.at("ephemeralContainers").forbidden(detail);
  }
  if (spec.nodeName && spec.schedulingGates)
    field.at("nodeName").forbidden("cannot be set until all schedulingGates have been cleared");
  validateProfilesAgree(annotations, spec, field);
}

function forbidTokens({ volumes }: PodSpec, field: Field): void {
  field.each("volumes", volumes, ({ projected }, volume) => {
    volume.each("projected.sources", projected?.sources, (source, item) => {
      item.forbidsAll(
        source,
        ["serviceAccountToken"],
        "must not be specified when serviceAccountName is not set",
      );
    });
  });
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
