import type {
  Overview,
  PoolOverview,
  RefusalSummary,
  TeamSummary,
} from "../capacity/overview/data.js";
import { describeUnguarded, TEAM_COLUMNS, teamRows } from "../capacity/overview/words.js";
import { counted } from "../conventions/text.js";
import { HATCHING, resourceChart } from "./capacity/chart.js";
import { bookedHolds, type Hold, maintenanceHolds, type Span } from "./capacity/holds.js";
import { CAPACITY_SCRIPT } from "./capacity/script.js";
import { CAPACITY_STYLE } from "./capacity/style.js";
import { sharesText, spanText, timeText } from "./capacity/words.js";
import { type Html, html } from "./page/html.js";
import { type PageOptions, page } from "./page/page.js";
import { hueStyle } from "./page/style.js";

type CapacityPageOptions = PageOptions &
  Readonly<{
    /** How much time to draw, from now. By default, up to the end of the last booking. */
    spanMs?: number;
  }>;

const LEGEND = html`<p class="legend muted">
  <span><span class="key hue-0"></span>Booked, one colour for each holder</span>
  <span><span class="key outage"></span>Maintenance</span>
  <span><span class="key line"></span>Limit</span>
</p>`;

/** The bookings of each pool as one HTML document that needs no other file. */
export function capacityPage(overview: Overview, options: CapacityPageOptions = {}): string {
  const { pools, refused } = overview;
  const now = Date.parse(overview.now);
  const body = html`
    <p class="muted">As of ${timeText(now)}. All times are in UTC, and a window's end is excluded.</p>
    ${pools.length === 0 && html`<p>There is no CapacityPool. Apply one to start booking.</p>`}
    ${refusedSection(refused)}
    ${HATCHING}
    ${pools.map((pool) => poolSection(pool, now, options.spanMs))}
    <div id="tooltip" role="tooltip" hidden></div>`;
  const holders = pools.reduce((most, { bookings }) => Math.max(most, bookings.length), 0);
  const style = CAPACITY_STYLE + hueStyle(holders);
  const parts = { title: "Slipway capacity", style, script: CAPACITY_SCRIPT };
  return page({ ...parts, target: options.target, body });
}

function refusedSection(refused: readonly RefusalSummary[]): Html | undefined {
  if (refused.length === 0) return undefined;
  const notices = refused.map(({ namespace, name, pool, reason, message }) => {
    const heading = html`<b>${namespace}/${name}</b>, of the pool ${pool}`;
    return html`<p class="notice error">${heading} <span class="badge">${reason}</span><br>${message}</p>`;
  });
  return html`<section id="refused">
    <h2>Unschedulable</h2>
    <p class="muted">These are tried again, in this order, when capacity frees up.</p>
    ${notices}
  </section>`;
}

function poolSection(pool: PoolOverview, now: number, spanMs: number | undefined): Html {
  const { name, problem, overcommitted, resources, teams, unguardedPods } = pool;
  const bookings = bookedHolds(pool);
  const outages = maintenanceHolds(pool);
  const holders = [...bookings, ...outages.map((outage) => [outage])];
  const capacity = sharesText(resources.map((it) => ({ resource: it.name, ...it.capacity })));
  return html`<section>
    <h2>Pool ${name}</h2>
    <p class="muted">${capacity}</p>
    ${problem && html`<p class="notice error"><b>It takes no bookings.</b> ${problem}</p>`}
    ${overcommitted && html`<p class="notice error"><b>Overcommitted.</b> ${overcommitted}</p>`}
    ${unguardedPods && html`<p class="notice error">${describeUnguarded(unguardedPods)}</p>`}
    ${bookings.length === 0 && html`<p>Nothing is booked.</p>`}
    ${holders.length > 0 && [charts(pool, bookings.flat(), outages, { now, spanMs }), holdersTable(holders)]}
    ${teams && teamsTable(teams)}
  </section>`;
}

function charts(
  { resources }: PoolOverview,
  bookings: readonly Hold[],
  outages: readonly Hold[],
  { now, spanMs }: Readonly<{ now: number; spanMs: number | undefined }>,
): Html | undefined {
  if (resources.length === 0) return undefined;
  // Maintenance that is far off would squeeze the bookings into a corner.
  const whole = extentOf(bookings.length > 0 ? bookings : outages);
  const start = spanMs === undefined ? Math.max(whole.start, now) : now;
  const span = { start, end: spanMs === undefined ? whole.end : start + spanMs };
  const isInView = (hold: Hold) => hold.start < span.end && hold.end > span.start;
  const inView = { span, booked: bookings.filter(isInView), maintenance: outages.filter(isInView) };
  return html`${LEGEND}${resources.map((resource) => resourceChart({ resource, ...inView }))}`;
}

function extentOf(spans: readonly Span[]): Span {
  return spans.reduce((a, b) => ({
    start: Math.min(a.start, b.start),
    end: Math.max(a.end, b.end),
  }));
}

/** All that the charts show, and what lies beyond their span, as text. */
function holdersTable(holders: readonly (readonly Hold[])[]): Html {
  const rows = holders.map(([first, ...later]) => {
    if (!first) return undefined;
    const more = html`<details>
      <summary class="muted">and ${counted(later.length, "more window")}</summary>
      ${later.map((hold) => html`<div>${spanText(hold)}</div>`)}
    </details>`;
    return html`<tr>
      <td><span class="key ${first.className}"></span>${first.name}</td>
      <td>${first.state}</td>
      <td>${spanText(first)}${later.length > 0 && more}</td>
      <td>${sharesText(first.resources)}</td>
    </tr>`;
  });
  return html`<table>
    <tr><th>Holder</th><th>State</th><th>When</th><th>Resources</th></tr>${rows}
  </table>`;
}

function teamsTable(teams: readonly TeamSummary[]): Html {
  const rows = teamRows(teams).map((row) => {
    const cells = row.map(
      (cell, index) => html`<td data-label="${TEAM_COLUMNS[index]}">${cell}</td>`,
    );
    return html`<tr>${cells}</tr>`;
  });
  return html`<h3>Use against shares</h3>
    <table class="teams"><tr>${TEAM_COLUMNS.map((column) => html`<th>${column}</th>`)}</tr>${rows}</table>`;
}
