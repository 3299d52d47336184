// Every walk here keeps its own stack or queue, so that a long chain cannot overflow the call stack.
import { type Adjacency, END, type Link, type Network } from "./links.js";
import type { Vertex } from "./vertex.js";

const UNSEEN = 0;
const ON_PATH = 1;
const FINISHED = 2;

/**
 * The roots, in their order, each preceded by those of its prerequisites that have not come yet.
 * `onCycle` hears of each cycle met: vertices that wait for the next, and the last for the first.
 */
export function prerequisitesFirst(
  roots: Iterable<Vertex>,
  upstream: Adjacency,
  onCycle?: (cycle: Vertex[]) => void,
): Vertex[] {
  const finished: Vertex[] = [];
  const marks = new Uint8Array(upstream.vertexCount);
  const nextLinks = new Int32Array(upstream.vertexCount);
  const path: Vertex[] = [];
  const enter = (vertex: Vertex): void => {
    if (marks[vertex] === ON_PATH) onCycle?.(path.slice(path.indexOf(vertex)));
    if (marks[vertex] !== UNSEEN) return;
    marks[vertex] = ON_PATH;
    nextLinks[vertex] = upstream.first(vertex);
    path.push(vertex);
  };
  for (const root of roots) {
    enter(root);
    while (path.length > 0) {
      const vertex = path[path.length - 1] as Vertex;
      const link = nextLinks[vertex] as Link;
      if (link === END) {
        path.pop();
        marks[vertex] = FINISHED;
        finished.push(vertex);
      } else {
        nextLinks[vertex] = upstream.next(link);
        enter(upstream.target(link));
      }
    }
  }
  return finished;
}

const UNLABELLED = -1;

/** Gives vertices the same label exactly when the links put them on a common cycle (Kosaraju). */
export function cycleComponents({ upstream, downstream }: Network): Int32Array {
  const components = new Int32Array(upstream.vertexCount).fill(UNLABELLED);
  for (const root of prerequisitesFirst(components.keys(), upstream).reverse()) {
    const stack = [root];
    for (let vertex = stack.pop(); vertex !== undefined; vertex = stack.pop()) {
      if (components[vertex] !== UNLABELLED) continue;
      components[vertex] = root;
      for (const dependent of downstream.targetsOf(vertex)) stack.push(dependent);
    }
  }
  return components;
}

/**
 * Whether attaching the link would close a cycle among the vertices that are `inScope`.
 * It searches from both ends in turn, and so pays only for the smaller side.
 * Undefined if `maxSteps` were too few to tell.
 */
export function closesCycle(
  link: Link,
  { table, upstream, downstream }: Network,
  inScope: (vertex: Vertex) => boolean,
  maxSteps: number,
): boolean | undefined {
  if (table.dependent(link) === table.prerequisite(link)) return true;
  const above = new Set([table.prerequisite(link)]);
  const below = new Set([table.dependent(link)]);
  const upwards = spread(above, upstream, inScope);
  const downwards = spread(below, downstream, inScope);
  for (let step = 0; step < maxSteps; step++) {
    const up = upwards.next();
    if (up.done) return false;
    if (below.has(up.value)) return true;
    const down = downwards.next();
    if (down.done) return false;
    if (above.has(down.value)) return true;
  }
  return undefined;
}

/** Grows `reached` breadth first, and yields the far end of each link that it looks at. */
function* spread(
  reached: Set<Vertex>,
  lists: Adjacency,
  inScope: (vertex: Vertex) => boolean,
): Generator<Vertex, void> {
  for (const vertex of reached) {
    for (let link = lists.first(vertex); link !== END; link = lists.next(link)) {
      const next = lists.target(link);
      if (inScope(next)) reached.add(next);
      yield next;
    }
  }
}
