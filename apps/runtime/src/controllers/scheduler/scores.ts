// Which of the Nodes that fit is best.
import { matchesNodeTerm, untoleratedTaints } from "../shared/placement.js";
import type { Fleet, Host } from "./fleet.js";
import { headcountOf, isBinding, spreadOf } from "./neighbours.js";
import type { Resident } from "./resident.js";

/** Higher is better, on any scale. Undefined if the Pod has no such wish. */
type Score = ((host: Host) => number) | undefined;
type Scorer = (resident: Resident, fleet: Fleet) => Score;

function sumOf<Item>(items: readonly Item[], score: (item: Item, host: Host) => number): Score {
  if (items.length === 0) return undefined;
  return (host) => items.reduce((sum, item) => sum + score(item, host), 0);
}

export function softTaintsOn({ node }: Host, { pod }: Resident): number {
  return untoleratedTaints(pod.spec, node, ["PreferNoSchedule"]).length;
}

function nodePreferences({ pod }: Resident) {
  return pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
}

/** Whether the best Node may be a rare one, so that all must be looked at. */
export function hasPreferences(resident: Resident): boolean {
  const { preferred, spread } = resident.terms;
  return nodePreferences(resident).length + preferred.length > 0 || !spread.every(isBinding);
}

const fewSoftTaints: Scorer = (resident) => (host) => -softTaintsOn(host, resident);

const preferredNodes: Scorer = (resident) =>
  sumOf(nodePreferences(resident), ({ preference, weight }, { node }) =>
    matchesNodeTerm(preference, node) ? weight : 0,
  );

const preferredNeighbours: Scorer = ({ terms }, fleet) =>
  sumOf(
    terms.preferred.map((term) => ({ weight: term.weight, headcount: headcountOf(term, fleet) })),
    ({ weight, headcount }, host) => weight * (headcount.around(host) ?? 0),
  );

/** By the Pod's own constraints or, if it has none, away from the other Pods of its owner. */
const evenSpread: Scorer = (resident, fleet) => {
  const { terms, ownerUid } = resident;
  if (terms.spread.length === 0)
    return ownerUid ? (host) => -host.byOwner.get(ownerUid) : undefined;
  const wishes = terms.spread.filter((term) => !isBinding(term));
  const headcounts = wishes.map((term) => {
    const { headcount } = spreadOf(term, resident, fleet);
    return { headcount, most: Math.max(0, ...Array.from(headcount.byDomain, ([, it]) => it)) };
  });
  // A Node that is in no domain comes last.
  return sumOf(headcounts, ({ headcount, most }, host) => -(headcount.around(host) ?? most + 1));
};

const leastUsed: Scorer = () =>
  sumOf(["cpu", "memory", "pods"], (resource, { usage, allocatable }) => {
    const capacity = Number(allocatable.get(resource) ?? 0);
    return capacity > 0 ? -Number(usage.of(resource)) / capacity : -1;
  });

/** The weights are Kubernetes' defaults. */
const SCORERS: readonly (readonly [Scorer, number])[] = [
  [fewSoftTaints, 3],
  [preferredNodes, 2],
  [preferredNeighbours, 2],
  [evenSpread, 2],
  [leastUsed, 1],
];

/** Each score is scaled to run from 0 to its weight. The first Node wins a tie. */
export function bestOf(hosts: readonly Host[], resident: Resident, fleet: Fleet): Host | undefined {
  if (hosts.length <= 1) return hosts[0];
  let totals = hosts.map(() => 0);
  for (const [scorer, weight] of SCORERS) {
    const score = scorer(resident, fleet);
    if (!score) continue;
    const scores = hosts.map(score);
    const lowest = Math.min(...scores);
    const range = Math.max(...scores) - lowest || 1;
    totals = totals.map((total, at) => total + (weight * ((scores[at] ?? 0) - lowest)) / range);
  }
  return hosts[totals.indexOf(Math.max(...totals))];
}
