import { describeType, isJsonObject, SlipwayError, setOwn } from "@slipway/core";

/** Integers by resource name. A resource at zero is left out. */
export type Amount = Record<string, bigint>;

/** An amount as callers may give it. A `number` must be a safe integer. */
export type AmountInput = Readonly<Record<string, bigint | number>>;

/** An amount by position in a list of names. It may be shorter than the list: the rest are zero. */
export type Vector = readonly bigint[];

export const ZERO: Vector = [];

/** Far above the largest Kubernetes quantity in nanos. It bounds the cost of each operation. */
const LIMIT = 2n ** 127n;
const NEGATIVE_LIMIT = -LIMIT;

export function inRange(value: bigint): bigint {
  if (value < LIMIT && value > NEGATIVE_LIMIT) return value;
  const message = "An amount reached 2^127 in size, which is the limit. Count in a larger unit.";
  throw new SlipwayError("OVERFLOW", message);
}

export function toInteger(name: string, value: bigint | number | undefined): bigint {
  if (typeof value === "bigint") return inRange(value);
  if (value !== undefined && Number.isSafeInteger(value)) return BigInt(value);
  const message = `The amount of ${JSON.stringify(name)} must be a bigint or a safe integer, got ${describeType(value)}.`;
  throw new SlipwayError("INVALID_AMOUNT", message);
}

/** A `Map` or a number has no keys, and so would pass for nothing at all. */
export function checkAmount(amount: AmountInput, name = "amount"): void {
  if (isJsonObject(amount as unknown)) return;
  const message = `${name} must be an object such as { gpu: 2 }, got ${describeType(amount)}.`;
  throw new SlipwayError("INVALID_AMOUNT", message);
}

/** Gives each resource name a position in vectors. Positions never change. */
export class Columns {
  readonly #positions = new Map<string, number>();
  readonly names: string[] = [];

  constructor(names: readonly string[] = []) {
    for (const name of names) this.position(name);
  }

  /** The position of a name, which is added if it is new. */
  position(name: string): number {
    let position = this.#positions.get(name);
    if (position === undefined) {
      position = this.names.push(name) - 1;
      this.#positions.set(name, position);
    }
    return position;
  }

  toVector(amount: AmountInput): Vector {
    checkAmount(amount);
    const vector: bigint[] = [];
    for (const name of Object.keys(amount)) {
      const value = toInteger(name, amount[name]);
      if (value === 0n) continue;
      const position = this.position(name);
      while (vector.length < position) vector.push(0n);
      vector[position] = value;
    }
    // A grown array has spare capacity, and this one may be stored.
    return vector.slice();
  }

  toAmount(vector: Vector): Amount {
    const amount: Amount = {};
    for (let position = 0; position < vector.length; position++) {
      const value = vector[position];
      if (value) setOwn(amount, this.names[position] as string, value);
    }
    return amount;
  }
}

export function normalize(amount: AmountInput, name: string): Amount {
  checkAmount(amount, name);
  const columns = new Columns();
  return columns.toAmount(columns.toVector(amount));
}

export function formatAmount(amount: Amount): string {
  const parts = Object.keys(amount)
    .sort()
    .map((name) => `${name}=${amount[name]}`);
  return parts.length === 0 ? "0" : parts.join(" ");
}

/** A position of -1, for a name that the vector does not know, gives zero. */
export function componentAt(vector: Vector, position: number): bigint {
  return position < 0 ? 0n : (vector[position] ?? 0n);
}

function zipWith(a: Vector, b: Vector, combine: (a: bigint, b: bigint) => bigint): Vector {
  const result = new Array<bigint>(Math.max(a.length, b.length));
  for (let at = 0; at < result.length; at++) result[at] = combine(a[at] ?? 0n, b[at] ?? 0n);
  return result;
}

export const plus = (a: Vector, b: Vector): Vector => zipWith(a, b, (x, y) => inRange(x + y));
export const minus = (a: Vector, b: Vector): Vector => zipWith(a, b, (x, y) => inRange(x - y));
// biome-ignore-start lint/complexity/useMathMinMax: Math.min and Math.max throw on bigints.
export const least = (a: Vector, b: Vector): Vector => zipWith(a, b, (x, y) => (x < y ? x : y));
export const greatest = (a: Vector, b: Vector): Vector => zipWith(a, b, (x, y) => (x > y ? x : y));
// biome-ignore-end lint/complexity/useMathMinMax: as above.

export function vectorsEqual(a: Vector, b: Vector): boolean {
  for (let at = Math.max(a.length, b.length) - 1; at >= 0; at--) {
    if ((a[at] ?? 0n) !== (b[at] ?? 0n)) return false;
  }
  return true;
}
