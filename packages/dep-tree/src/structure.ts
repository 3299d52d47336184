import {
  checkIterable,
  checkOptions,
  describeType,
  invalidArgument,
  SlipwayError,
} from "@slipway/core";
import sortedBtree from "sorted-btree";
import { DependencyCycleError } from "./errors.js";
import { type Link, LinkTable, Network } from "./links.js";
import { attachPreferred } from "./preferred.js";
import { prerequisitesFirst } from "./traversal.js";
import type { Group, Milestone, Vertex } from "./vertex.js";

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
  readonly keys: Key[] = [];
  readonly groups: readonly Group[];
  readonly table: LinkTable;
  /** The links in force. */
  readonly network: Network;
  readonly dropped: ReadonlySet<Link>;
  readonly isDescending: boolean;
  readonly describe: (key: Key) => string;
  readonly #vertices = new Map<Key, Vertex>();
  readonly #groupsByVertex: Group[] = [];

  constructor(options: GraphOptions<Key>) {
    checkOptions(options, { describe: "function" });
    checkIterable("nodes", options?.nodes);
    const { nodes, edges = [], describe = String } = options;
    checkIterable("edges", edges);
    this.describe = describe;
    this.isDescending = isDescending(options.groupOrder ?? "ascending");
    this.groups = this.#addNodes(nodes);
    this.table = new LinkTable(Array.isArray(edges) ? edges.length : 0);
    for (const edge of edges) this.#addEdge(edge);
    this.table.joinRepeats(this.keys.length);
    this.network = new Network(this.table, this.keys.length);
    const { hasPreferred } = this.#attachRequired();
    const opposesGroups = (link: Link): boolean => this.#opposesGroups(link);
    this.dropped = hasPreferred ? attachPreferred(this.network, opposesGroups) : new Set();
  }

  has(key: Key): boolean {
    return this.#vertices.has(key);
  }

  vertex(key: Key): Vertex {
    const vertex = this.#vertices.get(key);
    if (vertex !== undefined) return vertex;
    const message = `${this.describe(key)} is not in the graph. List it among the nodes.`;
    throw new SlipwayError("UNKNOWN_KEY", message);
  }

  keyOf(vertex: Vertex): Key {
    return this.keys[vertex] as Key;
  }

  keysOf(vertices: Iterable<Vertex>): Key[] {
    return [...vertices].map((vertex) => this.keyOf(vertex));
  }

  groupOf(vertex: Vertex): Group {
    return this.#groupsByVertex[vertex] as Group;
  }

  /** In the order given, with one link for each pair of keys. */
  linksInForce(): Link[] {
    return this.table.distinct().filter((link) => !this.dropped.has(link));
  }

  #addNodes(nodes: Iterable<GraphNode<Key>>): Group[] {
    const byNumber = new BTree<number, Group>(undefined, (a, b) => a - b);
    let group: Group | undefined;
    for (const node of nodes) {
      const number = this.#groupNumber(node);
      const vertex = this.keys.push(node.key) - 1;
      if (this.#vertices.set(node.key, vertex).size === vertex) {
        throw new SlipwayError("DUPLICATE_KEY", `${this.describe(node.key)} is listed twice.`);
      }
      if (group?.number !== number) group = byNumber.get(number);
      if (!group) {
        group = { number, members: [], rank: 0, previous: undefined, next: undefined };
        byNumber.set(number, group);
      }
      group.members.push(vertex);
      this.#groupsByVertex.push(group);
    }
    const groups = this.isDescending ? byNumber.valuesArray().reverse() : byNumber.valuesArray();
    for (const [rank, each] of groups.entries()) {
      each.rank = rank;
      each.previous = groups[rank - 1];
      each.next = groups[rank + 1];
    }
    return groups;
  }

  #groupNumber(node: GraphNode<Key>): number {
    if (typeof node !== "object" || node === null || !("key" in node)) {
      throw invalidArgument("A node", "an object with a key", node);
    }
    const { key, group = 0 } = node;
    if (Number.isSafeInteger(group)) return group;
    const message = `The group of ${this.describe(key)} must be an integer, got ${describeType(group)}.`;
    throw new SlipwayError("INVALID_GROUP", message);
  }

  #addEdge(edge: GraphEdge<Key>): void {
    const isObject = typeof edge === "object" && edge !== null;
    if (!(isObject && "dependent" in edge && "prerequisite" in edge)) {
      throw invalidEdge(
        `An edge must have a dependent and a prerequisite, got ${describeType(edge)}.`,
      );
    }
    const { dependent, prerequisite, until = "ready" } = edge;
    const preferred = edge.preferred ?? false;
    if (typeof preferred !== "boolean") {
      throw invalidEdge(`preferred must be a boolean, got ${describeType(preferred)}.`);
    }
    if (until !== "ready" && until !== "applied") {
      throw invalidEdge(
        `${this.describe(dependent)} must wait until "applied" or "ready", not "${until}".`,
      );
    }
    // The edges of one dependent mostly come together, which saves a third of the lookups.
    const last = this.table.size > 0 ? this.table.dependent(this.table.size - 1) : undefined;
    const from =
      last !== undefined && this.keyOf(last) === dependent ? last : this.vertex(dependent);
    this.table.add(from, this.vertex(prerequisite), until, preferred);
  }

  #attachRequired(): { hasPreferred: boolean } {
    const { table, network } = this;
    let hasPreferred = false;
    let looksAhead = false;
    for (let link = 0; link < table.size; link++) {
      if (table.isRepeat(link)) continue;
      if (table.isPreferred(link)) {
        hasPreferred = true;
        continue;
      }
      if (this.groups.length > 1 && this.#opposesGroups(link)) {
        const advice = "The second is in a later group than the first: change one of their groups.";
        throw this.#cycleError([table.dependent(link), table.prerequisite(link)], advice);
      }
      looksAhead ||= table.prerequisite(link) >= table.dependent(link);
      network.attach(link);
    }
    // No link opposes the groups, so a cycle would lie within one group and consist of links alone.
    // It would need a link to a key that is not listed earlier.
    if (looksAhead) {
      prerequisitesFirst(this.keys.keys(), network.upstream, (cycle) => {
        throw this.#cycleError(cycle, "Remove one of these dependencies.");
      });
    }
    return { hasPreferred };
  }

  #opposesGroups(link: Link): boolean {
    const { table } = this;
    return this.groupOf(table.prerequisite(link)).rank > this.groupOf(table.dependent(link)).rank;
  }

  #cycleError(cycle: readonly Vertex[], advice: string): DependencyCycleError<Key> {
    const describe = (key: Key): string => {
      const name = this.describe(key);
      const { number } = this.groupOf(this.vertex(key));
      return this.groups.length > 1 ? `${name} (group ${number})` : name;
    };
    return new DependencyCycleError(this.keysOf(cycle), describe, advice);
  }
}

function invalidEdge(message: string): SlipwayError<"INVALID_EDGE"> {
  return new SlipwayError("INVALID_EDGE", message);
}

function isDescending(groupOrder: string): boolean {
  if (groupOrder === "ascending" || groupOrder === "descending") return groupOrder === "descending";
  throw invalidArgument("groupOrder", '"ascending" or "descending"', groupOrder);
}
