import { parseDuration } from "@slipway/core";

/** Milliseconds, or Go's notation with `d` for 24 hours: `"90s"`, `"1h30m"`, `"7d"`. */
export type Duration = number | string;

/** Undefined if the value is not a duration. A time that has already passed counts as 0. */
export function millisecondsOf(value: unknown): number | undefined {
  if (typeof value === "number") return Number.isNaN(value) ? undefined : Math.max(0, value);
  if (typeof value !== "string") return undefined;
  return parseDuration(value, { days: true });
}
