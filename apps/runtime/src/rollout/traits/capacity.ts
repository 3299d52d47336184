import { valueAt } from "../../cluster/object.js";
import type { Edge } from "../objects/edge.js";
import { selectorOf, textAt } from "../objects/fields.js";
import { idOf, type Member, RESERVATION } from "../objects/member.js";
import { jobLabelsOf, selectAmong } from "../objects/pods.js";

/** A Reservation goes after its pool, and before the Jobs that it selects. */
export function capacityEdges<M extends Member>(members: ReadonlyMap<string, M>) {
  const selectJobs = selectAmong(members.values(), jobLabelsOf);
  return (reservation: M): Edge<M>[] => {
    const { object, ref, type } = reservation;
    if (type !== RESERVATION) return [];
    const name = textAt(object, "spec", "pool");
    const pool = members.get(
      idOf({ group: "slipway.dev", kind: "CapacityPool", namespace: "", name }),
    );
    const jobs = selectJobs(selectorOf(valueAt(object, "spec", "jobSelector")), ref.namespace);
    const edge = (dependent: M, prerequisite: M): Edge<M> => ({
      dependent,
      prerequisite,
      reason: "capacity",
    });
    return [
      ...(pool ? [edge(reservation, pool)] : []),
      ...jobs.map((job) => edge(job, reservation)),
    ];
  };
}
