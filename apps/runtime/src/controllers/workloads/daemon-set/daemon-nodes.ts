// Where a DaemonSet's Pods belong, and how they are tied to their Nodes.
import type { ObjectOf, Stored } from "@slipway/client";
import type { DaemonSet, Node, PodSpec, Toleration } from "@slipway/client/kinds";
import { podFrom } from "../../shared/children.js";
import { selectsNode, untoleratedTaints } from "../../shared/placement.js";
import { isTerminal, type LivePod } from "../../shared/pods.js";
import { createdAt, sortedBy } from "../counting.js";
import { REVISION_LABEL } from "../revisions.js";
import { withLabels } from "../template-hash.js";

export type LiveDaemonSet = Stored<ObjectOf<typeof DaemonSet>>;

/** A Node as one DaemonSet sees it. */
export type DaemonNode = Readonly<{
  node: string;
  /** It should have a Pod. */
  isWanted: boolean;
  /** A Pod that it has may stay. A `NoSchedule` taint only keeps new ones away. */
  mayStay: boolean;
  /** Bound ones first, then the oldest. None has both ended and been deleted. */
  pods: readonly LivePod[];
}>;

/** The API server counts a DaemonSet's templates in this annotation. */
const GENERATION_ANNOTATION = "deprecated.daemonset.template.generation";
const GENERATION_LABEL = "pod-template-generation";

const tolerating = (taint: string, effect: string): Toleration => ({
  key: `node.kubernetes.io/${taint}`,
  operator: "Exists",
  effect,
});

/** A daemon runs on Nodes that are in trouble or cordoned too. */
const TOLERATIONS = [
  tolerating("not-ready", "NoExecute"),
  tolerating("unreachable", "NoExecute"),
  tolerating("disk-pressure", "NoSchedule"),
  tolerating("memory-pressure", "NoSchedule"),
  tolerating("pid-pressure", "NoSchedule"),
  tolerating("unschedulable", "NoSchedule"),
];
const HOST_NETWORK_TOLERATIONS = [...TOLERATIONS, tolerating("network-unavailable", "NoSchedule")];

/** `strays` wait to be bound to a Node that no longer exists. */
export function daemonNodesOf(
  set: LiveDaemonSet,
  nodes: readonly Stored<Node>[],
  pods: readonly LivePod[],
) {
  const present = pods.filter((pod) => !(isTerminal(pod) && pod.metadata.deletionTimestamp));
  const byNode = new Map<string | undefined, LivePod[]>(nodes.map((it) => [it.metadata.name, []]));
  const strays: LivePod[] = [];
  for (const pod of sortedBy(present, (it) => [Number(!it.spec.nodeName), createdAt(it)])) {
    const node = targetNodeOf(pod);
    if (byNode.has(node)) byNode.get(node)?.push(pod);
    else if (node && !pod.spec.nodeName && !pod.metadata.deletionTimestamp) strays.push(pod);
  }

  const spec = podSpecOf(set);
  const daemonNodes = nodes.map((node): DaemonNode => {
    const { name } = node.metadata;
    const isSelected = (spec.nodeName || name) === name && selectsNode(spec, node);
    return {
      node: name,
      isWanted: isSelected && untoleratedTaints(spec, node).length === 0,
      mayStay: isSelected && untoleratedTaints(spec, node, ["NoExecute"]).length === 0,
      pods: byNode.get(name) ?? [],
    };
  });
  return { daemonNodes, strays };
}

/** The scheduler binds it, and its required node affinity leaves only the one Node. */
export function podFor(set: LiveDaemonSet, node: string, hash: string) {
  const generation = set.metadata.annotations?.[GENERATION_ANNOTATION];
  const labels = { [REVISION_LABEL]: hash, ...(generation && { [GENERATION_LABEL]: generation }) };
  const spec = podSpecOf(set);
  const matchFields = [{ key: "metadata.name", operator: "In", values: [node] }];
  const nodeAffinity = {
    ...spec.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] },
  };
  const pinned = { ...spec, affinity: { ...spec.affinity, nodeAffinity } };
  return podFrom(set, withLabels({ ...set.spec.template, spec: pinned }, labels));
}

export function targetNodeOf({ spec }: LivePod): string | undefined {
  if (spec.nodeName) return spec.nodeName;
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const fields = required?.nodeSelectorTerms.flatMap((term) => term.matchFields ?? []);
  return fields?.find(({ operator }) => operator === "In")?.values?.[0];
}

export function isUpToDate(set: LiveDaemonSet, { metadata }: LivePod, hash: string): boolean {
  const generation = set.metadata.annotations?.[GENERATION_ANNOTATION];
  if (generation && metadata.labels?.[GENERATION_LABEL] === generation) return true;
  return metadata.labels?.[REVISION_LABEL] === hash;
}

/** The daemon's tolerations take the place of any like them, so that none has a time limit. */
function podSpecOf(set: LiveDaemonSet): PodSpec {
  const { spec = { containers: [] } } = set.spec.template;
  const tolerations = [...(spec.tolerations ?? [])];
  for (const added of spec.hostNetwork ? HOST_NETWORK_TOLERATIONS : TOLERATIONS) {
    const at = tolerations.findIndex(
      ({ key, operator, effect }) =>
        key === added.key && operator === added.operator && effect === added.effect,
    );
    tolerations[at < 0 ? tolerations.length : at] = added;
  }
  return { ...spec, tolerations };
}
