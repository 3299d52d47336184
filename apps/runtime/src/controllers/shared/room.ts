// What Pods take up on a Node. The scheduler and the kubelet must agree on it.
import type { Container, ContainerPort, PodSpec } from "@slipway/client/kinds";
import { parseQuantity } from "@slipway/core";
import { findCondition } from "./conditions.js";
import type { LivePod } from "./pods.js";

/** By resource: `cpu` in thousandths, and all others in whole units. */
export type Amounts = ReadonlyMap<string, bigint>;
export type Demand = Readonly<{ amounts: Amounts; hostPorts: readonly ContainerPort[] }>;
export type Shortage = Readonly<{
  resource: string;
  requested: bigint;
  used: bigint;
  capacity: bigint;
}>;

type Quantities = Readonly<Record<string, string>> | undefined;

export function amountsOf(quantities: Quantities = {}): Map<string, bigint> {
  const amounts = new Map<string, bigint>();
  for (const [resource, text] of Object.entries(quantities)) {
    const { milli } = parseQuantity(text);
    amounts.set(resource, resource === "cpu" ? milli : (milli + 999n) / 1000n);
  }
  return amounts;
}

function addTo(total: Map<string, bigint>, more: Amounts, sign = 1n): Map<string, bigint> {
  for (const [resource, amount] of more) {
    total.set(resource, (total.get(resource) ?? 0n) + sign * amount);
  }
  return total;
}

function raiseTo(total: Map<string, bigint>, floor: Amounts): void {
  for (const [resource, amount] of floor) {
    if (amount > (total.get(resource) ?? 0n)) total.set(resource, amount);
  }
}

/** An init container that keeps running beside the others. */
export function isSidecar({ restartPolicy }: Container): boolean {
  return restartPolicy === "Always";
}

/** The most that a Pod needs at once. Init containers run in turn, beside the sidecars before them. */
export function demandOfSpec(
  { initContainers = [], containers, resources, overhead }: PodSpec,
  requestsOf = (container: Container): Quantities => container.resources?.requests,
): Demand {
  const amounts = new Map([["pods", 1n]]);
  const initPeak = new Map<string, bigint>();
  for (const container of initContainers) {
    const own = amountsOf(requestsOf(container));
    if (isSidecar(container)) addTo(amounts, own);
    else raiseTo(initPeak, addTo(own, amounts));
  }
  for (const container of containers) addTo(amounts, amountsOf(requestsOf(container)));
  raiseTo(amounts, initPeak);
  for (const [resource, amount] of amountsOf(resources?.requests)) amounts.set(resource, amount);

  const lasting = [...initContainers.filter(isSidecar), ...containers];
  const hostPorts = lasting.flatMap(({ ports = [] }) => ports.filter((port) => port.hostPort));
  return { amounts: addTo(amounts, amountsOf(overhead)), hostPorts };
}

export function hasPendingResize({ status }: LivePod): boolean {
  return findCondition(status.conditions, "PodResizePending") !== undefined;
}

/** A Pod whose resize has not been granted takes up what it was given before. */
export function demandOf(pod: LivePod): Demand {
  if (!hasPendingResize(pod)) return demandOfSpec(pod.spec);
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status;
  const statuses = [...initContainerStatuses, ...containerStatuses];
  const allocatedTo = ({ name }: Container) =>
    statuses.find((status) => status.name === name)?.allocatedResources;
  return demandOfSpec(pod.spec, allocatedTo);
}

function collide(a: ContainerPort, b: ContainerPort): boolean {
  if (a.hostPort !== b.hostPort || a.protocol !== b.protocol) return false;
  return a.hostIP === b.hostIP || [a, b].some(({ hostIP }) => !hostIP || hostIP === "0.0.0.0");
}

/** The sum of the demands on one Node. */
export class Usage {
  #amounts = new Map<string, bigint>();
  #hostPorts: readonly ContainerPort[] = [];

  copy(): Usage {
    const copy = new Usage();
    copy.#amounts = new Map(this.#amounts);
    copy.#hostPorts = this.#hostPorts;
    return copy;
  }

  of(resource: string): bigint {
    return this.#amounts.get(resource) ?? 0n;
  }

  add({ amounts, hostPorts }: Demand): void {
    addTo(this.#amounts, amounts);
    if (hostPorts.length > 0) this.#hostPorts = [...this.#hostPorts, ...hostPorts];
  }

  /** Takes the very object that was added. */
  remove({ amounts, hostPorts }: Demand): void {
    addTo(this.#amounts, amounts, -1n);
    this.#hostPorts = this.#hostPorts.filter((port) => !hostPorts.includes(port));
  }

  /** The resources of which too little is left for one more demand. */
  shortages({ amounts }: Demand, allocatable: Amounts): Shortage[] {
    const shortages: Shortage[] = [];
    for (const [resource, requested] of amounts) {
      const used = this.of(resource);
      const capacity = allocatable.get(resource) ?? 0n;
      if (requested > 0n && used + requested > capacity) {
        shortages.push({ resource, requested, used, capacity });
      }
    }
    return shortages;
  }

  hasPortsFor({ hostPorts }: Demand): boolean {
    return hostPorts.every((wanted) => !this.#hostPorts.some((taken) => collide(wanted, taken)));
  }
}
