import { bookerOn } from "../../capacity/booker.js";
import { isBadNews, predictBookings } from "../../capacity/predict.js";
import type { Pool } from "../../pool/pool.js";
import type { Annotator, Note } from "../../rollout/plan/plan.js";
import { isFailure } from "../../rollout/report.js";

/** Adds to a plan what the capacity controller would make of it. */
export function bookingNotes(workers: Pool): Annotator {
  return async (foreseen, { cluster, signal }) => {
    const accepted = foreseen.filter((item) => !isFailure(item));
    const options = { cluster, signal, booker: bookerOn(workers), now: Date.now() };
    const objects = accepted.map(({ object }) => object);
    const notes = await predictBookings(objects, options);
    return new Map(accepted.map(({ id, object }) => [id, noteOf(notes.get(object))]));
  };
}

function noteOf(text: string | undefined): Note[] {
  if (text === undefined) return [];
  return [isBadNews(text) ? { warning: text } : text];
}
