// Decides which preferred links give way: each in turn, if it would close a cycle with those in place.
import { END, type Link, Network } from "./links.js";
import { closesCycle, cycleComponents, prerequisitesFirst } from "./traversal.js";
import type { Vertex } from "./vertex.js";

/** One walk of the whole graph decides this many links: one for each bit of an integer. */
const BATCH = 32;
/** A search may follow one in so many links. By then it has cost a link's share of that walk. */
const SEARCH_SHARE = 256;
const LEAST_SEARCH = 8;

/** The network must hold the required links already. Returns the preferred ones that gave way. */
export function attachPreferred(
  network: Network,
  opposesGroups: (link: Link) => boolean,
): Set<Link> {
  const { table } = network;
  const links = table.distinct();
  const possible = new Network(table, network.upstream.vertexCount);
  for (const link of links) if (!opposesGroups(link)) possible.attach(link);
  const components = cycleComponents(possible);
  const scopeOf = (link: Link) => (vertex: Vertex) =>
    components[vertex] === components[table.dependent(link)];
  const preferred = links.filter((link) => table.isPreferred(link));
  // Most links lie on no cycle even with all the others in place, and need no search.
  const doubtful = preferred.filter((link) => scopeOf(link)(table.prerequisite(link)));
  const maxSteps = LEAST_SEARCH + links.length / SEARCH_SHARE;

  let decidedAhead: boolean[] = [];
  const decide = (link: Link, place: number): boolean => {
    if (decidedAhead.length === 0) {
      const found = closesCycle(link, network, scopeOf(link), maxSteps);
      if (found !== undefined) return found;
      decidedAhead = whichCloseCycles(doubtful.slice(place, place + BATCH), network);
    }
    return decidedAhead.shift() === true;
  };
  const dropped = new Set<Link>();
  let next = 0;
  for (const link of preferred) {
    const givesWay = link === doubtful[next] ? decide(link, next++) : opposesGroups(link);
    if (givesWay) dropped.add(link);
    else network.attach(link);
  }
  return dropped;
}

/** For each link of a batch, whether it closes a cycle once the earlier ones that do not are attached. */
function whichCloseCycles(batch: readonly Link[], { table, upstream }: Network): boolean[] {
  // Bit `i` says that a vertex is, or waits for, the dependent of link `i`.
  const masks = new Int32Array(upstream.vertexCount);
  const maskOf = (vertex: Vertex): number => masks[vertex] as number;
  for (const [bit, link] of batch.entries()) {
    masks[table.dependent(link)] = maskOf(table.dependent(link)) | (1 << bit);
  }
  const roots = batch.map((link) => table.prerequisite(link));
  for (const vertex of prerequisitesFirst(roots, upstream)) {
    for (let link = upstream.first(vertex); link !== END; link = upstream.next(link)) {
      masks[vertex] = maskOf(vertex) | maskOf(upstream.target(link));
    }
  }

  let reached = roots.map(maskOf);
  return batch.map((_, bit) => {
    const own = reached[bit] as number;
    if (own & (1 << bit)) return true;
    // The link stays, so whatever waits for its dependent now waits for all that lies behind it.
    reached = reached.map((mask) => (mask & (1 << bit) ? mask | own : mask));
    return false;
  });
}
