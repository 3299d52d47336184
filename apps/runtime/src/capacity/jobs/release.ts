import { timestamp } from "@slipway/client";
import type { Window } from "../api/kinds.js";
import { SECOND } from "../booking/times.js";

/**
 * The windows, with those that are open and whose Jobs are done ending now. Undefined if that changes
 * none. The last Job must have finished inside the window: those of an earlier run say nothing about
 * the ones that are yet to be created.
 */
export function releasedEarly(
  windows: readonly Window[],
  finishedAt: number | undefined,
  now: number,
): Window[] | undefined {
  if (finishedAt === undefined) return undefined;
  const released = windows.map((window) => {
    const start = Date.parse(window.start);
    // A window is never empty.
    const end = timestamp(Math.max(now, start + SECOND));
    const isDone = start <= Math.min(finishedAt, now) && end < window.end;
    return isDone ? { start: window.start, end } : window;
  });
  return released.some((window, index) => window !== windows[index]) ? released : undefined;
}
