// Every walk here keeps its own stack or queue, so that a long chain cannot overflow the call stack.
import { type Direction, DOWNSTREAM, type Link, UPSTREAM, type Vertex } from "./vertex.js";

/**
 * The roots, in their order, each preceded by those of its prerequisites that have not come yet.
 * `onCycle` hears of each cycle met: vertices that wait for the next, and the last for the first.
 */
export function prerequisitesFirst<Key>(
  roots: Iterable<Vertex<Key>>,
  prerequisitesOf: (vertex: Vertex<Key>) => readonly Link<Key>[],
  onCycle?: (cycle: Vertex<Key>[]) => void,
): Vertex<Key>[] {
  const finished = new Set<Vertex<Key>>();
  const onPath = new Set<Vertex<Key>>();
  const path: { vertex: Vertex<Key>; nextLink: number }[] = [];
  const enter = (vertex: Vertex<Key>): void => {
    if (finished.has(vertex)) return;
    if (onPath.has(vertex)) {
      onCycle?.([...onPath].slice(path.findIndex((step) => step.vertex === vertex)));
      return;
    }
    onPath.add(vertex);
    path.push({ vertex, nextLink: 0 });
  };
  for (const root of roots) {
    enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const link = prerequisitesOf(step.vertex)[step.nextLink++];
      if (link) {
        enter(link.prerequisite);
      } else {
        path.pop();
        onPath.delete(step.vertex);
        finished.add(step.vertex);
      }
    }
  }
  return [...finished];
}

/** Gives vertices the same label exactly when the links put them on a common cycle (Kosaraju). */
export function cycleComponents<Key>(links: readonly Link<Key>[]): Map<Vertex<Key>, Vertex<Key>> {
  const prerequisites = linksBy(links, "dependent");
  const dependents = linksBy(links, "prerequisite");
  const order = prerequisitesFirst(prerequisites.keys(), (each) => prerequisites.get(each) ?? []);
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
