import { formatQuantity, getOwn, parseQuantity, type QuantityFormat } from "@slipway/core";
import type { Amount } from "@slipway/rle-alloc";
import type { Quantities } from "../api/kinds.js";
import { invalidSpec } from "../errors.js";

// An `Amount` here counts billionths, the finest step of a quantity, so nothing is ever rounded.
export const NANO = 1_000_000_000n;

/** Kubernetes' own bound on a quantity. Sums of many stay far below a timeline's. */
const MAX_AMOUNT = 2n ** 63n * NANO;

export function readAmount(quantities: Quantities, field: string): Amount {
  const entries = Object.entries(quantities).map(([name, quantity]) => {
    return [name, readQuantity(String(quantity), `${field}[${name}]`)];
  });
  return Object.fromEntries(entries);
}

/** In the notation of a quantity that the user wrote: `Gi` for memory, say. */
export function formatLike(nano: bigint, model: string | number | undefined): string {
  const format: QuantityFormat = parseQuantity(String(model ?? 0)).format;
  return formatQuantity({ nano }, format);
}

/** `nano / divisor` in the unit of a quantity that the user wrote, rounded up to hundredths. */
export function formatAbout(
  nano: bigint,
  divisor: bigint,
  model: string | number | undefined,
): string {
  const [suffix = ""] = /[a-z]*$/i.exec(String(model ?? "")) ?? [];
  const unit = parseQuantity(`1${suffix}`).nano * divisor;
  return `${Number((nano * 100n + unit - 1n) / unit) / 100}${suffix}`;
}

function readQuantity(text: string, field: string): bigint {
  let nano: bigint;
  try {
    nano = parseQuantity(text).nano;
  } catch {
    const shown = JSON.stringify(text.slice(0, 64));
    throw invalidSpec(field, `${shown} is not a quantity. Write it as 4, 500m or 16Gi.`);
  }
  if (nano < 0n) throw invalidSpec(field, `${text} is negative.`);
  if (nano > MAX_AMOUNT) throw invalidSpec(field, `${text} is above the limit of 8Ei.`);
  return nano;
}

/** The part of an amount that is of these resources. */
export function only(amount: Amount, names: readonly string[]): Amount {
  return Object.fromEntries(Object.entries(amount).filter(([name]) => names.includes(name)));
}

export function excessOver(capacity: Amount, amount: Amount): Amount {
  const differences = Object.entries(amount).map(([name, value]) => {
    return [name, value - (getOwn(capacity, name) ?? 0n)] as const;
  });
  return Object.fromEntries(differences.filter(([, difference]) => difference > 0n));
}
