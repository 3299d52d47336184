import type { Edge } from "../objects/edge.js";
import type { Member } from "../objects/member.js";
import { capacityEdges } from "./capacity.js";

/** Gives a function for the edges that a member's own kind asks for. */
export function edgesOfKinds<M extends Member>(
  members: ReadonlyMap<string, M>,
): (member: M) => Edge<M>[] {
  return capacityEdges(members);
}
