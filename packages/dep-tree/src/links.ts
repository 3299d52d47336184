// Single edges, in flat arrays. As objects they would take five times the memory, and a large graph
// would spend most of its time in the garbage collector.
import type { Milestone, Vertex } from "./vertex.js";

/** An edge's place among the edges as given. */
export type Link = number;

/** Ends a list of links. */
export const END: Link = -1;

const DEPENDENT = 0;
const PREREQUISITE = 1;
const FLAGS = 2;
const ROW_LENGTH = 3;

const UNTIL_READY = 1;
const REQUIRED = 2;
const REPEAT = 4;

export class LinkTable {
  size = 0;
  /** False if no link waits only until `applied`, as in most graphs. */
  waitsForApplied = false;
  #rows: Int32Array;
  /** Whether the links came sorted by dependent, as they mostly do. */
  #isByDependent = true;

  /** It grows past `expectedSize` if need be. */
  constructor(expectedSize: number) {
    this.#rows = new Int32Array(ROW_LENGTH * Math.max(expectedSize, 1));
  }

  add(dependent: Vertex, prerequisite: Vertex, until: Milestone, isPreferred: boolean): void {
    if (this.size > 0 && dependent < this.dependent(this.size - 1)) this.#isByDependent = false;
    if (until === "applied") this.waitsForApplied = true;
    const row = ROW_LENGTH * this.size++;
    if (row === this.#rows.length) {
      const grown = new Int32Array(2 * row);
      grown.set(this.#rows);
      this.#rows = grown;
    }
    this.#rows[row + DEPENDENT] = dependent;
    this.#rows[row + PREREQUISITE] = prerequisite;
    this.#rows[row + FLAGS] = (until === "ready" ? UNTIL_READY : 0) | (isPreferred ? 0 : REQUIRED);
  }

  dependent(link: Link): Vertex {
    return this.#cell(link, DEPENDENT);
  }

  prerequisite(link: Link): Vertex {
    return this.#cell(link, PREREQUISITE);
  }

  until(link: Link): Milestone {
    return this.#cell(link, FLAGS) & UNTIL_READY ? "ready" : "applied";
  }

  isPreferred(link: Link): boolean {
    return (this.#cell(link, FLAGS) & REQUIRED) === 0;
  }

  /** Whether an earlier link between the same two keys stands for this one. */
  isRepeat(link: Link): boolean {
    return (this.#cell(link, FLAGS) & REPEAT) !== 0;
  }

  /** Every link that is no repeat. */
  distinct(): Link[] {
    return Array.from({ length: this.size }, (_, link) => link).filter(
      (link) => !this.isRepeat(link),
    );
  }

  /** Links between the same two keys become the first of them, as strict as the strictest. */
  joinRepeats(vertexCount: number): void {
    // Dependent by dependent, a repeat is of the latest link to its prerequisite.
    const latest = new Int32Array(vertexCount).fill(END);
    const order = this.#isByDependent ? undefined : this.#sortedByDependent(vertexCount);
    for (let at = 0; at < this.size; at++) {
      const link = order ? (order[at] as Link) : at;
      const known = latest[this.prerequisite(link)] as Link;
      if (known === END || this.dependent(known) !== this.dependent(link)) {
        latest[this.prerequisite(link)] = link;
      } else {
        this.#addFlags(known, this.#cell(link, FLAGS));
        this.#addFlags(link, REPEAT);
      }
    }
  }

  #sortedByDependent(vertexCount: number): Link[] {
    const lists = new Adjacency(this, vertexCount, "upstream");
    for (let link = 0; link < this.size; link++) lists.add(link);
    const sorted: Link[] = [];
    for (let vertex = 0; vertex < vertexCount; vertex++) {
      for (let link = lists.first(vertex); link !== END; link = lists.next(link)) sorted.push(link);
    }
    return sorted;
  }

  #cell(link: Link, column: number): number {
    return this.#rows[ROW_LENGTH * link + column] as number;
  }

  #addFlags(link: Link, flags: number): void {
    this.#rows[ROW_LENGTH * link + FLAGS] = this.#cell(link, FLAGS) | flags;
  }
}

/** For each vertex, the links that lead from it in one direction, in the order of their adding. */
export class Adjacency {
  readonly #table: LinkTable;
  readonly #isUpstream: boolean;
  readonly #first: Int32Array;
  readonly #last: Int32Array;
  readonly #next: Int32Array;

  /** Upstream is from a dependent to its prerequisite. */
  constructor(table: LinkTable, vertexCount: number, direction: "upstream" | "downstream") {
    this.#table = table;
    this.#isUpstream = direction === "upstream";
    this.#first = new Int32Array(vertexCount).fill(END);
    this.#last = new Int32Array(vertexCount);
    this.#next = new Int32Array(table.size).fill(END);
  }

  get vertexCount(): number {
    return this.#first.length;
  }

  add(link: Link): void {
    const from = this.#isUpstream ? this.#table.dependent(link) : this.#table.prerequisite(link);
    if (this.first(from) === END) this.#first[from] = link;
    else this.#next[this.#last[from] as Link] = link;
    this.#last[from] = link;
  }

  first(vertex: Vertex): Link {
    return this.#first[vertex] as Link;
  }

  next(link: Link): Link {
    return this.#next[link] as Link;
  }

  /** Where the link leads. */
  target(link: Link): Vertex {
    return this.#isUpstream ? this.#table.prerequisite(link) : this.#table.dependent(link);
  }

  linksOf(vertex: Vertex): Link[] {
    const links: Link[] = [];
    for (let link = this.first(vertex); link !== END; link = this.next(link)) links.push(link);
    return links;
  }

  targetsOf(vertex: Vertex): Vertex[] {
    return this.linksOf(vertex).map((link) => this.target(link));
  }
}

/** Some links of a table, ready to be followed either way. */
export class Network {
  readonly table: LinkTable;
  readonly upstream: Adjacency;
  readonly downstream: Adjacency;

  constructor(table: LinkTable, vertexCount: number) {
    this.table = table;
    this.upstream = new Adjacency(table, vertexCount, "upstream");
    this.downstream = new Adjacency(table, vertexCount, "downstream");
  }

  attach(link: Link): void {
    this.upstream.add(link);
    this.downstream.add(link);
  }
}
