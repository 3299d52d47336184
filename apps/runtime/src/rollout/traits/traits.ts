import type { Edge } from "../objects/edge.js";
import type { Item, Member } from "../objects/member.js";
import { CLAIM, CRD, JOB, NAMESPACE } from "../objects/member.js";
import { CAPACITY_POOL, RESERVATION, reservationTraits } from "./reservations.js";
import { jobTraits } from "./reserved-jobs.js";
import type { Attendant, AttendantContext, Traits } from "./types.js";

/** All that a rollout knows of particular kinds, beyond their order and readiness. */
const TRAITS = new Map<string, Traits>([
  [NAMESPACE, { holdsData: true }],
  [CRD, { holdsData: true }],
  [CLAIM, { holdsData: true }],
  ["PersistentVolume", { holdsData: true }],
  [CAPACITY_POOL, { holdsData: true }],
  [RESERVATION, reservationTraits],
  [JOB, jobTraits],
]);

export function traitsOf(type: string): Traits {
  return TRAITS.get(type) ?? {};
}

/** Gives a function for the edges that a member's own kind asks for. */
export function edgesOfKinds<M extends Member>(
  members: ReadonlyMap<string, M>,
): (member: M) => Edge<M>[] {
  const finders = new Map([...TRAITS].map(([type, { edges }]) => [type, edges?.(members)]));
  return (member) => finders.get(member.type)?.(member) ?? [];
}

/** The attendants of one pass over these objects, by type. */
export async function attendantsOf(
  items: readonly Item[],
  context: AttendantContext,
): Promise<ReadonlyMap<string, Attendant>> {
  const attendants = new Map<string, Attendant>();
  for (const type of new Set(items.map((item) => item.type))) {
    const attendant = await traitsOf(type).attend?.(items, context);
    if (attendant) attendants.set(type, attendant);
  }
  return attendants;
}
