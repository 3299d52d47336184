import { drawMermaid } from "./mermaid.js";
import { Schedule } from "./schedule.js";
import { type GraphEdge, type GraphOptions, Structure } from "./structure.js";
import { prerequisitesFirst } from "./traversal.js";
import {
  type Direction,
  DOWNSTREAM,
  type Group,
  type Link,
  UPSTREAM,
  type Vertex,
} from "./vertex.js";

/** Keys ordered by groups and by single edges. It is immutable, and is known to have no cycle. */
export class DependencyGraph<Key> {
  readonly #structure: Structure<Key>;

  constructor(options: GraphOptions<Key>) {
    this.#structure = new Structure(options);
  }

  get size(): number {
    return this.#structure.vertices.size;
  }

  has(key: Key): boolean {
    return this.#structure.vertices.has(key);
  }

  groupOf(key: Key): number {
    return this.#structure.vertex(key).group.number;
  }

  /** The groups that have keys, first to last. */
  groups(): { group: number; keys: Key[] }[] {
    return this.#structure.groups.map(({ number, members }) => ({
      group: number,
      keys: members.map(({ key }) => key),
    }));
  }

  /** The single edges that are in force. */
  edges(): Required<GraphEdge<Key>>[] {
    return this.#structure.links.map(toEdge);
  }

  /** The preferred edges that gave way. */
  droppedEdges(): Required<GraphEdge<Key>>[] {
    return Array.from(this.#structure.dropped, toEdge);
  }

  /** What the key waits for directly, by group or by edge. */
  prerequisitesOf(key: Key): Key[] {
    const vertex = this.#structure.vertex(key);
    return neighbours(vertex, vertex.group.previous, UPSTREAM);
  }

  /** What waits directly for the key, by group or by edge. */
  dependentsOf(key: Key): Key[] {
    const vertex = this.#structure.vertex(key);
    return neighbours(vertex, vertex.group.next, DOWNSTREAM);
  }

  /** Every key, after all that it waits for, and otherwise as near as may be to the order given. */
  order(): Key[] {
    const byGroup = this.#structure.groups.flatMap(({ members }) => members);
    return prerequisitesFirst(byGroup, { vertexCount: this.size }).map(({ key }) => key);
  }

  [Symbol.iterator](): IterableIterator<Key> {
    return this.order().values();
  }

  /** The order for teardown. Read `ready` as "gone": every edge waits for it. */
  reversed(): DependencyGraph<Key> {
    const { vertices, links, isDescending, describe } = this.#structure;
    return new DependencyGraph({
      nodes: Array.from(vertices.values(), ({ key, group }) => ({ key, group: group.number })),
      edges: links.map(({ dependent, prerequisite }) => ({
        dependent: prerequisite.key,
        prerequisite: dependent.key,
      })),
      groupOrder: isDescending ? "ascending" : "descending",
      describe,
    });
  }

  /** Begins one run through the graph. Runs are independent of one another. */
  schedule(): Schedule<Key> {
    return new Schedule(this.#structure);
  }

  /** A Mermaid flowchart, with arrows from what goes first to what waits for it. */
  toMermaid(): string {
    return drawMermaid(this.#structure);
  }
}

function toEdge<Key>(link: Link<Key>): Required<GraphEdge<Key>> {
  return { ...link, dependent: link.dependent.key, prerequisite: link.prerequisite.key };
}

function neighbours<Key>(
  vertex: Vertex<Key>,
  adjacent: Group<Key> | undefined,
  direction: Direction,
): Key[] {
  const linked = vertex[direction.links].map((link) => link[direction.end]);
  return Array.from(new Set([...(adjacent?.members ?? []), ...linked]), ({ key }) => key);
}
