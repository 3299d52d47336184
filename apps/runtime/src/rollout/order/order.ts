import { DependencyCycleError, DependencyGraph, type GraphEdge } from "@slipway/dep-tree";
import { ManifestError } from "../../manifests/manifest.js";
import {
  annotationPath,
  DEPENDS_ON,
  statedDependencies,
  statedGroup,
} from "../objects/annotations.js";
import type { Edge } from "../objects/edge.js";
import { idOf, type Member, placeOf } from "../objects/member.js";
import { edgesOfFans, type Fan } from "./fans.js";
import { governorFans } from "./governors.js";
import { inferEdges } from "./inferred-edges.js";
import { operatorFan } from "./operators.js";
import { webhookFans } from "./webhooks.js";

const DEPENDS_ON_FORMS = "GROUP/namespaces/NAMESPACE/Kind/NAME or GROUP/Kind/NAME";

export type Order<M> = Readonly<{
  graph: DependencyGraph<M>;
  /** Every edge with its reason, those that gave way included. */
  edges: readonly Edge<M>[];
}>;

/**
 * The order to apply in. `elsewhere` has the ids of the rest of the input, which `depends-on` may
 * name to no effect. Throws a `ManifestError` if the stated order is malformed or impossible.
 */
export function applyOrder<M extends Member>(
  members: readonly M[],
  elsewhere?: ReadonlySet<string>,
): Order<M> {
  const { stated, inferred, problems } = readEdges(members, elsewhere);
  if (problems.length > 0) throw new ManifestError(problems);
  try {
    return orderOf(members, [...stated, ...inferred], groupsOf(members, inferred));
  } catch (error) {
    if (!(error instanceof DependencyCycleError)) throw error;
    throw new ManifestError([`${placeOf(error.cycle[0] as M)}: ${error.message}`]);
  }
}

/**
 * The reverse order, with custom resources before their operators. Objects that are left over from
 * several runs may name others that are not among them, or even contradict each other, and must be
 * removable all the same.
 */
export function removalOrder<M extends Member>(members: readonly M[]): DependencyGraph<M> {
  const { stated, inferred } = readEdges(members);
  const operators = [operatorFan(members)];
  try {
    const groups = groupsOf(members, inferred);
    return orderOf(members, [...stated, ...inferred], groups, operators).graph.reversed();
  } catch (error) {
    if (!(error instanceof DependencyCycleError)) throw error;
    return orderOf(members, inferred, new Map(), operators).graph.reversed();
  }
}

/** The objects that some other waits for until they are ready. */
export function prerequisitesIn<M>(graph: DependencyGraph<M>): Set<M> {
  const found = new Set([...graph.groups()].slice(0, -1).flatMap(({ keys }) => keys));
  for (const { prerequisite, until } of graph.edges()) {
    if (until === "ready") found.add(prerequisite);
  }
  return found;
}

/** The order among some of the members alone. */
export function restrict<M extends Member>(graph: DependencyGraph<M>, kept: ReadonlySet<M>) {
  return new DependencyGraph<M>({
    nodes: [...kept].map((key) => ({ key, group: graph.groupOf(key) })),
    edges: [...graph.edges()].filter((it) => kept.has(it.dependent) && kept.has(it.prerequisite)),
  });
}

/** Whether the dependent cannot even be stored without the prerequisite. */
function isEssential({ reason }: Edge<Member>): boolean {
  return reason === "namespace" || reason === "definition";
}

/** Adds the fans to single edges. `lastFans` give way to all the rest. */
function orderOf<M extends Member>(
  members: readonly M[],
  singles: readonly Edge<M>[],
  groups: ReadonlyMap<M, number>,
  lastFans: readonly Fan<M>[] = [],
): Order<M> {
  let edges = singles;
  for (const fans of [[...governorFans(members), ...webhookFans(members)], lastFans]) {
    edges = edges.concat(edgesOfFans(fans, () => build(members, edges, groups)));
  }
  return { graph: build(members, edges, groups), edges };
}

function build<M extends Member>(
  members: readonly M[],
  edges: readonly Edge<M>[],
  groups: ReadonlyMap<M, number>,
): DependencyGraph<M> {
  const toGraphEdge = (edge: Edge<M>): GraphEdge<M> => {
    const { dependent, prerequisite, reason } = edge;
    if (reason === "depends-on") return { dependent, prerequisite };
    return { dependent, prerequisite, until: "applied", preferred: !isEssential(edge) };
  };
  return new DependencyGraph({
    nodes: members.map((key) => ({ key, group: groups.get(key) })),
    edges: edges.map(toGraphEdge),
    describe: ({ title }) => title,
  });
}

/** A Namespace or CRD that states no group joins the earliest one that needs it. */
function groupsOf<M extends Member>(members: readonly M[], edges: readonly Edge<M>[]) {
  const groups = new Map(members.map((it) => [it, statedGroup(it.object)?.group || 0]));
  for (const { dependent, prerequisite } of edges.filter(isEssential)) {
    const needed = groups.get(dependent) ?? 0;
    const isLate = needed < (groups.get(prerequisite) ?? 0);
    if (isLate && !statedGroup(prerequisite.object)) groups.set(prerequisite, needed);
  }
  return groups;
}

function readEdges<M extends Member>(members: readonly M[], elsewhere?: ReadonlySet<string>) {
  const byId = new Map(members.map((member) => [member.id, member]));
  const stated: Edge<M>[] = [];
  const problems: string[] = [];
  for (const dependent of members) {
    const complain = (key: string, text: string) =>
      problems.push(`${placeOf(dependent, annotationPath(key))}: ${key} ${text}`);
    const { key = "", group } = statedGroup(dependent.object) ?? {};
    if (Number.isNaN(group)) complain(key, 'must be a whole number in quotes, such as "1"');

    for (const { text, identity } of statedDependencies(dependent.object)) {
      const prerequisite = identity && byId.get(idOf(identity));
      if (prerequisite) stated.push({ dependent, prerequisite, reason: "depends-on" });
      else if (!identity) {
        complain(DEPENDS_ON, `has "${text}". Write ${DEPENDS_ON_FORMS}; the core group is empty`);
      } else if (!elsewhere?.has(idOf(identity))) {
        complain(DEPENDS_ON, `names ${text}, which is not in the input`);
      }
    }
  }
  return { stated, inferred: inferEdges(byId), problems };
}
