import type { Amount } from "@slipway/rle-alloc";
import type { PolicySpec, Quantities, ShareSpec } from "../api/kinds.js";
import { readAmount } from "../booking/amounts.js";
import { checkResources, type Supply } from "../booking/supply.js";
import { readDuration } from "../booking/times.js";
import { invalidSpec } from "../errors.js";

export const ANY_NAMESPACE = "*";

export type Share = Readonly<{
  spec: ShareSpec;
  /** In both, a resource that is not named has no limit. */
  peak: Amount;
  average: Amount;
  /** The length of the stretches that `average` holds for, in ms. Zero if there is no average. */
  window: number;
}>;

/** The namespaces that count together under a share. */
export type Team = Readonly<{ id: string; namespaces: readonly string[]; share: Share }>;

/** Lengths are in ms, and infinite where nothing is set. */
export type Policy = Readonly<{ maxDuration: number; horizon: number; shares: readonly Share[] }>;

/** Throws a `SpecError` for a policy that cannot be used. */
export function readPolicy({ spec, capacity }: Supply): Policy {
  const { maxDuration, horizon, shares = [], guard = [] }: PolicySpec = spec.policy ?? {};
  checkResources(guard, capacity, "spec.policy.guard");
  const lengthOf = (text: string | undefined, field: string) =>
    text === undefined ? Infinity : readDuration(text, `spec.policy.${field}`);
  return {
    maxDuration: lengthOf(maxDuration, "maxDuration"),
    horizon: lengthOf(horizon, "horizon"),
    shares: shares.map((it, index) => readShare(it, capacity, `spec.policy.shares[${index}]`)),
  };
}

/** Under the first share that names the namespace or `*`. Undefined if none does. */
export function teamOf({ shares }: Policy, namespace: string): Team | undefined {
  for (const [index, share] of shares.entries()) {
    const named = share.spec.namespaces;
    if (named.includes(namespace)) {
      const earlier = new Set(shares.slice(0, index).flatMap(({ spec }) => spec.namespaces));
      const namespaces = named.filter((name) => name !== ANY_NAMESPACE && !earlier.has(name));
      return { id: `${index}`, namespaces: [...new Set(namespaces)], share };
    }
    if (named.includes(ANY_NAMESPACE)) {
      return { id: `${index}/${namespace}`, namespaces: [namespace], share };
    }
  }
  return undefined;
}

function readShare(spec: ShareSpec, capacity: Amount, field: string): Share {
  const limitOf = (quantities: Quantities = {}, name: string): Amount => {
    checkResources(Object.keys(quantities), capacity, `${field}.${name}`);
    return readAmount(quantities, `${field}.${name}`);
  };
  if (spec.average && spec.window === undefined) {
    throw invalidSpec(`${field}.window`, "An average needs a window, such as 7d.");
  }
  if (!spec.average && spec.window !== undefined) {
    throw invalidSpec(`${field}.average`, "A window limits nothing without an average.");
  }
  return {
    spec,
    peak: limitOf(spec.peak, "peak"),
    average: limitOf(spec.average, "average"),
    window: spec.window === undefined ? 0 : readDuration(spec.window, `${field}.window`),
  };
}
