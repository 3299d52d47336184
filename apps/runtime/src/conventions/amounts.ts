// Sums of resource quantities, as quotas, limit ranges, defaults and the scheduler take them.
import { formatQuantity, parseQuantity, type QuantityFormat } from "@slipway/core";
import { memoize } from "./memoize.js";

export type Amount = Readonly<{ nano: bigint; format: QuantityFormat }>;
/** By the name of the resource. */
export type Amounts = Map<string, Amount>;

type ResourceList = Readonly<Record<string, string>>;
type Side = "requests" | "limits";
type Sized = Readonly<{ resources?: { readonly [_ in Side]?: ResourceList } }>;
type Container = Sized & Readonly<{ restartPolicy?: string }>;
type Containers<C> = Readonly<{ initContainers?: readonly C[]; containers?: readonly C[] | null }>;

/** Manifests repeat a few quantities endlessly, and each write reads them several times. */
export const quantityOf = memoize(4096, parseQuantity);

export const ZERO: Amount = { nano: 0n, format: "DecimalSI" };

export const count = (units: number): Amount => ({ ...ZERO, nano: BigInt(units) * 10n ** 9n });

export const show = ({ nano, format }: Amount): string => formatQuantity({ nano }, format);

export function amountsOf(list: ResourceList = {}): Amounts {
  return new Map(Object.entries(list).map(([name, text]) => [name, quantityOf(text)]));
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

/** An init container that keeps running beside the others. */
export function isSidecar({ restartPolicy }: Readonly<{ restartPolicy?: string }>): boolean {
  return restartPolicy === "Always";
}

/** The most that containers need at once. Init containers run in turn, beside the sidecars before them. */
export function peakAmounts<C extends Container>(
  { initContainers = [], containers }: Containers<C>,
  listOf: (container: C) => ResourceList | undefined,
): Amounts {
  const running: Amounts = new Map();
  const initPeak: Amounts = new Map();
  for (const container of initContainers) {
    const own = amountsOf(listOf(container));
    if (isSidecar(container)) addTo(running, own);
    else raiseTo(initPeak, addTo(own, running));
  }
  for (const container of containers ?? []) addTo(running, amountsOf(listOf(container)));
  return raiseTo(running, initPeak);
}

/** Without overhead. What the Pod states for itself takes the place of its containers' peak. */
export function podAmounts<C extends Container>(
  spec: Containers<C> & Sized,
  side: Side,
  listOf = (container: C) => container.resources?.[side],
): Amounts {
  const amounts = peakAmounts(spec, listOf);
  for (const [name, amount] of amountsOf(spec.resources?.[side])) amounts.set(name, amount);
  return amounts;
}
