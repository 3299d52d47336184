import { BiMultimap, formatSelector, type Key, type Selector } from "@slipway/bimultimap";
import { Tally } from "../../conventions/tally.js";
import type { Resident } from "./resident.js";
import { allTerms, coversNamespace, type NamespaceLabels, type Term } from "./terms.js";

/** Numbers of Pods by the name of their Node. Those that have none are under "". */
export type ByNode = Iterable<readonly [nodeName: string, count: number]>;

/** The Pods that have one required anti-affinity term. */
type Repellers = Readonly<{ term: Term; byNode: Tally<string> }>;

/** The Pods that one selector matches. It is named by the selector's text. */
type Group = Key & {
  /** How many terms have the selector. The group goes with the last. */
  users: number;
  readonly byNamespace: Map<string, { all: Tally<string>; staying: Tally<string> }>;
  /** By the id of a term that has this selector. */
  readonly repellers: Map<string, Repellers>;
};

/**
 * Keeps count, by Node, of the Pods that each selector in any Pod's terms matches. So judging a
 * term takes time by the number of Nodes, and not of Pods.
 */
export class Census {
  readonly #index = new BiMultimap<Resident, Group>();
  readonly #labelsOf: NamespaceLabels;

  constructor(labelsOf: NamespaceLabels) {
    this.#labelsOf = labelsOf;
  }

  /** Either may be absent. If both are there, they have one name. */
  replace(old: Resident | undefined, next: Resident | undefined): void {
    // This comes first, so that a group which both use is not counted afresh.
    for (const { selector } of next ? allTerms(next.terms) : []) this.#groupOf(selector).users++;
    if (old) this.#record(old, -1);
    if (next) {
      this.#index.put(next, next.pod.metadata.labels);
      this.#record(next, 1);
    } else if (old) {
      this.#index.delete(old);
    }
    for (const { selector } of old ? allTerms(old.terms) : []) {
      const group = this.#groupOf(selector);
      if (--group.users === 0) this.#index.deleteSelector(group);
    }
  }

  /** Where the Pods are that a resident's term selects. `staying` leaves out terminating ones. */
  selectedBy(term: Term, which: "all" | "staying"): ByNode {
    const { byNamespace } = this.#groupOf(term.selector);
    const listed = term.scopes.find(({ selector }) => selector.matchesNothing)?.names;
    return [...new Set(listed ?? byNamespace.keys())]
      .filter((namespace) => coversNamespace(term, namespace, this.#labelsOf))
      .flatMap((namespace) => [...(byNamespace.get(namespace)?.[which] ?? [])]);
  }

  /** The Pods whose anti-affinity selects this one. */
  repellersOf(resident: Resident): Repellers[] {
    return (this.#index.reverseSelect(resident) ?? [])
      .flatMap(({ repellers }) => [...repellers.values()])
      .filter(({ term }) => coversNamespace(term, resident.namespace, this.#labelsOf));
  }

  #groupOf(selector: Selector): Group {
    const key = { namespace: "", name: formatSelector(selector) };
    const known = this.#index.getSelector(key);
    if (known) return known;
    const group: Group = { ...key, users: 0, byNamespace: new Map(), repellers: new Map() };
    this.#index.putSelector(group, selector, { allNamespaces: true });
    for (const member of this.#index.select(group) ?? []) count(group, member, 1);
    return group;
  }

  #record(resident: Resident, sign: 1 | -1): void {
    for (const group of this.#index.reverseSelect(resident) ?? []) count(group, resident, sign);
    for (const term of resident.terms.antiAffinity) {
      const { repellers } = this.#groupOf(term.selector);
      const entry = repellers.get(term.id) ?? { term, byNode: new Tally() };
      entry.byNode.add(resident.nodeName, sign);
      if (entry.byNode.size > 0) repellers.set(term.id, entry);
      else repellers.delete(term.id);
    }
  }
}

function count({ byNamespace }: Group, member: Resident, sign: 1 | -1): void {
  const { namespace, nodeName, isTerminating } = member;
  const counts = byNamespace.get(namespace) ?? { all: new Tally(), staying: new Tally() };
  counts.all.add(nodeName, sign);
  if (!isTerminating) counts.staying.add(nodeName, sign);
  if (counts.all.size > 0) byNamespace.set(namespace, counts);
  else byNamespace.delete(namespace);
}
