// Nodes, and the kinds that decide where and how Pods run on them.
import { getOwn } from "@slipway/core";
import type {
  ExactDeviceRequest,
  Lease,
  Node,
  PriorityClass,
  RuntimeClass,
} from "../../generated/types.js";
import { dnsLabel, qualifiedName } from "../../validation/names.js";
import { SYSTEM_PRIORITIES } from "../pod/pod.js";
import { TAINT_EFFECTS } from "../pod/scheduling.js";
import { PREEMPTION_POLICIES } from "../pod/spec.js";
import { countsSpec, filling, type Group, type Rules } from "../rules.js";

const NOT_READY = "node.kubernetes.io/not-ready";
const MAX_USER_PRIORITY = 1_000_000_000;

const node: Rules<Node> = {
  createsWithStatus: true,
  prepare({ spec }, old) {
    if (old || spec.taints?.some(({ key }) => key === NOT_READY)) return;
    spec.taints = [...(spec.taints ?? []), { key: NOT_READY, effect: "NoSchedule" }];
  },
  validate({ spec }, root) {
    // Taints were once an annotation, and Kubernetes still reports them under `metadata`.
    root.each("metadata.taints", spec.taints, ({ key, effect }, taint) => {
      taint.at("key").follows(key, qualifiedName);
      if (effect === "") taint.at("effect").required();
      else taint.at("effect").oneOf(effect, TAINT_EFFECTS);
    });
  },
  selectable: ({ spec }) => ({ "spec.unschedulable": String(spec.unschedulable ?? false) }),
};

const priorityClass: Rules<PriorityClass> = {
  generation: () => null,
  validate({ metadata: { name = "" }, value, preemptionPolicy }, root, old) {
    if (name.startsWith("system-") && getOwn(SYSTEM_PRIORITIES, name) !== value) {
      const lead = "priority class names with 'system-' prefix are reserved for system use only";
      root
        .at("metadata.name")
        .forbidden(`${lead}. error: ${name} is not a known system priority class`);
    } else if (!name.startsWith("system-") && value > MAX_USER_PRIORITY) {
      root
        .at("value")
        .forbidden(`maximum allowed value of a user defined priority is ${MAX_USER_PRIORITY}`);
    }
    root.at("preemptionPolicy").oneOf(preemptionPolicy, PREEMPTION_POLICIES);
    if (!old) return;
    if (value !== old.value) root.at("value").forbidden("may not be changed in an update.");
    root.at("preemptionPolicy").immutable(preemptionPolicy, old.preemptionPolicy);
  },
};

const CONDITIONAL = { createsOnReplace: true, replaceNeedsVersion: true };

const runtimeClass: Rules<RuntimeClass> = {
  ...CONDITIONAL,
  validate({ handler }, root, old) {
    root.at("handler").follows(handler, dnsLabel);
    if (old) root.at("handler").immutable(handler, old.handler);
  },
};

const lease: Rules<Lease> = {
  ...CONDITIONAL,
  validate({ spec }, root) {
    root.at("spec.leaseDurationSeconds").positive(spec.leaseDurationSeconds);
    root.at("spec.leaseTransitions").nonNegative(spec.leaseTransitions);
  },
};

function defaultDeviceRequest(request: ExactDeviceRequest): void {
  request.allocationMode ??= "ExactCount";
  if (request.allocationMode === "ExactCount") request.count ??= 1;
}

export const nodes: Group = {
  defaults: {
    NodeStatus(status) {
      if (status.capacity) status.allocatable ??= { ...status.capacity };
    },
    PriorityClass: filling({ preemptionPolicy: "PreemptLowerPriority" }),
    ExactDeviceRequest: defaultDeviceRequest,
    DeviceSubRequest: defaultDeviceRequest,
    DeviceToleration: filling({ operator: "Equal" }),
  },
  kinds: {
    Node: node,
    PriorityClass: priorityClass,
    RuntimeClass: runtimeClass,
    Lease: lease,
    DeviceClass: { ...countsSpec, returnsDeletedObject: true },
    ResourceSlice: { ...countsSpec, returnsDeletedObject: true },
    ResourceClaim: { returnsDeletedObject: true },
    ResourceClaimTemplate: { returnsDeletedObject: true },
  },
};
