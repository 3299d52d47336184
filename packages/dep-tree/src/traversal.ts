// Every walk here keeps its own stack or queue, so that a long chain cannot overflow the call stack.
import { type Direction, DOWNSTREAM, type Link, UPSTREAM, type Vertex } from "./vertex.js";

type WalkOptions<Key> = Readonly<{
  vertexCount: number;
  prerequisitesOf?: (vertex: Vertex<Key>) => readonly Link<Key>[];
  /** Hears of each cycle met: vertices that wait for the next, and the last for the first. */
  onCycle?: (cycle: Vertex<Key>[]) => void;
}>;

const UNSEEN = 0;
const ON_PATH = 1;
const FINISHED = 2;

/** The roots, in their order, each preceded by those of its prerequisites that have not come yet. */
export function prerequisitesFirst<Key>(
  roots: Iterable<Vertex<Key>>,
  { vertexCount, prerequisitesOf = (vertex) => vertex.prerequisites, onCycle }: WalkOptions<Key>,
): Vertex<Key>[] {
  const finished: Vertex<Key>[] = [];
  const marks = new Uint8Array(vertexCount);
  const linksFollowed = new Uint32Array(vertexCount);
  const path: Vertex<Key>[] = [];
  const enter = (vertex: Vertex<Key>): void => {
    if (marks[vertex.index] === ON_PATH) onCycle?.(path.slice(path.indexOf(vertex)));
    if (marks[vertex.index] !== UNSEEN) return;
    marks[vertex.index] = ON_PATH;
    path.push(vertex);
  };
  for (const root of roots) {
    enter(root);
    for (let vertex = path.at(-1); vertex; vertex = path.at(-1)) {
      const followed = linksFollowed[vertex.index] ?? 0;
      const link = prerequisitesOf(vertex)[followed];
      if (link) {
        linksFollowed[vertex.index] = followed + 1;
        enter(link.prerequisite);
      } else {
        path.pop();
        marks[vertex.index] = FINISHED;
        finished.push(vertex);
      }
    }
  }
  return finished;
}

/** Gives vertices the same label exactly when the links put them on a common cycle (Kosaraju). */
export function cycleComponents<Key>(
  links: readonly Link<Key>[],
  vertexCount: number,
): Map<Vertex<Key>, Vertex<Key>> {
  const prerequisites = linksBy(links, "dependent");
  const dependents = linksBy(links, "prerequisite");
  const order = prerequisitesFirst(prerequisites.keys(), {
    vertexCount,
    prerequisitesOf: (vertex) => prerequisites.get(vertex) ?? [],
  });
  const components = new Map<Vertex<Key>, Vertex<Key>>();
  for (const root of order.reverse()) {
    const stack = [root];
    for (let vertex = stack.pop(); vertex; vertex = stack.pop()) {
      if (components.has(vertex)) continue;
      components.set(vertex, root);
      for (const link of dependents.get(vertex) ?? []) stack.push(link.dependent);
    }
  }
  return components;
}

/**
 * Whether attaching the link would close a cycle among the vertices that are `inScope`.
 * It searches from both ends in turn, and so pays only for the smaller side.
 */
export function closesCycle<Key>(
  { dependent, prerequisite }: Link<Key>,
  inScope: (vertex: Vertex<Key>) => boolean,
): boolean {
  if (dependent === prerequisite) return true;
  const above = new Set([prerequisite]);
  const below = new Set([dependent]);
  const upwards = spread(above, UPSTREAM, inScope);
  const downwards = spread(below, DOWNSTREAM, inScope);
  for (;;) {
    const up = upwards.next();
    if (up.done) return false;
    if (below.has(up.value)) return true;
    const down = downwards.next();
    if (down.done) return false;
    if (above.has(down.value)) return true;
  }
}

/** Grows `reached` breadth first, and yields the far end of each link that it looks at. */
function* spread<Key>(
  reached: Set<Vertex<Key>>,
  direction: Direction,
  inScope: (vertex: Vertex<Key>) => boolean,
): Generator<Vertex<Key>, void> {
  for (const vertex of reached) {
    for (const link of vertex[direction.links]) {
      const next = link[direction.end];
      if (inScope(next)) reached.add(next);
      yield next;
    }
  }
}

function linksBy<Key>(
  links: readonly Link<Key>[],
  end: Direction["end"],
): Map<Vertex<Key>, Link<Key>[]> {
  const lists = new Map<Vertex<Key>, Link<Key>[]>();
  for (const link of links) {
    const list = lists.get(link[end]);
    if (list) list.push(link);
    else lists.set(link[end], [link]);
  }
  return lists;
}
