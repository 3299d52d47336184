import type { Node } from "@slipway/client/kinds";
import { Tally } from "../../conventions/tally.js";
import { allocatableOf, type Units, Usage } from "../shared/room.js";
import { Census } from "./census.js";
import type { Resident } from "./resident.js";
import type { NamespaceLabels } from "./terms.js";

/** The Pods that name a Node, which need not exist. */
type Occupancy = Readonly<{
  residents: Set<Resident>;
  nominees: Set<Resident>;
  usage: Usage;
  byPriority: Tally<number>;
  byOwner: Tally<string | undefined>;
}>;

/** A Node with its Pods. */
export type Host = Occupancy & Readonly<{ name: string; node: Node; allocatable: Units }>;

/** The scheduler's picture of the cluster. Each change costs the same, however many Pods there are. */
export class Fleet {
  readonly census: Census;
  readonly namespaceLabels: NamespaceLabels;
  readonly #residents = new Map<string, Resident>();
  readonly #occupancies = new Map<string, Occupancy>();
  readonly #hosts = new Map<string, Host>();
  /** By `namespace/name`: how many placed Pods use the claim. */
  readonly #claimUsers = new Tally<string>();
  #hostList: Host[] | undefined;

  constructor(namespaceLabels: NamespaceLabels) {
    this.namespaceLabels = namespaceLabels;
    this.census = new Census(namespaceLabels);
  }

  get hosts(): readonly Host[] {
    this.#hostList ??= [...this.#hosts.values()];
    return this.#hostList;
  }

  host(name: string): Host | undefined {
    return this.#hosts.get(name);
  }

  resident(key: string): Resident | undefined {
    return this.#residents.get(key);
  }

  isClaimInUse(key: string): boolean {
    return this.#claimUsers.get(key) > 0;
  }

  setNode(name: string, node: Node | undefined): void {
    this.#hostList = undefined;
    if (node) {
      const allocatable = allocatableOf(node);
      this.#hosts.set(name, { ...this.#occupancyOf(name), name, node, allocatable });
    } else {
      this.#hosts.delete(name);
      this.#dropIfUnused(name);
    }
  }

  setResident(key: string, resident: Resident | undefined): void {
    const old = this.#residents.get(key);
    this.census.replace(old, resident);
    if (old) this.#seat(old, -1);
    if (resident) this.#seat(resident, 1);
    if (resident) this.#residents.set(key, resident);
    else this.#residents.delete(key);
  }

  #seat(resident: Resident, sign: 1 | -1): void {
    const { nodeName, nominatedNodeName, namespace } = resident;
    const name = nodeName || nominatedNodeName;
    if (!name) return;
    const { residents, nominees, usage, byPriority, byOwner } = this.#occupancyOf(name);
    const members = nodeName ? residents : nominees;
    if (sign > 0) members.add(resident);
    else members.delete(resident);
    if (nodeName) {
      if (sign > 0) usage.add(resident.demand);
      else usage.remove(resident.demand);
      byPriority.add(resident.priority, sign);
      byOwner.add(resident.ownerUid, sign);
      for (const claim of resident.claims) this.#claimUsers.add(`${namespace}/${claim}`, sign);
    }
    this.#dropIfUnused(name);
  }

  #occupancyOf(name: string): Occupancy {
    const occupancy = this.#occupancies.get(name) ?? {
      residents: new Set(),
      nominees: new Set(),
      usage: new Usage(),
      byPriority: new Tally(),
      byOwner: new Tally(),
    };
    this.#occupancies.set(name, occupancy);
    return occupancy;
  }

  #dropIfUnused(name: string): void {
    const { residents, nominees } = this.#occupancyOf(name);
    if (!this.#hosts.has(name) && residents.size + nominees.size === 0) {
      this.#occupancies.delete(name);
    }
  }
}
