import type { KubeObject } from "@slipway/client";
import { getOwn, type JsonValue, parseQuantity } from "@slipway/core";
import type { Amount } from "@slipway/rle-alloc";
import { valueAt } from "../../conventions/value-at.js";
import type { Quantities, Reservation } from "../api/kinds.js";
import { formatLike, readAmount } from "../booking/amounts.js";
import { SpecError } from "../errors.js";

type Resources = { requests?: Quantities; limits?: Quantities };
type Container = { resources?: Resources; restartPolicy?: string };
type PodSpec = { containers?: Container[]; initContainers?: Container[]; resources?: Resources };

/**
 * Says how a Job asks for more than a Reservation holds, if it does. Only what the pool has counts:
 * a pool of GPUs has no opinion on memory.
 */
export function excessOf(
  job: KubeObject,
  { metadata, spec }: Reservation,
  poolCapacity: Quantities = {},
): string | undefined {
  const names = Object.keys({ ...poolCapacity, ...spec.resources }).sort();
  try {
    const excesses = names.flatMap((name) => {
      const asked = podsAtOnce(job, 0) * requestOfPod(templateOf(job) ?? {}, name);
      if (asked <= (getOwn(readAmount(spec.resources, "spec.resources"), name) ?? 0n)) return [];
      const held = getOwn(spec.resources, name);
      return [`${formatLike(asked, held)} ${name} against ${held ?? "none"}`];
    });
    if (excesses.length === 0) return undefined;
    return `The Job asks for more than the Reservation ${metadata.name} holds: ${excesses.join(", ")}.`;
  } catch (error) {
    // The Reservation's own condition reports an amount that cannot be read.
    if (error instanceof SpecError) return undefined;
    throw error;
  }
}

/** What all the Pods that a Job may still have at once ask for, of these resources. */
export function jobDemand(job: KubeObject, names: readonly string[]): Amount {
  const succeeded = Number(valueAt(job, "status", "succeeded") ?? 0);
  return demandOf(templateOf(job), names, podsAtOnce(job, succeeded));
}

export function podDemand(pod: KubeObject, names: readonly string[]): Amount {
  return demandOf(pod.spec, names, 1n);
}

function demandOf(spec: unknown, names: readonly string[], count: bigint): Amount {
  const amounts = names.map((name) => [name, count * requestOfPod(spec ?? {}, name)] as const);
  return Object.fromEntries(amounts.filter(([, amount]) => amount > 0n));
}

function templateOf(job: KubeObject): PodSpec | undefined {
  return valueAt(job, "spec", "template", "spec") as PodSpec | undefined;
}

/** At least one is left, or a Job would pass from the guard to the gate in the moment before it ends. */
function podsAtOnce(job: KubeObject, succeeded: number): bigint {
  const count = (field: string): JsonValue | undefined => valueAt(job, "spec", field);
  const parallelism = Number(count("parallelism") ?? 1);
  const completions = Number(count("completions") ?? Infinity);
  const left = Math.min(completions, Math.max(1, completions - succeeded));
  return BigInt(Math.min(parallelism, left));
}

/** As the scheduler counts: sidecars run beside all that follows them, other init containers alone. */
function requestOfPod(pod: PodSpec, name: string): bigint {
  let running = 0n;
  let peak = 0n;
  for (const container of pod.initContainers ?? []) {
    const during = running + requestOf(container, name);
    if (during > peak) peak = during;
    if (container.restartPolicy === "Always") running = during;
  }
  for (const container of pod.containers ?? []) running += requestOf(container, name);
  return amountIn(pod.resources?.requests, name) ?? (running > peak ? running : peak);
}

/** A limit stands in for a missing request, which is how GPUs are usually asked for. */
function requestOf({ resources }: Container, name: string): bigint {
  return amountIn(resources?.requests, name) ?? amountIn(resources?.limits, name) ?? 0n;
}

function amountIn(quantities: Quantities | undefined, name: string): bigint | undefined {
  const quantity = quantities && getOwn(quantities, name);
  return quantity === undefined ? undefined : parseQuantity(String(quantity)).nano;
}
