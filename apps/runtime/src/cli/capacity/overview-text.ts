import type {
  BookingSummary,
  Overview,
  PoolOverview,
  RefusalSummary,
  ResourceUse,
  Share,
} from "../../capacity/overview/data.js";
import { describeUnguarded, TEAM_COLUMNS, teamRows } from "../../capacity/overview/words.js";
import { peakOf } from "../../report/capacity/peak.js";
import { type colorsFor, formatColumns, printable } from "../terminal.js";
import { LEGEND, TimeLine } from "./time-line.js";

/** Room for the gaps between columns, a resource's peak, and the last time on the axis. */
const MARGIN_COLUMNS = 28;
const MIN_CHART_COLUMNS = 24;

type Layout = Readonly<{
  width: number;
  /** How much time to draw, from now. By default, up to the end of the last booking. */
  spanMs?: number;
  colors: ReturnType<typeof colorsFor>;
}>;

export function formatOverview({ now, pools, refused }: Overview, layout: Layout): string {
  const sections = pools.map((pool) => formatPool(pool, Date.parse(now), layout));
  if (refused.length > 0) {
    const heading = layout.colors.bold("Refused, and tried again in this order");
    sections.push([heading, ...refused.map(formatRefusal)].join("\n"));
  }
  return sections.join("\n\n");
}

function formatPool(pool: PoolOverview, now: number, layout: Layout): string {
  const { bold, dim, red } = layout.colors;
  const { problem, overcommitted, resources, bookings, teams, unguardedPods } = pool;
  const capacity = listShares(resources.map((it) => ({ resource: it.name, ...it.capacity })));
  const lines = [`${bold(printable(`Pool ${pool.name}`))}   ${oneLine(capacity)}`.trimEnd()];
  if (problem) lines.push(red(oneLine(`It takes no bookings. ${problem}`)));
  if (overcommitted) lines.push(red(oneLine(`Overcommitted: ${overcommitted}`)));
  if (unguardedPods) lines.push(red(oneLine(describeUnguarded(unguardedPods))));
  if (bookings.length === 0) lines.push("Nothing is booked.");
  if (bookings.length + pool.maintenance.length > 0) {
    lines.push("", formatChart(pool, now, layout), dim(LEGEND), "", formatBookings(pool));
  }
  if (teams) {
    const heading = TEAM_COLUMNS.map((column) => column.toUpperCase());
    lines.push("", formatColumns([heading, ...teamRows(teams)]));
  }
  return lines.join("\n");
}

function formatChart(pool: PoolOverview, now: number, { width, spanMs }: Layout): string {
  const { resources, maintenance, bookings } = pool;
  // Maintenance that is far off would squeeze the bookings into a corner.
  const windows = bookings.length > 0 ? bookings.flatMap((it) => it.windows) : maintenance;
  const first = windows.reduce((least, it) => Math.min(least, Date.parse(it.start)), Infinity);
  const last = windows.reduce((most, it) => Math.max(most, Date.parse(it.end)), 0);
  const start = spanMs === undefined ? Math.max(first, now) : now;
  const labels = ["maintenance", ...resources.map(({ name }) => name), ...bookings.map(titleOf)];
  const labelWidth = labels.reduce((widest, { length }) => Math.max(widest, length), 0);
  const columns = Math.max(MIN_CHART_COLUMNS, width - labelWidth - MARGIN_COLUMNS);
  const line = new TimeLine(start, spanMs === undefined ? last : start + spanMs, columns);

  const [dates, times] = line.axis();
  return formatColumns([
    ["", dates.trimEnd()],
    ["UTC", times.trimEnd()],
    ...resources.map((resource) => [resource.name, line.use(resource), describePeak(resource)]),
    ...(maintenance.length > 0 ? [["maintenance", line.maintenance(maintenance)]] : []),
    ...bookings.map((booking) => [titleOf(booking), line.windows(booking.windows)]),
  ]);
}

function formatBookings({ bookings, maintenance }: PoolOverview): string {
  const rows = bookings.map((booking) => {
    const { phase, predicted, resources, windows } = booking;
    const { start = "", end = "" } = windows[0] ?? {};
    const more = windows.length > 1 ? `and ${windows.length - 1} more` : "";
    const state = predicted ? `${phase} (predicted)` : phase;
    return [titleOf(booking), state, start, end, listShares(resources), more];
  });
  const outages = maintenance.map(({ start, end, resources }) => {
    return ["maintenance", "", start, end, listShares(resources)];
  });
  return formatColumns([["HOLDER", "PHASE", "START", "END", "RESOURCES"], ...rows, ...outages]);
}

function formatRefusal(refusal: RefusalSummary): string {
  return oneLine(`${titleOf(refusal)}, of the pool ${refusal.pool}: ${refusal.message}`);
}

function oneLine(text: string): string {
  return printable(text).replaceAll("\n", " ");
}

function describePeak(resource: ResourceUse): string {
  return `peak ${peakOf(resource).text} of ${resource.capacity.text}`;
}

function listShares(shares: readonly Share[]): string {
  return shares.map(({ resource, text }) => `${resource}=${text}`).join(" ");
}

function titleOf({ namespace, name }: BookingSummary | RefusalSummary): string {
  return `${namespace}/${name}`;
}
