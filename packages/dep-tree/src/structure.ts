import { SlipwayError } from "@slipway/core";
import sortedBtree from "sorted-btree";
import { DependencyCycleError } from "./errors.js";
import { closesCycle, cycleComponents, prerequisitesFirst } from "./traversal.js";
import { attach, type Group, type Link, type Milestone, NO_LINKS, type Vertex } from "./vertex.js";

// The library is CommonJS: Node gives its exports object, where some bundlers give the class.
const BTree = sortedBtree.default ?? sortedBtree;

export type GraphNode<Key> = Readonly<{
  key: Key;
  /** An integer, 0 by default. A key waits until all of the nearest earlier group are ready. */
  group?: number;
}>;

export type GraphEdge<Key> = Readonly<{
  dependent: Key;
  prerequisite: Key;
  /** Default `ready`. */
  until?: Milestone;
  /** A preferred edge is dropped if it would form a cycle. Of two such, the later gives way. */
  preferred?: boolean;
}>;

export type GraphOptions<Key> = Readonly<{
  nodes: Iterable<GraphNode<Key>>;
  edges?: Iterable<GraphEdge<Key>>;
  /** Default `ascending`: the lowest group goes first. */
  groupOrder?: "ascending" | "descending";
  /** Names a key in errors and drawings. Default `String`. */
  describe?: (key: Key) => string;
}>;

/** The checked, acyclic form of a graph. It does not change once it is built. */
export class Structure<Key> {
  readonly vertices = new Map<Key, Vertex<Key>>();
  readonly groups: readonly Group<Key>[];
  /** In the order given, with one link for each pair of keys. */
  readonly links: readonly Link<Key>[];
  readonly dropped = new Set<Link<Key>>();
  readonly isDescending: boolean;
  readonly describe: (key: Key) => string;

  constructor({ nodes, edges = [], groupOrder, describe = String }: GraphOptions<Key>) {
    this.describe = describe;
    this.isDescending = groupOrder === "descending";
    this.groups = this.#addNodes(nodes);
    const given = Array.from(edges, (edge) => this.#resolve(edge));
    const links = joinRepeats(given, this.vertices.size);
    this.#attachRequired(links.filter((link) => !link.preferred));
    if (links.some((link) => link.preferred)) this.#attachPreferred(links);
    this.links = without(links, this.dropped);
  }

  vertex(key: Key): Vertex<Key> {
    const vertex = this.vertices.get(key);
    if (vertex) return vertex;
    const message = `${this.describe(key)} is not in the graph. List it among the nodes.`;
    throw new SlipwayError("UNKNOWN_KEY", message);
  }

  #addNodes(nodes: Iterable<GraphNode<Key>>): Group<Key>[] {
    const byNumber = new BTree<number, Group<Key>>(undefined, (a, b) => a - b);
    let group: Group<Key> | undefined;
    for (const { key, group: number = 0 } of nodes) {
      if (!Number.isSafeInteger(number)) {
        const message = `The group of ${this.describe(key)} must be an integer, got ${number}.`;
        throw new SlipwayError("INVALID_GROUP", message);
      }
      if (this.vertices.has(key)) {
        throw new SlipwayError("DUPLICATE_KEY", `${this.describe(key)} is listed twice.`);
      }
      if (group?.number !== number) group = byNumber.get(number);
      if (!group) {
        group = { number, members: [], rank: 0, previous: undefined, next: undefined };
        byNumber.set(number, group);
      }
      const vertex = {
        key,
        index: this.vertices.size,
        group,
        prerequisites: NO_LINKS,
        dependents: NO_LINKS,
      };
      this.vertices.set(key, vertex);
      group.members.push(vertex);
    }
    const groups = this.isDescending ? byNumber.valuesArray().reverse() : byNumber.valuesArray();
    for (const [rank, each] of groups.entries()) {
      each.rank = rank;
      each.previous = groups[rank - 1];
      each.next = groups[rank + 1];
    }
    return groups;
  }

  #resolve({
    dependent,
    prerequisite,
    until = "ready",
    preferred = false,
  }: GraphEdge<Key>): Link<Key> {
    if (until !== "ready" && until !== "applied") {
      const message = `${this.describe(dependent)} must wait until "applied" or "ready", not "${until}".`;
      throw new SlipwayError("INVALID_EDGE", message);
    }
    return {
      dependent: this.vertex(dependent),
      prerequisite: this.vertex(prerequisite),
      until,
      preferred,
    };
  }

  #attachRequired(links: readonly Link<Key>[]): void {
    for (const link of links) {
      if (opposesGroups(link)) {
        const advice = "The second is in a later group than the first: change one of their groups.";
        throw this.#cycleError([link.dependent, link.prerequisite], advice);
      }
      attach(link);
    }
    // No link opposes the groups, so a cycle would lie within one group and consist of links alone.
    // It would need a link to a key that is not listed earlier.
    if (links.every((link) => link.prerequisite.index < link.dependent.index)) return;
    prerequisitesFirst(this.vertices.values(), {
      vertexCount: this.vertices.size,
      onCycle: (cycle) => {
        throw this.#cycleError(cycle, "Remove one of these dependencies.");
      },
    });
  }

  #attachPreferred(links: readonly Link<Key>[]): void {
    const components = cycleComponents(
      links.filter((link) => !opposesGroups(link)),
      this.vertices.size,
    );
    for (const link of links.filter(({ preferred }) => preferred)) {
      // Most links lie on no cycle even with all the others in place, and need no search.
      const component = components.get(link.dependent);
      const inScope = (vertex: Vertex<Key>): boolean => components.get(vertex) === component;
      const givesWay =
        opposesGroups(link) || (inScope(link.prerequisite) && closesCycle(link, inScope));
      if (givesWay) this.dropped.add(link);
      else attach(link);
    }
  }

  #cycleError(cycle: readonly Vertex<Key>[], advice: string): DependencyCycleError<Key> {
    const describe = (key: Key): string => {
      const name = this.describe(key);
      return this.groups.length > 1 ? `${name} (group ${this.vertex(key).group.number})` : name;
    };
    return new DependencyCycleError(
      cycle.map(({ key }) => key),
      describe,
      advice,
    );
  }
}

function opposesGroups<Key>({ dependent, prerequisite }: Link<Key>): boolean {
  return prerequisite.group.rank > dependent.group.rank;
}

/** Links between the same two keys become the first of them, as strict as the strictest. */
function joinRepeats<Key>(links: Link<Key>[], vertexCount: number): Link<Key>[] {
  const repeats = new Set<Link<Key>>();
  // With each dependent's links side by side, a repeat is the latest link to its prerequisite.
  const latest = new Array<Link<Key> | undefined>(vertexCount);
  for (const link of links.toSorted((a, b) => a.dependent.index - b.dependent.index)) {
    const known = latest[link.prerequisite.index];
    if (known?.dependent === link.dependent) {
      known.preferred &&= link.preferred;
      if (link.until === "ready") known.until = "ready";
      repeats.add(link);
    } else {
      latest[link.prerequisite.index] = link;
    }
  }
  return without(links, repeats);
}

function without<T>(items: T[], unwanted: ReadonlySet<T>): T[] {
  return unwanted.size === 0 ? items : items.filter((item) => !unwanted.has(item));
}
