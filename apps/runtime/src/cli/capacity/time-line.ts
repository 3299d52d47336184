import { timestamp } from "@slipway/client";
import type { Window } from "../../capacity/api/kinds.js";
import type { ResourceUse } from "../../capacity/overview/data.js";

const LEVELS = "▁▂▃▄▅▆▇█";
const EMPTY = "·";
const MAINTENANCE = "░";
const OVER = "!";
const HELD = "━";

/** Columns between the times on the axis. */
const TICK_COLUMNS = 16;

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** What one column may stand for, so that the times on the axis are round. Past these, whole days. */
const COLUMN_LENGTHS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 1.5, 2, 3, 4, 6, 12].map((hours) => hours * HOUR),
];

export const LEGEND = `${LEVELS} peak share booked   ${MAINTENANCE} maintenance   ${OVER} over capacity`;

/** Draws a stretch of time as rows of characters, each of which stands for the same length. */
export class TimeLine {
  readonly #start: number;
  readonly #columnMs: number;
  readonly #columns: number;

  constructor(start: number, end: number, maxColumns: number) {
    // One column is spare, for rounding the start down.
    const least = (end - start) / (maxColumns - 1);
    this.#columnMs = COLUMN_LENGTHS.find((ms) => ms >= least) ?? Math.ceil(least / DAY) * DAY;
    this.#start = start - (start % this.#columnMs);
    this.#columns = Math.ceil((end - this.#start) / this.#columnMs);
  }

  /** Two rows: dates, and times of day, in UTC. */
  axis(): [dates: string, times: string] {
    const ticks = Array.from({ length: Math.ceil(this.#columns / TICK_COLUMNS) }, (_, index) => {
      return timestamp(this.#start + index * TICK_COLUMNS * this.#columnMs);
    });
    const row = (from: number, to: number): string =>
      ticks.map((time) => `│${time.slice(from, to)}`.padEnd(TICK_COLUMNS)).join("");
    return [row(0, 10), row(11, this.#columnMs < MINUTE ? 19 : 16)];
  }

  windows(windows: readonly Window[]): string {
    const cells = this.#cells(EMPTY);
    for (const { start, end } of windows) cells.fill(HELD, ...this.#range(start, end));
    return cells.join("");
  }

  maintenance(windows: readonly Window[]): string {
    return this.windows(windows).replaceAll(HELD, MAINTENANCE);
  }

  /** Each column shows the worst of its time, so nothing short is ever lost from sight. */
  use({ capacity, steps }: ResourceUse): string {
    const worst = this.#cells(EMPTY);
    const severity = [EMPTY, MAINTENANCE, ...LEVELS, OVER];
    for (const [index, { at, booked, maintenance }] of steps.entries()) {
      const mark = markOf(booked.value, maintenance.value, capacity.value);
      const [from, to] = this.#range(at, steps[index + 1]?.at ?? at);
      for (let column = from; column < to; column++) {
        if (severity.indexOf(mark) > severity.indexOf(worst[column] ?? EMPTY)) worst[column] = mark;
      }
    }
    return worst.join("");
  }

  #cells(mark: string): string[] {
    return new Array<string>(this.#columns).fill(mark);
  }

  #range(start: string, end: string): [from: number, to: number] {
    const position = (time: string): number => {
      const column = (Date.parse(time) - this.#start) / this.#columnMs;
      return Math.min(Math.max(column, 0), this.#columns);
    };
    return [Math.floor(position(start)), Math.ceil(position(end))];
  }
}

function markOf(booked: number, maintenance: number, capacity: number): string {
  if (booked === 0) return maintenance > 0 ? MAINTENANCE : EMPTY;
  // The sum of two fractions may be a rounding error above the whole.
  if (booked + maintenance > capacity * (1 + 2 * Number.EPSILON)) return OVER;
  return LEVELS.charAt(Math.min(LEVELS.length, Math.ceil((booked / capacity) * LEVELS.length)) - 1);
}
