// Times are epoch ms, and always whole seconds, since that is all that Kubernetes stores.

import { timestamp } from "@slipway/client";
import { parseDuration } from "@slipway/core";
import type { Interval } from "@slipway/rle-alloc";
import type { Window } from "../api/kinds.js";
import { MAX_SPAN_YEARS } from "../api/limits.js";
import { invalidSpec } from "../errors.js";

export const SECOND = 1000;
export const MAX_SPAN_MS = MAX_SPAN_YEARS * 366 * 24 * 3600 * SECOND;

/** Far enough from the year 10000 that no window can reach it, which would end four-digit years. */
const LATEST_TIME = Date.UTC(3000, 0);

const UNIT_SECONDS = { d: 86_400, h: 3600, m: 60, s: 1 };

export function wholeSeconds(time: number): number {
  return Math.floor(time / SECOND) * SECOND;
}

/** The time itself, if it is a whole second. */
export function nextWholeSecond(time: number): number {
  return Math.ceil(time / SECOND) * SECOND;
}

export function readTime(text: string, field: string): number {
  const time = Date.parse(text.toUpperCase());
  if (time >= 0 && time < LATEST_TIME) return wholeSeconds(time);
  const advice = "Give a time from 1970 to 2999, such as 2030-01-04T22:00:00Z.";
  throw invalidSpec(field, `${JSON.stringify(text)} cannot be used. ${advice}`);
}

/** Reads Go's notation, as Kubernetes does, and days of 24 hours. */
export function readDuration(text: string, field: string): number {
  const duration = parseDuration(text, { days: true });
  const refuse = (why: string) => invalidSpec(field, `${JSON.stringify(text)} ${why}`);
  if (duration === undefined) {
    throw refuse("is not a duration. Write it in d, h, m and s, such as 90m, 2h30m or 3d.");
  }
  if (duration > MAX_SPAN_MS) throw refuse(`is above the limit of ${MAX_SPAN_YEARS} years.`);
  if (duration === 0 || duration % SECOND !== 0) {
    throw refuse("must be a whole number of seconds, and at least 1s.");
  }
  return duration;
}

/** Such as `3d` or `2h30m`. */
export function formatDuration(duration: number): string {
  let seconds = Math.ceil(duration / SECOND);
  let text = "";
  for (const [unit, size] of Object.entries(UNIT_SECONDS)) {
    if (seconds >= size) text += `${Math.floor(seconds / size)}${unit}`;
    seconds %= size;
  }
  return text;
}

export function toInterval({ start, end }: Window): Interval {
  return { start: Date.parse(start), end: Date.parse(end) };
}

export function toWindow({ start, end }: Interval): Window {
  return { start: timestamp(start), end: timestamp(end) };
}

/** What is left of the intervals from a time on. */
export function remainder(intervals: readonly Interval[], from: number): Interval[] {
  return intervals
    .filter(({ end }) => end > from)
    .map(({ start, end }) => ({ start: Math.max(start, from), end }));
}

export function since(start: number, now: number): string {
  return start <= now ? "from now" : `from ${timestamp(start)}`;
}

export function during({ start, end }: Interval, now: number): string {
  return `${since(start, now)} to ${timestamp(end)}`;
}
