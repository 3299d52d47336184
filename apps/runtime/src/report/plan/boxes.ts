// What the picture of one group shows, before anything has a position.
import { alg, Graph } from "@dagrejs/graphlib";
import { groupBy } from "../../conventions/group-by.js";
import type { PlanEdge } from "../../rollout/plan/plan-data.js";
import type { Entry } from "./entries.js";

/** Objects of one kind that are drawn together. */
export type Box = Readonly<{ id: string; kind: string; entries: readonly Entry[] }>;

/** From the box that goes first to the one that waits. */
type Arrow = Readonly<{ from: string; to: string; until: PlanEdge["until"] }>;

/** Boxes that arrows connect, or a single one. */
export type Island = Readonly<{ boxes: readonly Box[]; arrows: readonly Arrow[] }>;

/**
 * Objects of one kind and namespace share a box if they wait for the same objects and the same wait
 * for them, which loses nothing. With `byKind`, all of a kind share one.
 */
export function islandsOf(
  entries: readonly Entry[],
  edges: readonly PlanEdge[],
  byKind: boolean,
): Island[] {
  const incoming = groupBy(edges, (edge) => edge.dependent);
  const outgoing = groupBy(edges, (edge) => edge.prerequisite);
  function likeness({ id, kind, namespace }: Entry): string {
    if (byKind) return kind;
    const before = incoming.get(id)?.map((edge) => `${edge.until} ${edge.prerequisite}`);
    const after = outgoing.get(id)?.map((edge) => `${edge.until} ${edge.dependent}`);
    return JSON.stringify([kind, namespace, before?.sort(), after?.sort()]);
  }

  const graph = new Graph<object, Box, Arrow>();
  const boxIds = new Map<string, string>();
  for (const alike of groupBy(entries, likeness).values()) {
    const [{ anchor: id, kind }] = alike as [Entry];
    graph.setNode(id, { id, kind, entries: alike });
    for (const entry of alike) boxIds.set(entry.id, id);
  }
  for (const { prerequisite, dependent, until } of edges) {
    const from = boxIds.get(prerequisite);
    const to = boxIds.get(dependent);
    if (from && to && from !== to) graph.setEdge(from, to, { from, to, until });
  }

  const islands = alg.components(graph).map((ids) => ({
    boxes: ids.map((id) => graph.node(id)),
    arrows: ids.flatMap((id) => graph.outEdges(id) ?? []).map((edge) => graph.edge(edge)),
  }));
  return islands.sort((a, b) => prominence(b) - prominence(a));
}

/** Namespaces lead, even without their arrows. Then the larger islands do. */
function prominence({ boxes }: Island): number {
  return boxes.some(({ kind }) => kind === "Namespace") ? Number.MAX_VALUE : boxes.length;
}
