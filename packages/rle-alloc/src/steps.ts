import sortedBtree from "sorted-btree";
import { type Columns, plus, type Vector, vectorsEqual, ZERO } from "./amount.js";

// The library is CommonJS: Node gives its exports object, where some bundlers give the class.
const BTree = sortedBtree.default ?? sortedBtree;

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
  readonly #tree = new BTree<number, Vector>(undefined, compareTimes);
  /** What was last appended. */
  #final = ZERO;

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
    return this.#tree.getPairOrNextLower(time)?.[1] ?? ZERO;
  }

  toArray(): [number, Vector][] {
    return this.#tree.toArray();
  }

  /** The first `limit` steps in `[start, end)`. */
  within(start: number, end: number, limit?: number): [number, Vector][] {
    return this.#tree.getRange(start, end, false, limit);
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

  /** Sets the amount from `time` on, for building in ascending order before any `add`. */
  append(time: number, vector: Vector): void {
    if (time === Infinity || vectorsEqual(this.#final, vector)) return;
    this.#put(time, vector);
    this.#final = vector;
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
    else this.#put(time, after);
  }

  #put(time: number, vector: Vector): void {
    // Adding zero turns -0 into 0.
    this.#tree.set(time + 0, vector);
  }
}
