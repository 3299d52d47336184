// Why a Pod cannot go on a Node. The words are Kubernetes', since people search for them.

import { Tally } from "../../conventions/tally.js";
import { selectsNode, tolerates, untoleratedTaints } from "../shared/placement.js";
import type { Usage } from "../shared/room.js";
import type { Host } from "./fleet.js";
import type { Resident } from "./resident.js";

/** A Node as it would be if some Pods joined it and others left. `usage` allows for both. */
export type Trial = Readonly<{
  host: Host;
  usage: Usage;
  joined: readonly Resident[];
  left: ReadonlySet<Resident>;
}>;

export type Rejection = Readonly<{
  reasons: readonly string[];
  /** Whether it would help if Pods left the Node. */
  isCrowding: boolean;
}>;

export type Filter = (trial: Trial) => Rejection | undefined;

export const crowding = (...reasons: string[]): Rejection => ({ reasons, isCrowding: true });
export const mismatch = (...reasons: string[]): Rejection => ({ reasons, isCrowding: false });

const CORDON = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };
const CORDONED = mismatch("node(s) were unschedulable");
const TAINTED = mismatch("node(s) had untolerated taint(s)");
const NOT_SELECTED = mismatch("node(s) didn't match Pod's node affinity/selector");
const PORTS_TAKEN = crowding("node(s) didn't have free ports for the requested pod ports");

/** The checks that concern the Node alone, and the room on it. */
export function nodeFilter({ pod: { spec }, demand }: Resident): Filter {
  const ignoresCordon = spec.tolerations?.some((toleration) => tolerates(toleration, CORDON));
  return ({ host: { node, allocatable }, usage }) => {
    if (node.spec?.unschedulable && !ignoresCordon) return CORDONED;
    if (untoleratedTaints(spec, node).length > 0) return TAINTED;
    if (!selectsNode(spec, node)) return NOT_SELECTED;
    if (!usage.hasPortsFor(demand)) return PORTS_TAKEN;
    const shortages = usage.shortages(demand, allocatable);
    if (shortages.length === 0) return undefined;
    return {
      reasons: shortages.map(({ resource }) =>
        resource === "pods" ? "Too many pods" : `Insufficient ${resource}`,
      ),
      isCrowding: shortages.every(({ requested, capacity }) => requested <= capacity),
    };
  };
}

/** Gives the first rejection. */
export function allOf(filters: readonly Filter[]): Filter {
  return (trial) => {
    for (const filter of filters) {
      const rejection = filter(trial);
      if (rejection) return rejection;
    }
    return undefined;
  };
}

/**
 * Keeps the room of Pods that are nominated to the Node and matter no less. The Pod must also fit
 * without them, since they may never come.
 */
export function mindingNominees(resident: Resident, filter: Filter): Filter {
  return (trial) => {
    if (trial.host.nominees.size === 0) return filter(trial);
    const joined = [...trial.host.nominees].filter(
      (nominee) => nominee !== resident && nominee.priority >= resident.priority,
    );
    const usage = trial.usage.copy();
    for (const { demand } of joined) usage.add(demand);
    return filter({ ...trial, usage, joined }) ?? filter(trial);
  };
}

const NOBODY = new Set<Resident>();

export function asItIs(host: Host): Trial {
  return { host, usage: host.usage, joined: [], left: NOBODY };
}

/** `0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable.` */
export function summarize(rejections: readonly Rejection[]): string {
  const counts = new Tally<string>();
  for (const { reasons } of rejections) {
    for (const reason of reasons) counts.add(reason, 1);
  }
  const parts = Array.from(counts, ([reason, count]) => `${count} ${reason}`);
  return noNodes(rejections.length, parts.sort().join(", "));
}

export function noNodes(total: number, why: string): string {
  return `0/${total} nodes are available: ${why}.`;
}
