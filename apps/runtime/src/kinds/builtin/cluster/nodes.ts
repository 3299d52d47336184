// Nodes, and the kinds that decide where and how Pods run on them.
import { labelValueProblems } from "@slipway/bimultimap";
import { getOwn, jsonEqual } from "@slipway/core";
import type { Lease, Node, PriorityClass, RuntimeClass } from "../../../structs/generated/types.js";
import { cidr, isDualStack, parseCidr } from "../../../validation/addresses.js";
import type { Field } from "../../../validation/field.js";
import { validateLabels } from "../../../validation/labels.js";
import { dnsLabel, qualifiedName } from "../../../validation/names.js";
import { validateAmount, validateRequirements } from "../../../validation/resources.js";
import { SYSTEM_PRIORITIES } from "../pod/priorities.js";
import { TAINT_EFFECTS, validateToleration } from "../pod/spec/scheduling.js";
import { PREEMPTION_POLICIES } from "../pod/spec/spec.js";
import { drop, filling, type Group, type Rules } from "../rules.js";

const NOT_READY = "node.kubernetes.io/not-ready";
const MAX_USER_PRIORITY = 1_000_000_000;

/** Taints were once an annotation, and Kubernetes still reports them under `metadata`. */
function validateTaints({ spec }: Node, root: Field): void {
  const pairs = new Set<string>();
  root.each("metadata.taints", spec.taints, (taint, field) => {
    field.at("key").follows(taint.key, qualifiedName);
    field.at("value").follows(taint.value, labelValueProblems);
    field.at("effect").needsOneOf(taint.effect, TAINT_EFFECTS);
    field.unique(`${taint.effect} ${taint.key}`, pairs, taint);
  });
}

function validateNodeStatus({ status }: Node, root: Field, old: Node | undefined): void {
  for (const list of ["capacity", "allocatable"] as const) {
    for (const [name, amount] of Object.entries(status[list] ?? {}))
      validateAmount(name, amount, root.at(`status.${list}.${name}`));
  }
  root
    .at("metadata.nodeSwapStatus.capacity")
    .positive(status.nodeInfo.swap?.capacity, "must be greater than zero");
  const seen = new Set<string>();
  if (old)
    root.each("status.addresses", status.addresses, (it, item) =>
      item.unique(`${it.type} ${it.address}`, seen, it),
    );
}

/** `podCIDR` repeats the first of `podCIDRs`, and wins if they differ. */
function alignRanges(spec: Node["spec"]): void {
  const first = spec.podCIDRs?.[0];
  if (spec.podCIDR && spec.podCIDR !== first) spec.podCIDRs = [spec.podCIDR];
  else if (first) spec.podCIDR = first;
}

const node: Rules<Node> = {
  createsWithStatus: true,
  prepare({ spec, status }, old, { settings }) {
    // Dynamic configuration of the kubelet has been removed.
    drop(spec, "configSource");
    if (old) return;
    drop(status, "config");
    if (!settings.plugins.TaintNodesByCondition) return;
    if (spec.taints?.some(({ key, effect }) => key === NOT_READY && effect === "NoSchedule"))
      return;
    spec.taints = [...(spec.taints ?? []), { key: NOT_READY, effect: "NoSchedule" }];
  },
  validate(object, root, old) {
    const { spec } = object;
    validateTaints(object, root);
    validateNodeStatus(object, root, old);
    const ranges = spec.podCIDRs ?? [];
    root.each("spec.podCIDRs", ranges, (range, item) => item.follows(range, cidr));
    if (ranges.length > 1 && !isDualStack(ranges.map((range) => parseCidr(range)?.address ?? ""))) {
      root
        .at("spec.podCIDRs")
        .invalid(ranges, "may specify no more than one CIDR for each IP family");
    }
    if (!old) return;
    for (const [name, label] of [
      ["podCIDRs", "podCIDR"],
      ["providerID", "providerID"],
    ] as const) {
      if (!old.spec[name] || jsonEqual(spec[name], old.spec[name])) continue;
      root
        .at(`spec.${name}`)
        .forbidden(`node updates may not change ${label} except from "" to valid`);
    }
    if (spec.externalID !== old.spec.externalID)
      root.at("spec.externalID").forbidden("may not be updated");
  },
  validateStatus: validateNodeStatus,
  selectable: ({ spec }) => ({ "spec.unschedulable": String(spec.unschedulable ?? false) }),
};

const priorityClass: Rules<PriorityClass> = {
  updatesSkipName: true,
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
  allowsBareFinalizers: true,
  validate({ handler, overhead, scheduling }, root, old) {
    root.at("handler").follows(handler, dnsLabel);
    validateRequirements({ limits: overhead?.podFixed }, root.at("overhead"));
    validateLabels(scheduling?.nodeSelector, root.at("scheduling.nodeSelector"));
    const seen = new Set<string>();
    root.each("scheduling.tolerations", scheduling?.tolerations, (toleration, field) => {
      const { key, operator, value, effect } = toleration;
      field.unique(JSON.stringify([key, operator, value, effect]), seen, toleration);
    });
    // Kubernetes repeats the name in this path.
    root.each("scheduling.tolerations.tolerations", scheduling?.tolerations, validateToleration);
    if (old) root.at("handler").immutable(handler, old.handler);
  },
};

const lease: Rules<Lease> = {
  updatesSkipName: true,
  ...CONDITIONAL,
  allowsBareFinalizers: true,
  // Coordinated leader election is behind a feature gate that is off.
  prepare: ({ spec }) => drop(spec, "strategy", "preferredHolder"),
  validate({ spec }, root) {
    root.at("spec.leaseDurationSeconds").positive(spec.leaseDurationSeconds);
    root.at("spec.leaseTransitions").nonNegative(spec.leaseTransitions);
  },
};

export const nodes: Group = {
  defaults: {
    NodeSpec: alignRanges,
    NodeStatus(status) {
      if (status.capacity) status.allocatable ??= { ...status.capacity };
    },
    PriorityClass: filling({ preemptionPolicy: "PreemptLowerPriority" }),
  },
  kinds: {
    Node: node,
    PriorityClass: priorityClass,
    RuntimeClass: runtimeClass,
    Lease: lease,
  },
};
