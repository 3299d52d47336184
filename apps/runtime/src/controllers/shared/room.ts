// What Pods take up on a Node. The scheduler and the kubelet must agree on it.
import type { Container, ContainerPort, Node, PodSpec } from "@slipway/client/kinds";
import {
  type Amounts,
  addTo,
  amountsOf,
  isSidecar,
  podAmounts,
} from "../../conventions/amounts.js";
import { findCondition } from "../../conventions/conditions.js";
import type { LivePod } from "./pods.js";

/** By resource: `cpu` in thousandths, and all others in whole units. */
export type Units = ReadonlyMap<string, bigint>;
export type Demand = Readonly<{ amounts: Units; hostPorts: readonly ContainerPort[] }>;
export type Shortage = Readonly<{
  resource: string;
  requested: bigint;
  used: bigint;
  capacity: bigint;
}>;

type Quantities = Readonly<Record<string, string>> | undefined;

/** Rounded up, as Kubernetes' scheduler counts them. */
function inUnits(amounts: Amounts): Map<string, bigint> {
  const units = new Map<string, bigint>();
  for (const [resource, { nano }] of amounts) {
    const unit = resource === "cpu" ? 1_000_000n : 1_000_000_000n;
    units.set(resource, (nano + unit - 1n) / unit);
  }
  return units;
}

export function allocatableOf({ status }: Node): Units {
  return inUnits(amountsOf(status?.allocatable));
}

export function demandOfSpec(
  spec: PodSpec,
  requestsOf?: (container: Container) => Quantities,
): Demand {
  const { initContainers = [], containers, overhead } = spec;
  const requests = addTo(podAmounts(spec, "requests", requestsOf), amountsOf(overhead));
  const lasting = [...initContainers.filter(isSidecar), ...containers];
  const hostPorts = lasting.flatMap(({ ports = [] }) => ports.filter((port) => port.hostPort));
  return { amounts: new Map([["pods", 1n], ...inUnits(requests)]), hostPorts };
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
    for (const [resource, units] of amounts) this.#amounts.set(resource, this.of(resource) + units);
    if (hostPorts.length > 0) this.#hostPorts = [...this.#hostPorts, ...hostPorts];
  }

  /** Takes the very object that was added. */
  remove({ amounts, hostPorts }: Demand): void {
    for (const [resource, units] of amounts) this.#amounts.set(resource, this.of(resource) - units);
    if (hostPorts.length === 0) return;
    this.#hostPorts = this.#hostPorts.filter((port) => !hostPorts.includes(port));
  }

  /** The resources of which too little is left for one more demand. */
  shortages({ amounts }: Demand, allocatable: Units): Shortage[] {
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
