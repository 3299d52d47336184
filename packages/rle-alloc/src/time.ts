import { checkIterable, describeType, SlipwayError } from "@slipway/core";

/**
 * `[start, end)`. The end is excluded, so that back-to-back bookings never collide. Times are safe
 * integers in any one unit; `-Infinity` and `Infinity` stand for unbounded ends.
 */
export type Interval = Readonly<{ start: number; end: number }>;

export const ALL_TIME: Interval = { start: -Infinity, end: Infinity };

export function invalidTime(message: string): SlipwayError<"INVALID_TIME"> {
  return new SlipwayError("INVALID_TIME", message);
}

export function checkInteger(name: string, time: number): void {
  if (!Number.isSafeInteger(time))
    throw invalidTime(`${name} must be a safe integer, got ${describeType(time)}.`);
}

export function checkBound(name: string, time: number): void {
  if (time !== Infinity && time !== -Infinity) checkInteger(name, time);
}

export function checkLength(name: string, length: number): void {
  checkInteger(name, length);
  if (length <= 0) throw invalidTime(`${name} must be positive, got ${length}.`);
}

export function checkInterval(interval: Interval): void {
  if (typeof interval !== "object" || interval === null) {
    throw invalidTime(`An interval must be { start, end }, got ${describeType(interval)}.`);
  }
  const { start, end } = interval;
  checkBound("start", start);
  checkBound("end", end);
  if (start > end) throw invalidTime(`The interval [${start}, ${end}) ends before it starts.`);
}

/** An iterator can be read only once, so the windows are collected first. */
export function checkedWindows(windows: Iterable<Interval>): Interval[] {
  checkIterable("windows", windows);
  const list = [...windows];
  for (const window of list) checkInterval(window);
  return list;
}

/** Adds exactly or fails. An unbounded time stays unbounded. */
export function offsetTime(time: number, offset: number): number {
  const moved = time + offset;
  if (Number.isSafeInteger(moved) || !Number.isFinite(time)) return moved;
  throw new SlipwayError("OVERFLOW", `The time ${time} + ${offset} is beyond the safe integers.`);
}
