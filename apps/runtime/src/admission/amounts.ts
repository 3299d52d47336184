import { formatQuantity, parseQuantity, type QuantityFormat } from "@slipway/core";
import type { Container, PodSpec } from "../structs/generated/types.js";

export type Amount = Readonly<{ nano: bigint; format: QuantityFormat }>;
/** By the name of the resource. */
export type Amounts = Map<string, Amount>;

export const ZERO: Amount = { nano: 0n, format: "DecimalSI" };

export const count = (units: number): Amount => ({ ...ZERO, nano: BigInt(units) * 10n ** 9n });
export const show = ({ nano, format }: Amount): string => formatQuantity({ nano }, format);

export function amountsOf(list: Record<string, string> = {}): Amounts {
  return new Map(Object.entries(list).map(([name, text]) => [name, parseQuantity(text)]));
}

/** In place. A sum is written like its first part that is not zero. */
export function addTo(total: Amounts, more: Amounts, sign = 1n): Amounts {
  for (const [name, { nano, format }] of more) {
    const before = total.get(name) ?? ZERO;
    total.set(name, {
      nano: before.nano + sign * nano,
      format: before.nano ? before.format : format,
    });
  }
  return total;
}

/** In place. */
export function raiseTo(total: Amounts, floor: Amounts): Amounts {
  for (const [name, amount] of floor) {
    if (amount.nano > (total.get(name)?.nano ?? -1n)) total.set(name, amount);
  }
  return total;
}

/** The most that a Pod needs at once. Init containers run in turn, beside the sidecars before them. */
export function podAmounts(spec: PodSpec, side: "requests" | "limits"): Amounts {
  const of = ({ resources }: Container): Amounts => amountsOf(resources[side]);
  const running: Amounts = new Map();
  const peak: Amounts = new Map();
  for (const container of spec.initContainers ?? []) {
    if (container.restartPolicy === "Always") addTo(running, of(container));
    else raiseTo(peak, addTo(of(container), running));
  }
  for (const container of spec.containers ?? []) addTo(running, of(container));
  return new Map([...raiseTo(running, peak), ...amountsOf(spec.resources?.[side])]);
}
