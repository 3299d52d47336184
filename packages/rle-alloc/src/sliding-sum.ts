// The sum of one resource over a stretch of fixed length, as a function of where the stretch starts.
import { componentAt } from "./amount.js";
import type { Steps } from "./steps.js";
import { offsetTime } from "./time.js";

/** For each start from `first` to `last`, both included, the sum is `sum + slope × (start − first)`. */
export type Ramp = Readonly<{ first: number; last: number; sum: bigint; slope: bigint }>;

export type SlidingSum = Readonly<{
  steps: Steps;
  /** Of the resource, in the vectors of the steps. */
  position: number;
  period: number;
}>;

/** Amount × time, over a bounded `[start, end)`. */
function sumOver(steps: Steps, position: number, start: number, end: number): bigint {
  let sum = 0n;
  steps.someRun(start, end, (from, to, vector) => {
    sum += componentAt(vector, position) * BigInt(to - from);
    return false;
  });
  return sum;
}

/** One end of the stretch, as it moves through the steps. */
class Edge {
  amount: bigint;
  /** When the amount next changes. */
  nextAt = Infinity;
  #nextAmount = 0n;
  readonly #steps: ReturnType<Steps["after"]>;
  readonly #position: number;

  constructor({ steps, position }: SlidingSum, time: number) {
    this.#steps = steps.after(time);
    this.#position = position;
    this.advance();
    this.amount = componentAt(steps.at(time), position);
  }

  advance(): void {
    this.amount = this.#nextAmount;
    const { done, value } = this.#steps.next();
    this.nextAt = done ? Infinity : value[0];
    if (!done) this.#nextAmount = componentAt(value[1], this.#position);
  }
}

/**
 * Visits the ramps for the starts from `from` on, until `visit` returns true. The slope changes only
 * where an end of the stretch crosses a step. The last ramp has no end, and is level.
 */
export function someRamp(sliding: SlidingSum, from: number, visit: (ramp: Ramp) => boolean): void {
  const { steps, position, period } = sliding;
  const to = offsetTime(from, period);
  const tail = new Edge(sliding, from);
  const head = new Edge(sliding, to);
  let sum = sumOver(steps, position, from, to);
  for (let first = from; ; ) {
    const next = Math.min(tail.nextAt, head.nextAt - period);
    const slope = head.amount - tail.amount;
    if (visit({ first, last: next - 1, sum, slope }) || next === Infinity) return;
    sum += slope * BigInt(next - first);
    first = next;
    if (tail.nextAt === next) tail.advance();
    if (head.nextAt - period === next) head.advance();
  }
}

export function sumAt({ first, sum, slope }: Ramp, start: number): bigint {
  return slope === 0n ? sum : sum + slope * BigInt(start - first);
}

/** The part of a ramp on which the sum is above a level, if there is one. */
export function partAbove(ramp: Ramp, level: bigint): Ramp | undefined {
  const { first, last, sum, slope } = ramp;
  const beginsAbove = sum > level;
  if (beginsAbove === sumAt(ramp, last) > level) return beginsAbove ? ramp : undefined;
  if (beginsAbove) return { first, last: first + Number((sum - level - 1n) / -slope), sum, slope };
  const crossing = first + Number((level - sum) / slope) + 1;
  return { first: crossing, last, sum: sumAt(ramp, crossing), slope };
}
