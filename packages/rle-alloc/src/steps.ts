import { bulkLoad } from "sorted-btree/extended/bulkLoad.js";
import { type Columns, plus, type Vector, vectorsEqual, ZERO } from "./amount.js";

/** The library's default. */
const NODE_SIZE = 32;

/** A stretch of time over which the amount does not change. */
export type Run = Readonly<{ start: number; end: number; vector: Vector }>;

const STOP = { break: true };

/** Steps, with the names that give their vectors meaning. */
export type NamedSteps = Readonly<{ columns: Columns; steps: Steps }>;

/** Subtraction alone would give NaN for two steps at `-Infinity`. */
function compareTimes(a: number, b: number): number {
  return a === b ? 0 : a - b;
}

/**
 * A step function. Each vector holds from its time until the next, and zero holds before the first.
 * Every step differs from what precedes it, so equal functions have equal steps.
 */
export class Steps {
  readonly #tree: ReturnType<typeof bulkLoad<number, Vector>>;
  /** The tree writes each answer here, in place of a new pair. */
  readonly #found: [number, Vector] = [0, ZERO];

  /** Zero everywhere by default. `StepsBuilder` makes the arguments for anything else. */
  constructor(times: number[] = [], vectors: Vector[] = []) {
    this.#tree = bulkLoad(times, vectors, NODE_SIZE, compareTimes);
  }

  get size(): number {
    return this.#tree.size;
  }

  get firstTime(): number | undefined {
    return this.#tree.minKey();
  }

  get lastTime(): number | undefined {
    return this.#tree.maxKey();
  }

  at(time: number): Vector {
    return this.#tree.getPairOrNextLower(time, this.#found)?.[1] ?? ZERO;
  }

  toArray(): [number, Vector][] {
    return this.#tree.toArray();
  }

  /** The first `limit` steps in `[start, end)`. */
  within(start: number, end: number, limit?: number): [number, Vector][] {
    return this.#tree.getRange(start, end, false, limit);
  }

  /** The steps later than a time, found as they are asked for. */
  after(time: number): Iterator<[number, Vector]> {
    return this.#tree.entries(time + 1);
  }

  /** Visits the runs that cover `[start, end)`, clipped to it, until `visit` returns true. */
  someRun(
    start: number,
    end: number,
    visit: (start: number, end: number, vector: Vector) => boolean,
  ): void {
    if (start >= end) return;
    let from = start;
    let vector = this.at(start);
    let isStopped = false;
    this.#tree.forRange(start, end, false, (time, next) => {
      isStopped = time > from && visit(from, time, vector);
      from = time;
      vector = next;
      return isStopped ? STOP : undefined;
    });
    if (!isStopped) visit(from, end, vector);
  }

  /** The runs that cover `[start, end)`, clipped to it. */
  runs(start: number, end: number): Run[] {
    const runs: Run[] = [];
    this.someRun(start, end, (from, to, vector) => {
      runs.push({ start: from, end: to, vector });
      return false;
    });
    return runs;
  }

  /** Adds `change` over the non-empty `[start, end)`. Takes O(log n) for each step that it covers. */
  add(start: number, end: number, change: Vector): void {
    const covered = this.within(start, end);
    const before = this.#tree.nextLowerPair(start)?.[1] ?? ZERO;
    const after = this.at(end);
    if (covered[0]?.[0] !== start) covered.unshift([start, before]);
    // Every sum comes before the first write, so that an overflow changes nothing.
    const sums = covered.map(([time, vector]) => [time, plus(vector, change)] as const);

    let previous = before;
    for (const [time, sum] of sums) {
      this.#setEdge(time, previous, sum);
      previous = sum;
    }
    if (end !== Infinity) this.#setEdge(end, previous, after);
  }

  #setEdge(time: number, before: Vector, after: Vector): void {
    if (vectorsEqual(before, after)) this.#tree.delete(time);
    else this.#tree.set(withoutNegativeZero(time), after);
  }
}

/** Collects steps in ascending order, and makes their tree in one linear pass. */
export class StepsBuilder {
  readonly #times: number[] = [];
  readonly #vectors: Vector[] = [];
  #last = ZERO;

  /** Sets the amount from `time` on. */
  append(time: number, vector: Vector): void {
    if (time === Infinity || vectorsEqual(this.#last, vector)) return;
    this.#times.push(withoutNegativeZero(time));
    this.#vectors.push(vector);
    this.#last = vector;
  }

  build(): Steps {
    return new Steps(this.#times, this.#vectors);
  }
}

function withoutNegativeZero(time: number): number {
  return time + 0;
}
