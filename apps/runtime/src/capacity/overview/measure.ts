import { formatLike, NANO } from "../booking/amounts.js";
import type { Measure } from "./data.js";

/** `model` is a quantity that the user wrote, whose notation the text takes. */
export function measureOf(nano: bigint, model: string | number | undefined): Measure {
  const value = Number(nano / NANO) + Number(nano % NANO) / Number(NANO);
  return { value, text: formatLike(nano, model) };
}
