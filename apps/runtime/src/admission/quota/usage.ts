// What an object counts for in a ResourceQuota.
import type { KubeObject } from "@slipway/client";
import { type Amounts, addTo, amountsOf, count, podAmounts } from "../../conventions/amounts.js";
import { storageClassOf } from "../../conventions/classes.js";
import type {
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
  ScopedResourceSelectorRequirement,
  Service,
} from "../../structs/generated/types.js";

const CLAIMS = "persistentvolumeclaims";
const BY_CLASS = ".storageclass.storage.k8s.io/";
/** These may be counted by their bare name, as well as by `count/`. */
const COUNTED = [
  "configmaps",
  CLAIMS,
  "replicationcontrollers",
  "resourcequotas",
  "secrets",
  "services",
];
const COMPUTE = ["cpu", "memory", "ephemeral-storage"];

/** The storage whose objects use up what a quota names. */
export function storageFor(name: string): string {
  if (name.startsWith("count/")) return name.slice("count/".length);
  if (name === "requests.storage" || name.includes(BY_CLASS)) return CLAIMS;
  if (name.startsWith("services.")) return "services";
  return COUNTED.includes(name) ? name : "pods";
}

function podUsage({ spec, status }: Pod): Amounts {
  if (status.phase === "Succeeded" || status.phase === "Failed") return new Map();
  const usage: Amounts = new Map([["pods", count(1)]]);
  const overhead = amountsOf(spec.overhead);
  for (const [name, amount] of addTo(podAmounts(spec, "requests"), overhead)) {
    usage.set(`requests.${name}`, amount);
    if (COMPUTE.includes(name) || name.startsWith("hugepages-")) usage.set(name, amount);
  }
  const limits = podAmounts(spec, "limits");
  addTo(limits, new Map([...overhead].filter(([name]) => limits.has(name))));
  for (const [name, amount] of limits)
    if (COMPUTE.includes(name)) usage.set(`limits.${name}`, amount);
  return usage;
}

function serviceUsage({
  spec: { type, ports = [], allocateLoadBalancerNodePorts },
}: Service): Amounts {
  const isExposed = type === "NodePort" || type === "LoadBalancer";
  const nodePorts = ports.filter(
    (it) => isExposed && (it.nodePort || allocateLoadBalancerNodePorts !== false),
  );
  return new Map([
    ["services.nodeports", count(nodePorts.length)],
    ["services.loadbalancers", count(Number(type === "LoadBalancer"))],
  ]);
}

function claimUsage(claim: PersistentVolumeClaim): Amounts {
  const size = amountsOf(claim.spec.resources.requests).get("storage") ?? count(0);
  const usage: Amounts = new Map([["requests.storage", size]]);
  const name = storageClassOf(claim);
  if (name)
    usage.set(`${name}${BY_CLASS}requests.storage`, size).set(name + BY_CLASS + CLAIMS, count(1));
  return usage;
}

const MEASURES = new Map<string, (object: never) => Amounts>([
  ["pods", podUsage],
  ["services", serviceUsage],
  [CLAIMS, claimUsage],
]);

/** `read` parses the object, and is called only where counting it is not enough. */
export function usageOf(storage: string, read: () => KubeObject): Amounts {
  const usage: Amounts = MEASURES.get(storage)?.(read() as never) ?? new Map();
  if (COUNTED.includes(storage)) usage.set(storage, count(1));
  return usage.set(`count/${storage}`, count(1));
}

function matchesValue(
  { operator, values = [] }: ScopedResourceSelectorRequirement,
  value = "",
): boolean {
  if (operator === "Exists" || operator === "DoesNotExist")
    return (value !== "") === (operator === "Exists");
  return values.includes(value) === (operator === "In");
}

function looksAcrossNamespaces({ spec: { affinity } }: Pod): boolean {
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((it) => [
    ...(it?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(it?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((it) => it.podAffinityTerm),
  ]);
  return terms.some((it) => it.namespaces || it.namespaceSelector);
}

type ScopeTest = (object: never, requirement: ScopedResourceSelectorRequirement) => boolean;

/** By storage and scope. */
const SCOPES: Readonly<Record<string, ScopeTest>> = {
  "pods Terminating": ({ spec }: Pod) => spec.activeDeadlineSeconds !== undefined,
  "pods NotTerminating": ({ spec }: Pod) => spec.activeDeadlineSeconds === undefined,
  "pods BestEffort": ({ status }: Pod) => status.qosClass === "BestEffort",
  "pods NotBestEffort": ({ status }: Pod) => status.qosClass !== "BestEffort",
  "pods PriorityClass": ({ spec }: Pod, it) => matchesValue(it, spec.priorityClassName),
  "pods CrossNamespacePodAffinity": looksAcrossNamespaces,
  [`${CLAIMS} VolumeAttributesClass`]: ({ spec }: PersistentVolumeClaim, it) =>
    matchesValue(it, spec.volumeAttributesClassName),
};

export function isInScope(
  { spec }: ResourceQuota,
  storage: string,
  read: () => KubeObject,
): boolean {
  const plain = (spec.scopes ?? []).map((scopeName) => ({ scopeName, operator: "Exists" }));
  const requirements = [...plain, ...(spec.scopeSelector?.matchExpressions ?? [])];
  return requirements.every((it) => SCOPES[`${storage} ${it.scopeName}`]?.(read() as never, it));
}

/** Where a quota bounds CPU or memory, each container must say what it needs. */
export function unspecified({ spec }: Pod, bounded: readonly string[]): string[] {
  if (spec.resources) return [];
  const containers = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  return bounded.toSorted().flatMap((name) => {
    const [, side = "requests", resource] =
      /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    const silent = containers.filter(
      ({ resources }) => resource && !resources[side as "limits"]?.[resource],
    );
    const names = silent.map((it) => it.name).sort();
    return names.length > 0 ? [`${name} for: ${names.join()}`] : [];
  });
}
