/** Inclusive. */
type Range = readonly [first: number, last: number];

/** Completion indexes, as a Job's status writes them: `1,3-5`. Its cost follows the ranges alone. */
export class IndexSet {
  /** Ascending, and never touching. */
  readonly #ranges: Range[] = [];

  private constructor(ranges: readonly Range[]) {
    for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
      const previous = this.#ranges.at(-1);
      if (!previous || previous[1] + 1 < first) this.#ranges.push([first, last]);
      else this.#ranges.splice(-1, 1, [previous[0], Math.max(previous[1], last)]);
    }
  }

  /** Leaves out the indexes from `limit` on, which a Job has after it was scaled down. */
  static parse(text: string | undefined, limit: number): IndexSet {
    const ranges = (text ? text.split(",") : []).map((part): Range => {
      const [first = 0, last = first] = part.split("-").map(Number);
      return [first, Math.min(last, limit - 1)];
    });
    return new IndexSet(ranges.filter(([first, last]) => first <= last));
  }

  get size(): number {
    return this.#ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  }

  has(index: number): boolean {
    return this.#ranges.some(([first, last]) => first <= index && index <= last);
  }

  with(indexes: readonly number[]): IndexSet {
    return new IndexSet([...this.#ranges, ...indexes.map((index): Range => [index, index])]);
  }

  union(other: IndexSet): IndexSet {
    return new IndexSet([...this.#ranges, ...other.#ranges]);
  }

  /** The indexes below `limit` that are not in the set, ascending. */
  *absent(limit: number): Generator<number> {
    let next = 0;
    for (const [first, last] of [...this.#ranges, [limit, limit] as const]) {
      while (next < Math.min(first, limit)) yield next++;
      next = last + 1;
    }
  }

  toString(): string {
    const written = ([first, last]: Range) =>
      first === last ? first : [first, last].join(last === first + 1 ? "," : "-");
    return this.#ranges.map(written).join(",");
  }
}
