import { getOwn, jsonEqual } from "@slipway/core";
import { SYSTEM_PRIORITIES } from "../../kinds/builtin/pod/priorities.js";
import type {
  Pod,
  PriorityClass,
  RuntimeClass,
  Toleration,
} from "../../structs/generated/types.js";
import { CREATE, CREATE_OR_UPDATE, type Plugin, type PluginContext } from "./plugin.js";

const PRIORITY_CLASSES = "priorityclasses.scheduling.k8s.io";
const PREEMPTS = "PreemptLowerPriority";
const NODE_TROUBLES = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

/** Known unless one of that name is stored. */
export const SYSTEM_PRIORITY_CLASSES: PriorityClass[] = [
  {
    metadata: { name: "system-cluster-critical" },
    value: SYSTEM_PRIORITIES["system-cluster-critical"],
    description:
      "Used for system critical pods that must run in the cluster, but can be moved to another node if necessary.",
  },
  {
    metadata: { name: "system-node-critical" },
    value: SYSTEM_PRIORITIES["system-node-critical"],
    description: "Used for system critical pods that must not be moved from their current node.",
  },
];

function defaultClass(classes: PriorityClass[]): PriorityClass | undefined {
  return classes.filter((it) => it.globalDefault).sort((a, b) => a.value - b.value)[0];
}

export const podPriority: Plugin<Pod> = {
  storages: ["pods"],
  operations: CREATE,
  reads: PRIORITY_CLASSES,
  mutate({ spec }, { others, refuse }) {
    const classes = [...others<PriorityClass>(), ...SYSTEM_PRIORITY_CLASSES];
    const name = spec.priorityClassName;
    const found = name ? classes.find((it) => it.metadata.name === name) : defaultClass(classes);
    if (name && !found) throw refuse(`no PriorityClass with name ${name} was found`);
    const { value = 0, preemptionPolicy = PREEMPTS } = found ?? {};
    const fields = [
      ["integer value of priority", spec.priority, value],
      ["string value of PreemptionPolicy", spec.preemptionPolicy, preemptionPolicy],
    ];
    for (const [what, given, computed] of fields) {
      if (given === undefined || given === computed) continue;
      throw refuse(
        `the ${what} (${given}) must not be provided in pod spec; priority admission controller computed ${computed} from the given PriorityClass name`,
      );
    }
    if (found) spec.priorityClassName = found.metadata.name;
    spec.priority = value;
    spec.preemptionPolicy = preemptionPolicy;
  },
};

export const oneDefaultPriority: Plugin<PriorityClass> = {
  storages: [PRIORITY_CLASSES],
  operations: CREATE_OR_UPDATE,
  reads: PRIORITY_CLASSES,
  validate({ globalDefault }, { old, others, refuse }) {
    const name = defaultClass(others())?.metadata.name;
    if (!globalDefault || name === undefined || name === old?.metadata.name) return;
    throw refuse(`PriorityClass ${name} is already marked as default. Only one default can exist`);
  },
};

export const defaultTolerations: Plugin<Pod> = {
  storages: ["pods"],
  operations: CREATE_OR_UPDATE,
  mutate({ spec }) {
    for (const taint of NODE_TROUBLES) {
      const tolerates = ({ key, effect }: Toleration) =>
        (!key || key === taint) && (!effect || effect === "NoExecute");
      if (spec.tolerations?.some(tolerates)) continue;
      const added = { key: taint, operator: "Exists", effect: "NoExecute", tolerationSeconds: 300 };
      spec.tolerations = [...(spec.tolerations ?? []), added];
    }
  },
};

/** Whether `wide` tolerates whatever `narrow` does, for at least as long. */
function covers(wide: Toleration, narrow: Toleration): boolean {
  const isAnyValue = wide.operator === "Exists";
  const seconds = ({ tolerationSeconds = Infinity }: Toleration) => tolerationSeconds;
  return (
    (wide.key === narrow.key || (!wide.key && isAnyValue)) &&
    (!wide.effect || wide.effect === narrow.effect) &&
    seconds(wide) >= seconds(narrow) &&
    (isAnyValue || (narrow.operator !== "Exists" && wide.value === narrow.value))
  );
}

function withoutRedundant(all: Toleration[]): Toleration[] {
  const kept: Toleration[] = [];
  for (const [index, it] of all.entries()) {
    const later = all.slice(index + 1).filter((other) => !jsonEqual(other, it));
    if (![...kept, ...later].some((other) => covers(other, it))) kept.push(it);
  }
  return kept;
}

function runtimeClassOf(
  { spec }: Pod,
  { others, refuse }: PluginContext<Pod>,
): RuntimeClass | undefined {
  const name = spec.runtimeClassName;
  const found = others<RuntimeClass>().find((it) => it.metadata.name === name);
  if (name && !found) throw refuse(`pod rejected: RuntimeClass "${name}" not found`);
  const overhead = found?.overhead?.podFixed;
  if (overhead && spec.overhead && !jsonEqual(overhead, spec.overhead)) {
    throw refuse("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
  }
  return found;
}

export const runtimeClass: Plugin<Pod> = {
  storages: ["pods"],
  operations: CREATE,
  reads: "runtimeclasses.node.k8s.io",
  mutate(pod, context) {
    const { spec } = pod;
    const { overhead, scheduling } = structuredClone(runtimeClassOf(pod, context)) ?? {};
    if (overhead?.podFixed) spec.overhead = overhead.podFixed;
    for (const [key, value] of Object.entries(scheduling?.nodeSelector ?? {})) {
      const own = getOwn(spec.nodeSelector ?? {}, key) ?? value;
      if (own !== value) {
        throw context.refuse(
          `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}; pod.spec.nodeSelector[${key}] = ${own}`,
        );
      }
      spec.nodeSelector = { ...spec.nodeSelector, [key]: value };
    }
    if (scheduling)
      spec.tolerations = withoutRedundant([
        ...(spec.tolerations ?? []),
        ...(scheduling.tolerations ?? []),
      ]);
  },
  validate(pod, context) {
    if (runtimeClassOf(pod, context)?.overhead || !pod.spec.overhead) return;
    throw context.refuse(
      "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead",
    );
  },
};
