import { layout } from "@dagrejs/dagre";
import { Graph } from "@dagrejs/graphlib";
import { groupBy } from "../../conventions/group-by.js";
import { withoutMiddle } from "../../conventions/text.js";
import { type Html, html } from "../page/html.js";
import type { Box, Island } from "./boxes.js";
import { type Entry, mostPressingFirst, SIGNS, tintOf } from "./entries.js";

/** Lengths are in CSS pixels. Text cannot be measured here, so it is set in a monospaced font. */
const CHARACTER_WIDTH = 7.25;
const ROW_HEIGHT = 19;
const PADDING = 8;
const MAX_ROWS = 6;
const MAX_CHARACTERS = 40;
const LAYOUT = { rankdir: "LR", nodesep: 8, edgesep: 6, ranksep: 56, marginx: 2, marginy: 2 };

/** The row that stands for the rest of a box leads to the first of those. */
type Row = Readonly<{ text: string; entry: Entry }>;

// What dagre reads and fills in. Its own declarations do not resolve under Node's module rules.
type Point = { x: number; y: number };
type Size = { width: number; height: number };
type Route = { points: Point[] };
/** A box, placed by its centre. */
type Card = Point & Size & { heading: string; rows: readonly Row[] };

/** Defines the arrowhead for every picture of the page. */
export const ARROWHEAD = html`<svg class="definitions" aria-hidden="true">
  <marker id="arrowhead" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8"
    markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0 8 4 0 8z"/></marker>
</svg>`;

/** Prerequisites stand to the left of what waits for them. */
export function islandPicture({ boxes, arrows }: Island, namesNamespaces: boolean): Html {
  const graph = new Graph<typeof LAYOUT & Size, Card, Route>();
  graph.setGraph({ ...LAYOUT, width: 0, height: 0 });
  for (const box of boxes) graph.setNode(box.id, cardOf(box, namesNamespaces));
  for (const { from, to } of arrows) graph.setEdge(from, to, { points: [] });
  layout(graph);
  const cards = boxes.map(({ id }) => graph.node(id));
  for (const column of groupBy(cards, ({ x }) => x).values()) {
    const widest = Math.max(...column.map(({ width }) => width));
    for (const card of column) card.width = widest;
  }

  const lines = arrows.map(({ from, to, until }) => {
    const path = pathOf(graph.node(from), graph.edge(from, to), graph.node(to));
    return html`<path class="arrow ${until}" d="${path}"/>`;
  });
  const { width, height } = graph.graph();
  return html`<div class="scrolls"><svg width="${width}" height="${height}">
    ${lines}${cards.map(drawCard)}
  </svg></div>`;
}

function cardOf({ kind, entries }: Box, namesNamespaces: boolean): Card {
  const shown = entries.length > MAX_ROWS ? MAX_ROWS - 1 : MAX_ROWS;
  const [namespace, ...others] = new Set(entries.map((entry) => entry.namespace));
  const isMixed = others.length > 0;
  const title = namesNamespaces && namespace && !isMixed ? `${kind} in ${namespace}` : kind;
  const heading = withoutMiddle(title, MAX_CHARACTERS);
  const rows = mostPressingFirst(entries)
    .slice(0, MAX_ROWS)
    .map((entry, index): Row => {
      if (index === shown) return { text: `and ${entries.length - shown} more`, entry };
      const name = withoutMiddle(isMixed ? entry.fullName : entry.name, MAX_CHARACTERS);
      return { text: `${SIGNS[entry.outcome]} ${name}`, entry };
    });
  const characters = Math.max(heading.length, ...rows.map(({ text }) => text.length));
  const width = Math.ceil(characters * CHARACTER_WIDTH) + 2 * PADDING;
  return { heading, rows, x: 0, y: 0, width, height: (rows.length + 1) * ROW_HEIGHT + PADDING };
}

/** The frame and heading belong to the first row's link, so that all of a box leads somewhere. */
function drawCard({ heading, rows, x, y, width, height }: Card): Html {
  const frame = html`<rect class="box" width="${width}" height="${height}" rx="6"/>
    <text class="heading" x="${PADDING}" y="${(PADDING + ROW_HEIGHT) / 2}">${heading}</text>`;
  const drawn = rows.map(({ text, entry }, index) => {
    const top = PADDING / 2 + (index + 1) * ROW_HEIGHT;
    return html`<a class="${tintOf(entry)}" href="#${entry.anchor}">
      <title>${entry.kind} ${entry.fullName}: ${entry.outcome}</title>${index === 0 && frame}
      <rect class="row" x="3" y="${top}" width="${width - 6}" height="${ROW_HEIGHT - 1}" rx="3"/>
      <text x="${PADDING}" y="${top + ROW_HEIGHT / 2}">${text}</text>
    </a>`;
  });
  return html`<g transform="translate(${x - width / 2} ${y - height / 2})">${drawn}</g>`;
}

/** Leaves and meets the boxes at their sides, and passes through dagre's bends between them. */
function pathOf(from: Card, { points }: Route, to: Card): string {
  const direction = Math.sign(to.x - from.x);
  const sideOf = ({ x, y, width }: Card, side: number) => ({
    x: x + (side * width) / 2,
    y,
  });
  let last = sideOf(from, direction);
  let path = `M${last.x} ${last.y}`;
  // Between neighbouring columns there is one bend, and nothing to steer round.
  const bends = points.length > 3 ? points.slice(1, -1) : [];
  for (const point of [...bends, sideOf(to, -direction)]) {
    const middle = (last.x + point.x) / 2;
    path += `C${middle} ${last.y} ${middle} ${point.y} ${point.x} ${point.y}`;
    last = point;
  }
  return path;
}
