import type { Measure, ResourceUse } from "../../capacity/overview/data.js";

const NOTHING: Measure = { value: 0, text: "0" };

/** The most that is booked at once before `end`, which is in epoch milliseconds. */
export function peakOf({ steps }: ResourceUse, end = Infinity): Measure {
  return steps
    .filter(({ at }) => Date.parse(at) < end)
    .reduce((most, { booked }) => (booked.value > most.value ? booked : most), NOTHING);
}
