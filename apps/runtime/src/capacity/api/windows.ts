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
  return window ? Date.parse(time < window.start ? window.start : window.end) : Infinity;
}

export function describeWindows(windows: readonly Window[]): string {
  const span = `from ${windows[0]?.start} to ${windows.at(-1)?.end}`;
  return windows.length === 1 ? span : `${windows.length} windows ${span}`;
}
