import { valueAt } from "../../conventions/value-at.js";
import type { Edge } from "../objects/edge.js";
import { selectorOf, textAt } from "../objects/fields.js";
import { idOf, type Member } from "../objects/member.js";
import { jobLabelsOf, selectAmong } from "../objects/pods.js";
import type { Traits } from "./types.js";
import { UnfitReservations } from "./unfit-reservations.js";

export const RESERVATION = "Reservation.slipway.dev";
export const CAPACITY_POOL = "CapacityPool.slipway.dev";

export const reservationTraits: Traits = {
  edges,
  // The controller books in the order of arrival.
  laneOf: poolId,
  adviceIfUnpruned:
    "Reservations keep their bookings until they are pruned. " +
    "If one is in the way, apply with --no-wait, which prunes without an answer.",
  attend: async (_, context) => new UnfitReservations(context),
};

function poolId({ object }: Member): string {
  const name = textAt(object, "spec", "pool");
  return idOf({ group: "slipway.dev", kind: "CapacityPool", namespace: "", name });
}

/** A Reservation goes after its pool, and before the Jobs that it selects. */
function edges<M extends Member>(members: ReadonlyMap<string, M>) {
  const selectJobs = selectAmong(members.values(), jobLabelsOf);
  const edge = (dependent: M, prerequisite: M): Edge<M> => ({
    dependent,
    prerequisite,
    reason: "capacity",
  });
  return (reservation: M): Edge<M>[] => {
    const pool = members.get(poolId(reservation));
    const selector = selectorOf(valueAt(reservation.object, "spec", "jobSelector"));
    const jobs = selectJobs(selector, reservation.ref.namespace);
    return [
      ...(pool ? [edge(reservation, pool)] : []),
      ...jobs.map((job) => edge(job, reservation)),
    ];
  };
}
