import { utcTicks } from "d3-time";
import type { Measure, ResourceUse } from "../../capacity/overview/data.js";
import { withoutMiddle } from "../../conventions/text.js";
import { type Html, html } from "../page/html.js";
import { type Hold, type Layer, type Span, stack } from "./holds.js";
import { peakOf } from "./peak.js";
import { sharesText, spanText, timeText } from "./words.js";

/**
 * CSS pixels when the page has its full width. On a narrower one the shapes are squeezed, while text
 * is placed by percentages and keeps its size.
 */
const SIZE = { width: 1088, height: 176 };
const PLOT = { left: 0, right: SIZE.width, top: 10, bottom: 138 };
/** The most ticks that a wide and a narrow screen get, and how near an edge a date would be cut. */
const AXES = [
  { className: "wide", ticks: 9, margin: 0.06 },
  { className: "narrow", ticks: 2, margin: 0.13 },
];
const LABEL = { characterWidth: 7.25, height: 15, padding: 5, minCharacters: 12 };
/** What fits to the left of the plot. The caption has the amount too. */
const MAX_LIMIT_CHARACTERS = 7;
/** With more windows than this, each is too thin to see, so only their total is drawn. */
const MAX_HOLDS = 500;

type Chart = Readonly<{
  resource: ResourceUse;
  span: Span;
  /** These two hold only what overlaps the span. */
  booked: readonly Hold[];
  maintenance: readonly Hold[];
}>;

type Scales = Readonly<{ x: (time: number) => number; y: (amount: number) => number }>;

/** Defines the hatching of maintenance for every chart of the page. */
export const HATCHING = html`<svg class="definitions" aria-hidden="true">
  <pattern id="hatching" width="6" height="6" patternUnits="userSpaceOnUse"
    patternTransform="rotate(45)"><rect width="1.5" height="6"/></pattern>
</svg>`;

/** Bookings pile up from the floor and maintenance hangs from the limit. What is between is free. */
export function resourceChart({ resource, span, booked, maintenance }: Chart): Html {
  const { name, capacity } = resource;
  const peak = peakOf(resource, span.end);
  const highest = Math.max(capacity.value, peak.value) || 1;
  const x = linearScale([span.start, span.end], [PLOT.left, PLOT.right]);
  const rising = { x, y: linearScale([0, highest], [PLOT.bottom, PLOT.top]) };
  const hanging = { x, y: (value: number) => rising.y(capacity.value - value) };

  const isCrowded = booked.length + maintenance.length > MAX_HOLDS;
  const shapes = isCrowded
    ? [total(resource, "booked", rising), total(resource, "maintenance", hanging)]
    : [
        ...stack(booked, name).map((layer) => drawLayer(layer, capacity, rising)),
        ...stack(maintenance, name).map((layer) => drawLayer(layer, capacity, hanging)),
      ];
  const limit = rising.y(capacity.value);
  const limitLabel = capacity.text.length > MAX_LIMIT_CHARACTERS ? "limit" : capacity.text;
  return html`<figure>
    <figcaption>
      <b>${name}</b>
      <span class="muted">peak ${peak.text} of ${capacity.text}${isCrowded && " · too many windows to draw each"}</span>
    </figcaption>
    <div class="plot"><svg class="chart" width="100%" height="${SIZE.height}">
      ${AXES.map((axis) => timeAxis(ticksIn(span, axis.ticks), x, axis))}
      ${shapes}
      <line class="floor" x2="100%" y1="${PLOT.bottom}" y2="${PLOT.bottom}"/>
      <line class="limit" x2="100%" y1="${limit}" y2="${limit}"/>
      <text class="amount" x="-6" y="${limit}">${limitLabel}</text>
      ${PLOT.bottom - limit > LABEL.height && html`<text class="amount" x="-6" y="${PLOT.bottom}">0</text>`}
    </svg></div>
  </figure>`;
}

/** Round times, at most so many. The library takes their number only as a hint. */
function ticksIn({ start, end }: Span, most: number): number[] {
  const ticks = utcTicks(new Date(start), new Date(end), most + 1);
  const stride = Math.ceil(ticks.length / most);
  return ticks.filter((_, index) => index % stride === 0).map(Number);
}

/** A tick names its date only where that changes. */
function timeAxis(ticks: readonly number[], x: Scales["x"], axis: (typeof AXES)[number]): Html {
  const labels = ticks.map((tick) => timeText(tick).split(" "));
  const isDaily = labels.every(([, clock]) => clock === "00:00");
  const marks = ticks.map((tick, index) => {
    const [date, clock] = labels[index] ?? [];
    const weekday = new Date(tick).toLocaleString("en", { weekday: "short", timeZone: "UTC" });
    const at = percent(x(tick));
    const isAtEnd = x(tick) > SIZE.width * (1 - axis.margin);
    return html`<g class="${isAtEnd && "last"}">
      <line x1="${at}" x2="${at}" y1="${PLOT.top}" y2="${PLOT.bottom + 4}"/>
      <text x="${at}" y="${PLOT.bottom + 17}">${isDaily ? weekday : clock}</text>
      ${date !== labels[index - 1]?.[0] && html`<text x="${at}" y="${PLOT.bottom + 32}">${date}</text>`}
    </g>`;
  });
  return html`<g class="ticks ${axis.className}" aria-hidden="true">${marks}</g>`;
}

function percent(length: number): string {
  return `${((100 * length) / SIZE.width).toFixed(2)}%`;
}

function squeezable(shape: Html): Html {
  return html`<svg viewBox="0 0 ${SIZE.width} ${SIZE.height}" preserveAspectRatio="none">${shape}</svg>`;
}

function drawLayer({ hold, share, levels }: Layer, capacity: Measure, { x, y }: Scales): Html {
  const blocks = levels.map(({ at, base }, index) => ({
    left: x(at),
    right: x(levels[index + 1]?.at ?? hold.end),
    near: y(base),
    far: y(base + share.value),
  }));
  const outward = blocks.map(({ left, right, far }) => `${left},${far} ${right},${far}`);
  const back = blocks.map(({ left, right, near }) => `${right},${near} ${left},${near}`).reverse();
  const widest = blocks.reduce((a, b) => (b.right - b.left > a.right - a.left ? b : a));
  const details = [
    `${hold.name}: ${share.text} of ${capacity.text} ${share.resource}`,
    `${spanText(hold)} UTC`,
    `${hold.state}: ${sharesText(hold.resources)}`,
  ];
  return html`<g class="hold ${hold.className}" tabindex="0" role="img">
    <title>${details.join("\n")}</title>
    ${squeezable(html`<polygon points="${[...outward, ...back].join(" ")}"/>`)}
    ${labelIn(widest, hold.name)}
  </g>`;
}

/** The name, if there is room for enough of it. */
function labelIn(block: Record<"left" | "right" | "near" | "far", number>, name: string) {
  const { left, right, near, far } = block;
  const room = Math.floor((right - left - 2 * LABEL.padding) / LABEL.characterWidth);
  const isTooNarrow = room < Math.min(name.length, LABEL.minCharacters);
  if (isTooNarrow || Math.abs(near - far) < LABEL.height) return undefined;
  const text = withoutMiddle(name, room);
  // The inner picture clips the name to its block.
  return html`<svg x="${percent(left)}" width="${percent(right - left)}">
    <text x="${LABEL.padding}" y="${(near + far) / 2}">${text}</text>
  </svg>`;
}

function total({ steps }: ResourceUse, use: "booked" | "maintenance", { x, y }: Scales): Html {
  const moves = steps.map((step) => `H${x(Date.parse(step.at))}V${y(step[use].value)}`);
  const className = use === "booked" ? "hue-0" : "outage";
  return squeezable(html`<path class="total ${className}" d="M${PLOT.left} ${y(0)}${moves}Z"/>`);
}

type Interval = readonly [number, number];

/** Maps values to pixels, to a tenth of one. What lies beyond an end is drawn at that end. */
function linearScale([first, last]: Interval, [from, to]: Interval): (value: number) => number {
  return (value) => {
    const share = first === last ? 0.5 : (value - first) / (last - first);
    const pixels = from + (to - from) * Math.min(1, Math.max(0, share));
    return Math.round(pixels * 10) / 10;
  };
}
