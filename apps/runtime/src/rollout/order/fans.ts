import type { DependencyGraph } from "@slipway/dep-tree";
import { groupBy } from "../../conventions/group-by.js";
import type { Edge, EdgeReason } from "../objects/edge.js";

/** Up to this many on its smaller side, a fan gets an edge for each pair. */
const MAX_NARROW = 8;

/** Each of `dependents` goes after all of `prerequisites`. */
export type Fan<M> = Readonly<{
  prerequisites: readonly M[];
  dependents: readonly M[];
  reason: EdgeReason;
  /** The side that lends a member for the others to wait through, if need be. Default: `dependents`. */
  hubAmong?: "prerequisites" | "dependents";
}>;

/**
 * Edges in proportion to the members, never to their pairs: a wide fan passes through one member of
 * each group. `orderSoFar` is called only then, to find a member that can stand in that place.
 */
export function edgesOfFans<M>(
  fans: readonly Fan<M>[],
  orderSoFar: () => DependencyGraph<M>,
): Edge<M>[] {
  const isNarrow = ({ prerequisites, dependents }: Fan<M>) =>
    Math.min(prerequisites.length, dependents.length) <= MAX_NARROW;
  if (fans.every(isNarrow)) return fans.flatMap(everyPair);

  const graph = orderSoFar();
  const turns = new Map(graph.order().map((member, turn) => [member, turn]));
  const byTurn = (a: M, b: M) => (turns.get(a) ?? 0) - (turns.get(b) ?? 0);
  return fans
    .flatMap((fan) => (isNarrow(fan) ? fan : withinGroups(fan, graph)))
    .flatMap((fan) => (isNarrow(fan) ? fan : throughHub(fan, byTurn)))
    .flatMap(everyPair);
}

function everyPair<M>({ prerequisites, dependents, reason }: Fan<M>): Edge<M>[] {
  return dependents.flatMap((dependent) =>
    prerequisites.flatMap((prerequisite) =>
      prerequisite === dependent ? [] : { dependent, prerequisite, reason },
    ),
  );
}

/** Between groups an edge would say nothing new, or give way. */
function withinGroups<M>(fan: Fan<M>, graph: DependencyGraph<M>): Fan<M>[] {
  const byGroup = (members: readonly M[]) => groupBy(members, (it) => graph.groupOf(it));
  const prerequisites = byGroup(fan.prerequisites);
  return [...byGroup(fan.dependents)].map(([group, dependents]) => ({
    ...fan,
    dependents,
    prerequisites: prerequisites.get(group) ?? [],
  }));
}

/** The hub is the last prerequisite or the first dependent, so it upsets no order on its own side. */
function throughHub<M>(fan: Fan<M>, byTurn: (a: M, b: M) => number): Fan<M>[] {
  const hub =
    fan.hubAmong === "prerequisites"
      ? fan.prerequisites.toSorted(byTurn).slice(-1)
      : fan.dependents.toSorted(byTurn).slice(0, 1);
  return [
    { ...fan, dependents: hub },
    { ...fan, prerequisites: hub },
  ];
}
