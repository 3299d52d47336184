// Which Nodes a Pod may be on, as far as their labels and taints decide.
import { matchesSelector, type Operator } from "@slipway/bimultimap";
import type { ObjectOf, Stored } from "@slipway/client";
import type {
  Node,
  NodeSelector,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodSpec,
  Taint,
  Toleration,
} from "@slipway/client/kinds";
import { getOwn } from "@slipway/core";

export type LiveNode = Stored<ObjectOf<typeof Node>>;

type Labelled = Pick<Node, "metadata">;
type Labels = Readonly<Record<string, string>> | undefined;

const OPERATORS: Readonly<Record<string, Operator>> = {
  In: "in",
  NotIn: "notin",
  Exists: "exists",
  DoesNotExist: "!",
  Gt: "gt",
  Lt: "lt",
};

function holds({ key, operator, values = [] }: NodeSelectorRequirement, labels: Labels): boolean {
  const op = getOwn(OPERATORS, operator);
  if (!op) return false;
  return matchesSelector({ requirements: [{ key, op, values: values.toSorted() }] }, labels);
}

/** All of a term's requirements must hold. A term that has none matches no Node. */
export function matchesNodeTerm(term: NodeSelectorTerm, { metadata }: Labelled): boolean {
  const { matchExpressions = [], matchFields = [] } = term;
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchFields.every((field) => holds(field, { "metadata.name": metadata.name ?? "" })) &&
    matchExpressions.every((expression) => holds(expression, metadata.labels))
  );
}

/** For the `required` part of a Pod's or a volume's node affinity. One term is enough. */
export function matchesNodeSelector(selector: NodeSelector | undefined, node: Labelled): boolean {
  return !selector || selector.nodeSelectorTerms.some((term) => matchesNodeTerm(term, node));
}

/** Whether both the Pod's `nodeSelector` and its required node affinity accept the Node. */
export function selectsNode(
  { nodeSelector = {}, affinity }: Pick<PodSpec, "nodeSelector" | "affinity">,
  node: Labelled,
): boolean {
  const { labels = {} } = node.metadata;
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return (
    Object.entries(nodeSelector).every(([key, value]) => getOwn(labels, key) === value) &&
    matchesNodeSelector(required, node)
  );
}

/** A toleration without a key or an effect stands for any. */
export function tolerates(toleration: Toleration, taint: Taint): boolean {
  const { key, operator, value = "", effect } = toleration;
  if (effect && effect !== taint.effect) return false;
  if (key && key !== taint.key) return false;
  return operator === "Exists" || value === (taint.value ?? "");
}

/** The Node's taints that have one of these effects and no toleration: by default, those that bar a new Pod. */
export function untoleratedTaints(
  { tolerations = [] }: Pick<PodSpec, "tolerations">,
  { spec }: Pick<Node, "spec">,
  effects: readonly string[] = ["NoSchedule", "NoExecute"],
): Taint[] {
  return (spec?.taints ?? []).filter(
    (taint) => effects.includes(taint.effect) && !tolerations.some((it) => tolerates(it, taint)),
  );
}
