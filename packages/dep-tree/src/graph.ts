import type { Link } from "./links.js";
import { drawMermaid } from "./mermaid.js";
import { type RunOptions, runSchedule, type Task } from "./run.js";
import { Schedule } from "./schedule.js";
import { type GraphEdge, type GraphOptions, Structure } from "./structure.js";
import { prerequisitesFirst } from "./traversal.js";

/** Keys ordered by groups and by single edges. It is immutable, and is known to have no cycle. */
export class DependencyGraph<Key> {
  readonly #structure: Structure<Key>;

  constructor(options: GraphOptions<Key>) {
    this.#structure = new Structure(options);
  }

  get size(): number {
    return this.#structure.keys.length;
  }

  has(key: Key): boolean {
    return this.#structure.has(key);
  }

  groupOf(key: Key): number {
    return this.#structure.groupOf(this.#structure.vertex(key)).number;
  }

  /** The groups that have keys, first to last. */
  groups(): { group: number; keys: Key[] }[] {
    return this.#structure.groups.map(({ number, members }) => ({
      group: number,
      keys: this.#structure.keysOf(members),
    }));
  }

  /** The single edges that are in force. */
  edges(): Required<GraphEdge<Key>>[] {
    return this.#structure.linksInForce().map((link) => this.#toEdge(link));
  }

  /** The preferred edges that gave way. */
  droppedEdges(): Required<GraphEdge<Key>>[] {
    return Array.from(this.#structure.dropped, (link) => this.#toEdge(link));
  }

  /** What the key waits for directly, by group or by edge. */
  prerequisitesOf(key: Key): Key[] {
    return this.#neighbours(key, "previous", "upstream");
  }

  /** What waits directly for the key, by group or by edge. */
  dependentsOf(key: Key): Key[] {
    return this.#neighbours(key, "next", "downstream");
  }

  /** Every key, after all that it waits for, and otherwise as near as may be to the order given. */
  order(): Key[] {
    const byGroup = this.#structure.groups.flatMap(({ members }) => members);
    return this.#structure.keysOf(prerequisitesFirst(byGroup, this.#structure.network.upstream));
  }

  [Symbol.iterator](): IterableIterator<Key> {
    return this.order().values();
  }

  /** The order for teardown. Read `ready` as "gone": every edge waits for it. */
  reversed(): DependencyGraph<Key> {
    const { keys, isDescending, describe } = this.#structure;
    return new DependencyGraph({
      nodes: keys.map((key) => ({ key, group: this.groupOf(key) })),
      edges: this.edges().map(({ dependent, prerequisite }) => ({
        dependent: prerequisite,
        prerequisite: dependent,
      })),
      groupOrder: isDescending ? "ascending" : "descending",
      describe,
    });
  }

  /** Begins one run through the graph. Runs are independent of one another. */
  schedule(): Schedule<Key> {
    return new Schedule(this.#structure);
  }

  /**
   * Runs a task for each key as soon as it may start, and gives what each returned. A failure stops
   * only what waits for it. The run then ends with a `TasksFailedError`.
   */
  run<Result>(task: Task<Key, Result>, options?: RunOptions): Promise<Map<Key, Result>> {
    return runSchedule(this.schedule(), this.#structure.describe, task, options);
  }

  /** A Mermaid flowchart, with arrows from what goes first to what waits for it. */
  toMermaid(): string {
    return drawMermaid(this.#structure);
  }

  #toEdge(link: Link): Required<GraphEdge<Key>> {
    const { table } = this.#structure;
    return {
      dependent: this.#structure.keyOf(table.dependent(link)),
      prerequisite: this.#structure.keyOf(table.prerequisite(link)),
      until: table.until(link),
      preferred: table.isPreferred(link),
    };
  }

  #neighbours(key: Key, side: "previous" | "next", direction: "upstream" | "downstream"): Key[] {
    const vertex = this.#structure.vertex(key);
    const byGroup = this.#structure.groupOf(vertex)[side]?.members ?? [];
    const linked = this.#structure.network[direction].targetsOf(vertex);
    return this.#structure.keysOf(new Set([...byGroup, ...linked]));
  }
}
