// Decides what becomes of one Pod that waits for a Node.
import type { LiveClaim } from "../shared/volumes.js";
import {
  allOf,
  asItIs,
  type Filter,
  mindingNominees,
  mismatch,
  nodeFilter,
  noNodes,
  type Rejection,
  summarize,
} from "./filters.js";
import type { Fleet, Host } from "./fleet.js";
import { neighbourRules, type Rule } from "./neighbours.js";
import { type BudgetsIn, preempt } from "./preemption.js";
import type { Resident } from "./resident.js";
import { bestOf, hasPreferences, softTaintsOn } from "./scores.js";
import { type Storage, volumeNeeds } from "./volumes.js";

/** For a Pod without preferences, the search ends at this many Nodes that fit. */
const ENOUGH_HOSTS = 16;
const NOT_NAMED = mismatch("node(s) didn't satisfy plugin(s) [NodeAffinity]");
const NO_DEVICES = mismatch("cannot allocate all claims");

export type World = Readonly<{ fleet: Fleet; storage: Storage; budgetsIn: BudgetsIn }>;

/** What a Pod waits for, beside any change to a Node or to its own claims. */
export type Obstacle = Readonly<{
  message: string;
  /** Whether it might help if any Pod left its Node. */
  lacksRoom: boolean;
  rules: readonly Rule[];
}>;

export type Verdict = Readonly<
  | { outcome: "bind"; nodeName: string }
  | { outcome: "await-volumes"; nodeName: string; claims: readonly LiveClaim[] }
  | {
      outcome: "unschedulable";
      obstacle: Obstacle;
      nominatedNodeName: string;
      victims: readonly Resident[];
    }
>;

/** `turn` counts the calls, so that each begins its search at other Nodes. */
export function judge(resident: Resident, world: World, turn: number): Verdict {
  const { fleet, storage, budgetsIn } = world;
  const total = fleet.hosts.length;
  if (total === 0) return hopeless("no nodes available to schedule pods");
  const volumes = volumeNeeds(resident, fleet, storage);
  if (typeof volumes === "string") {
    const preemption = noNodes(total, `${total} Preemption is not helpful for scheduling`);
    return hopeless(`${noNodes(total, volumes)} preemption: ${preemption}`);
  }

  const rules = neighbourRules(resident, fleet);
  const filters = [nodeFilter(resident), ...volumes.filters, ...rules.map((it) => it.filter)];
  // No device is ever allocated here, as in a cluster that has no driver for any.
  if (resident.pod.spec.resourceClaims) filters.push(() => NO_DEVICES);
  const filter = mindingNominees(resident, allOf(filters));
  const { fitting, rejected } = search(resident, fleet, filter, turn);
  const nodeName = bestOf(fitting, resident, fleet)?.name;
  if (nodeName) {
    const claims = volumes.unbound;
    return claims.length > 0
      ? { outcome: "await-volumes", nodeName, claims }
      : { outcome: "bind", nodeName };
  }

  const rejections = new Map(fleet.hosts.map((host) => [host, rejected.get(host) ?? NOT_NAMED]));
  const reasons = [...rejections.values()];
  const { whyNoVictims, ...preemption } = preempt(resident, rejections, filter, budgetsIn);
  const message =
    summarize(reasons) +
    (whyNoVictims ? ` no new claims to deallocate, preemption: ${whyNoVictims}` : "");
  const lacksRoom = reasons.some(({ isCrowding }) => isCrowding) || resident.claims.length > 0;
  return { outcome: "unschedulable", obstacle: { message, lacksRoom, rules }, ...preemption };
}

function hopeless(message: string): Verdict {
  const obstacle = { message, lacksRoom: false, rules: [] };
  return { outcome: "unschedulable", obstacle, nominatedNodeName: "", victims: [] };
}

function search(resident: Resident, fleet: Fleet, filter: Filter, turn: number) {
  const rejected = new Map<Host, Rejection>();
  const nominated = fleet.host(resident.nominatedNodeName);
  if (nominated && !filter(asItIs(nominated))) return { fitting: [nominated], rejected };

  const hosts = namedHosts(resident, fleet) ?? fleet.hosts;
  const fitting: Host[] = [];
  let wanted = hasPreferences(resident) ? Infinity : ENOUGH_HOSTS;
  const first = hosts.length > wanted ? turn * wanted : 0;
  for (let step = 0; step < hosts.length && wanted > 0; step++) {
    const host = hosts[(first + step) % hosts.length] as Host;
    const rejection = filter(asItIs(host));
    if (rejection) {
      rejected.set(host, rejection);
      continue;
    }
    fitting.push(host);
    if (softTaintsOn(host, resident) === 0) wanted--;
  }
  return { fitting, rejected };
}

/** The only Nodes that the Pod's affinity allows, if it names them, as a DaemonSet's Pods do. */
function namedHosts({ pod: { spec } }: Resident, fleet: Fleet): Host[] | undefined {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const names = required?.nodeSelectorTerms.map(
    ({ matchFields }) => matchFields?.find(({ operator }) => operator === "In")?.values,
  );
  if (!names?.every((values) => values !== undefined)) return undefined;
  return [...new Set(names.flat())].flatMap((name) => fleet.host(name) ?? []);
}
