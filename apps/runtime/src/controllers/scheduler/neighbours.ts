// Rules about other Pods: affinity, anti-affinity and topology spread.
import { getOwn } from "@slipway/core";
import { Tally } from "../../conventions/tally.js";
import { selectsNode, untoleratedTaints } from "../shared/placement.js";
import type { ByNode } from "./census.js";
import { crowding, type Filter, mismatch, type Trial } from "./filters.js";
import type { Fleet, Host } from "./fleet.js";
import type { Resident } from "./resident.js";
import { type SpreadTerm, selectsPod, type Term } from "./terms.js";

const UNEVEN = "node(s) didn't match pod topology spread constraints";
const SKEWED = crowding(UNEVEN);
const NO_DOMAIN = mismatch(`${UNEVEN} (missing required label)`);
const ALONE = mismatch("node(s) didn't match pod affinity rules");
const REPELS = crowding("node(s) didn't match pod anti-affinity rules");
const IS_REPELLED = crowding("node(s) didn't satisfy existing pods anti-affinity rules");

type Counts = (other: Resident) => boolean;

/** A filter, and the Pods whose coming or going may change its answer. */
export type Rule = Readonly<{ filter: Filter; counts: Counts }>;

function domainOf({ node }: Host, { topologyKey }: Term): string | undefined {
  return getOwn(node.metadata.labels ?? {}, topologyKey);
}

/** How many Pods of some sort each domain of a term's topology has. */
class Headcount {
  readonly byDomain = new Tally<string>();
  readonly counts: Counts;
  readonly #term: Term;

  constructor(
    term: Term,
    byNode: ByNode,
    hostOf: (name: string) => Host | undefined,
    counts: Counts,
  ) {
    this.#term = term;
    this.counts = counts;
    for (const [nodeName, count] of byNode) {
      const host = hostOf(nodeName);
      const domain = host && domainOf(host, term);
      if (domain !== undefined) this.byDomain.add(domain, count);
    }
  }

  /** In the Node's domain. Undefined if it is in none. */
  around(host: Host): number | undefined {
    const domain = domainOf(host, this.#term);
    return domain === undefined ? undefined : this.byDomain.get(domain);
  }

  /** What the trial adds to that. */
  changeIn({ joined, left }: Trial): number {
    return joined.filter(this.counts).length - [...left].filter(this.counts).length;
  }

  in(trial: Trial): number | undefined {
    const count = this.around(trial.host);
    return count === undefined ? undefined : count + this.changeIn(trial);
  }
}

export function headcountOf(term: Term, fleet: Fleet): Headcount {
  const counts = ({ pod }: Resident) => selectsPod(term, pod, fleet.namespaceLabels);
  const byNode = fleet.census.selectedBy(term, "all");
  return new Headcount(term, byNode, (name) => fleet.host(name), counts);
}

/** Counts on the Nodes that are eligible, which are also what gives the domains. */
export function spreadOf(term: SpreadTerm, { pod: { spec }, terms }: Resident, fleet: Fleet) {
  const { nodeAffinityPolicy, nodeTaintsPolicy, whenUnsatisfiable } = term.constraint;
  const peers = terms.spread.filter((it) => it.constraint.whenUnsatisfiable === whenUnsatisfiable);
  const isEligible = (host: Host) =>
    peers.every((peer) => domainOf(host, peer) !== undefined) &&
    (nodeAffinityPolicy === "Ignore" || selectsNode(spec, host.node)) &&
    (nodeTaintsPolicy !== "Honor" || untoleratedTaints(spec, host.node).length === 0);
  const eligible = new Map(fleet.hosts.filter(isEligible).map((host) => [host.name, host]));
  const counts = ({ pod, isTerminating }: Resident) =>
    !isTerminating && selectsPod(term, pod, fleet.namespaceLabels);
  const byNode = fleet.census.selectedBy(term, "staying");
  return {
    headcount: new Headcount(term, byNode, (name) => eligible.get(name), counts),
    domains: new Set(Array.from(eligible.values(), (host) => domainOf(host, term) ?? "")),
  };
}

function spreadRule(term: SpreadTerm, resident: Resident, fleet: Fleet): Rule {
  const { maxSkew, minDomains = 1 } = term.constraint;
  const { headcount, domains } = spreadOf(term, resident, fleet);
  const ascending = Float64Array.from(domains, (domain) => headcount.byDomain.get(domain)).sort();
  const [fewest, nextFewest = Infinity] = domains.size < minDomains ? [0, 0] : ascending;
  const self = Number(headcount.counts(resident));
  const filter: Filter = (trial) => {
    const before = headcount.around(trial.host);
    if (before === undefined) return NO_DOMAIN;
    const here = before + headcount.changeIn(trial);
    const fewestElsewhere = before === fewest ? nextFewest : (fewest ?? 0);
    return here + self - Math.min(here, fewestElsewhere) > maxSkew ? SKEWED : undefined;
  };
  return { filter, counts: headcount.counts };
}

function affinityRule(term: Term, resident: Resident, fleet: Fleet): Rule {
  const headcount = headcountOf(term, fleet);
  const total = [...headcount.byDomain].reduce((sum, [, count]) => sum + count, 0);
  // The first of some Pods that want to be together has nobody to join, and may go anywhere.
  const isFirst = (trial: Trial) =>
    total + headcount.changeIn(trial) === 0 && headcount.counts(resident);
  const filter: Filter = (trial) => {
    const count = headcount.in(trial);
    return count !== undefined && (count > 0 || isFirst(trial)) ? undefined : ALONE;
  };
  return { filter, counts: headcount.counts };
}

/** In the order in which Kubernetes checks them. */
export function neighbourRules(resident: Resident, fleet: Fleet): Rule[] {
  const { spread, affinity, antiAffinity } = resident.terms;
  const barredBy = (headcount: Headcount, rejection = REPELS): Rule => ({
    filter: (trial) => (headcount.in(trial) ? rejection : undefined),
    counts: headcount.counts,
  });
  const repellers = fleet.census.repellersOf(resident).map(({ term, byNode }) => {
    const counts = ({ terms }: Resident) => terms.antiAffinity.some(({ id }) => id === term.id);
    return new Headcount(term, byNode, (name) => fleet.host(name), counts);
  });
  return [
    ...spread.filter(isBinding).map((term) => spreadRule(term, resident, fleet)),
    ...affinity.map((term) => affinityRule(term, resident, fleet)),
    ...antiAffinity.map((term) => barredBy(headcountOf(term, fleet))),
    ...repellers.map((headcount) => barredBy(headcount, IS_REPELLED)),
  ];
}

export function isBinding({ constraint }: SpreadTerm): boolean {
  return constraint.whenUnsatisfiable === "DoNotSchedule";
}
