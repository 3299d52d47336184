import { greatest, least, type Vector } from "./amount.js";
import type { Steps } from "./steps.js";

type Bounds = Readonly<{ min: Vector; max: Vector }>;

const PICKS = { min: least, max: greatest };

/** A stretch of time whose length is a power of two. */
interface Span {
  readonly start: number;
  readonly end: number;
  bounds: Bounds | undefined;
  halves: readonly [Span, Span] | undefined;
}

/** Every finite step lies strictly between this and its negative. */
const HORIZON = 2 ** 53;
/** Up to this many steps are quicker to scan than to split. */
const SCAN_LIMIT = 16;
const SPARE_SPLITS = 1024;

function createSpan(start: number, end: number): Span {
  return { start, end, bounds: undefined, halves: undefined };
}

/**
 * The least and greatest amounts over any window, without a visit to each step in it.
 *
 * The B-tree cannot hold summaries, so they are cached here, in a tree that halves time itself and
 * so needs no balancing: it is at most 54 deep. Queries grow it, and updates drop what they touch.
 * The steps that a query must scan are therefore those that updates have paid for.
 */
export class Extremes {
  readonly #steps: Steps;
  #root = createSpan(-HORIZON, HORIZON);
  #splits = 0;

  constructor(steps: Steps) {
    this.#steps = steps;
  }

  /** The window must not be empty. */
  over(start: number, end: number, side: keyof Bounds): Vector {
    const scanned = this.#scan(start, end, PICKS[side]);
    if (scanned) return scanned;
    // Spans outlive the steps that made them. Starting afresh now and then bounds their memory.
    if (this.#splits > this.#steps.size * 4 + SPARE_SPLITS) {
      this.#root = createSpan(-HORIZON, HORIZON);
      this.#splits = 0;
    }
    return this.#query(this.#root, start, end)[side];
  }

  invalidate(start: number, end: number, span = this.#root): void {
    if (end <= span.start || span.end <= start) return;
    span.bounds = undefined;
    if (start <= span.start && span.end <= end) span.halves = undefined;
    if (!span.halves) return;
    this.invalidate(start, end, span.halves[0]);
    this.invalidate(start, end, span.halves[1]);
  }

  /** Undefined if the window has too many steps to scan. */
  #scan(start: number, end: number, pick: typeof least): Vector | undefined {
    let extreme: Vector | undefined;
    let runs = 0;
    this.#steps.someRun(start, end, (_start, _end, vector) => {
      extreme = extreme ? pick(extreme, vector) : vector;
      return ++runs > SCAN_LIMIT;
    });
    return runs > SCAN_LIMIT ? undefined : extreme;
  }

  #query(span: Span, start: number, end: number): Bounds {
    if (start > span.start || end < span.end) {
      return this.#compute(span, Math.max(start, span.start), Math.min(end, span.end));
    }
    span.bounds ??= this.#compute(span, span.start, span.end);
    return span.bounds;
  }

  #compute(span: Span, start: number, end: number): Bounds {
    if (!span.halves) {
      const inside = this.#steps.within(start, end, SCAN_LIMIT + 1);
      if (inside.length <= SCAN_LIMIT) {
        const carried = this.#steps.at(start);
        return {
          min: inside.reduce((min, [, vector]) => least(min, vector), carried),
          max: inside.reduce((max, [, vector]) => greatest(max, vector), carried),
        };
      }
      const middle = span.start / 2 + span.end / 2;
      span.halves = [createSpan(span.start, middle), createSpan(middle, span.end)];
      this.#splits++;
    }
    const [early, late] = span.halves;
    if (end <= early.end) return this.#query(early, start, end);
    if (start >= late.start) return this.#query(late, start, end);
    const first = this.#query(early, start, end);
    const second = this.#query(late, start, end);
    return { min: least(first.min, second.min), max: greatest(first.max, second.max) };
  }
}
