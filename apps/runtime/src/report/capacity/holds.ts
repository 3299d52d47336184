// Who holds how much of a resource, and when. Times are in epoch milliseconds.
import type { PoolOverview, Share } from "../../capacity/overview/data.js";
import { hueClass } from "../page/style.js";

export type Span = Readonly<{ start: number; end: number }>;

/** One window of a booking or of maintenance. */
export type Hold = Span &
  Readonly<{
    name: string;
    /** What it is: `Active`, `Booked (predicted)`, `Maintenance`. */
    state: string;
    className: string;
    resources: readonly Share[];
  }>;

/** A hold's place in a stack, from its `at` until the next. Amounts are in the resource's units. */
type Level = Readonly<{ at: number; base: number }>;

export type Layer = Readonly<{ hold: Hold; share: Share; levels: readonly Level[] }>;

function spanOf({ start, end }: Readonly<{ start: string; end: string }>): Span {
  return { start: Date.parse(start), end: Date.parse(end) };
}

/** The windows of each booking. */
export function bookedHolds({ bookings }: PoolOverview): Hold[][] {
  return bookings.map(({ namespace, name, phase, predicted, resources, windows }, index) => {
    const state = predicted ? `${phase} (predicted)` : phase;
    const booking = { name: `${namespace}/${name}`, state, className: hueClass(index), resources };
    return windows.map((window) => ({ ...booking, ...spanOf(window) }));
  });
}

export function maintenanceHolds({ maintenance }: PoolOverview): Hold[] {
  return maintenance.map(({ resources, ...window }) => {
    const outage = { name: "Maintenance", state: "Unavailable", className: "outage", resources };
    return { ...outage, ...spanOf(window) };
  });
}

/**
 * Piles up the holds on one resource without gaps, so that the top of the pile is the total.
 * The longest lie lowest, which keeps them level. Takes quadratic time.
 */
export function stack(holds: readonly Hold[], resource: string): Layer[] {
  const longestFirst = holds.toSorted((a, b) => b.end - b.start - (a.end - a.start));
  const layers = longestFirst.flatMap((hold) => {
    const share = hold.resources.find((it) => it.resource === resource && it.value > 0);
    return share ? { hold, share, levels: [] as Level[] } : [];
  });
  const times = new Set(layers.flatMap(({ hold }) => [hold.start, hold.end]));
  for (const at of [...times].sort((a, b) => a - b)) {
    let base = 0;
    for (const { hold, share, levels } of layers) {
      if (at < hold.start || at >= hold.end) continue;
      if (levels.at(-1)?.base !== base) levels.push({ at, base });
      base += share.value;
    }
  }
  return layers.sort((a, b) => a.hold.start - b.hold.start);
}
