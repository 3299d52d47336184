import type { Window } from "./kinds.js";

// In each of these, `time` is a `timestamp`, and the windows are in order.

/** The window that is open at the time, or else the next. Undefined once all have closed. */
export function currentWindow(windows: readonly Window[], time: string): Window | undefined {
  return windows.find(({ end }) => time < end);
}

export function openWindow(windows: readonly Window[], time: string): Window | undefined {
  const window = currentWindow(windows, time);
  return window && window.start <= time ? window : undefined;
}

/** When the current window opens or closes, in epoch ms, or else infinity. */
export function nextEdge(windows: readonly Window[], time: string): number {
  const window = currentWindow(windows, time);
  if (!window) return Infinity;
  const edge = time < window.start ? window.start : window.end;
  // Another writer may have given a time zone. Such an edge can be past, and would never let us rest.
  return isTimestamp(edge) ? Date.parse(edge) : Infinity;
}

/** Whether a time is written as Slipway writes them, and so compares as text. */
export function isTimestamp(time: unknown): time is string {
  return typeof time === "string" && /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(time);
}

export function describeWindows(windows: readonly Window[]): string {
  const span = `from ${windows[0]?.start} to ${windows.at(-1)?.end}`;
  return windows.length === 1 ? span : `${windows.length} windows ${span}`;
}
