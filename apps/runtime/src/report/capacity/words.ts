import type { Share } from "../../capacity/overview/data.js";
import type { Span } from "./holds.js";

/** `2030-01-04 22:00`, in UTC, with seconds only if there are any. */
export function timeText(time: number): string {
  return new Date(time)
    .toISOString()
    .replace("T", " ")
    .replace(/(:00)?\.\d+Z$/, "");
}

export function spanText({ start, end }: Span): string {
  return `${timeText(start)} to ${timeText(end)}`;
}

export function sharesText(shares: readonly Share[]): string {
  return shares.map(({ resource, text }) => `${resource}=${text}`).join(", ");
}
