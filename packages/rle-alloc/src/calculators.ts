import { getOwn } from "@slipway/core";
import { type Amount, checkAmount, toInteger } from "./amount.js";

/** Orders whole amounts: negative if `a` is less, zero on a tie. `total` is the cluster's. */
export type Calculator = (a: Amount, b: Amount, total: Amount) => number;

function component(amount: Amount, name: string): bigint {
  checkAmount(amount);
  return toInteger(name, getOwn(amount, name) ?? 0n);
}

function compare(a: bigint, b: bigint): number {
  return Number(a > b) - Number(a < b);
}

/** Orders by the resource `memory` alone. */
export const memoryCalculator: Calculator = (a, b) =>
  compare(component(a, "memory"), component(b, "memory"));

/** Orders by the largest share of the total, then by the next. Resources with no total are left out. */
export const dominantCalculator: Calculator = (a, b, total) => {
  for (const amount of [a, b, total]) checkAmount(amount);
  const totals = Object.entries(total).filter(([, value]) => value !== 0n);
  if (totals.length === 0) return compareByDominance(a, b);

  // Shares are compared as numerators over one positive denominator, which keeps them exact.
  const denominator = totals.reduce((product, [, value]) => product * value * value, 1n);
  const sharesOf = (amount: Amount): bigint[] =>
    totals
      .map(([name, value]) => component(amount, name) * (denominator / value))
      .sort((x, y) => compare(y, x));
  const rivals = sharesOf(b);
  const orders = sharesOf(a).map((share, rank) => compare(share, rivals[rank] ?? 0n));
  return orders.find((order) => order !== 0) ?? 0;
};

/** Greater means larger in some component and smaller in none. */
function compareByDominance(a: Amount, b: Amount): number {
  const names = [...Object.keys(a), ...Object.keys(b)];
  const orders = names.map((name) => compare(component(a, name), component(b, name)));
  return Number(orders.includes(1)) - Number(orders.includes(-1));
}
