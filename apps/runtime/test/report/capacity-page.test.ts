import fc from "fast-check";
import { expect, test } from "vitest";
import { stack } from "../../dist/report/capacity/holds.js";
import { capacityPage } from "../../dist/report/capacity-page.js";
import { count, ESCAPED, expectSelfContained, HOSTILE } from "./samples.ts";

const HOUR = 3_600_000;
const hour = (hours) => new Date(Date.UTC(2030, 0, 1) + hours * HOUR).toISOString();
const measure = (value) => ({ value, text: String(value) });
const holdsIn = (page) => count(page, 'class="hold ');

/** Two of eight GPUs for an hour from each start. */
function overviewOf(starts, { resource = "gpu", name = "training", pool = {}, refused = [] } = {}) {
  const windows = starts.map((start) => ({ start: hour(start), end: hour(start + 1) }));
  const steps = windows.flatMap(({ start, end }) => [
    { at: start, booked: measure(2), maintenance: measure(0) },
    { at: end, booked: measure(0), maintenance: measure(0) },
  ]);
  const resources = [{ resource, ...measure(2) }];
  const booking = { namespace: "ml", name, phase: "Booked", resources, windows };
  const gpus = {
    name: "gpus",
    resources: [{ name: resource, capacity: measure(8), steps }],
    maintenance: [],
    bookings: starts.length > 0 ? [booking] : [],
  };
  return { now: hour(0), pools: [{ ...gpus, ...pool }], refused };
}

test("every text of the user's stays text, and the page names no address", () => {
  const at = (place) => `${place}${HOSTILE}`;
  const refusal = { namespace: at("namespace"), name: at("refused"), pool: at("asked") };
  const overview = overviewOf([1], {
    resource: at("resource"),
    name: at("holder"),
    pool: { name: at("pool"), problem: at("problem"), overcommitted: at("excess") },
    refused: [{ ...refusal, reason: at("reason"), message: at("message") }],
  });
  const page = capacityPage(overview, { target: at("target") });

  expectSelfContained(page);
  const places =
    "resource holder pool problem excess namespace refused asked reason message target";
  for (const place of places.split(" ")) expect(page).toContain(place + ESCAPED);
});

test("a span limits the chart, and the table still lists every window", () => {
  const overview = overviewOf([1, 30, 60]);
  const page = capacityPage(overview, { spanMs: 48 * HOUR });
  expect([holdsIn(capacityPage(overview)), holdsIn(page)]).toEqual([3, 2]);
  expect(page).toContain("2030-01-03 12:00 to 2030-01-03 13:00");
});

test("a span begins now, not at the first booking", () => {
  expect(holdsIn(capacityPage(overviewOf([30, 60]), { spanMs: 48 * HOUR }))).toBe(1);
});

test("thousands of windows are drawn as their total", () => {
  const page = capacityPage(overviewOf(Array.from({ length: 5000 }, (_, index) => 2 * index)));
  expect([holdsIn(page), count(page, 'class="total hue')]).toEqual([0, 1]);
});

test("an idle pool, a pool shrunk to nothing and no pool at all each give a sound page", () => {
  const shrunk = overviewOf([1]);
  shrunk.pools[0].resources[0].capacity = measure(0);
  expect(capacityPage(overviewOf([]))).toContain("Nothing is booked.");
  expect(capacityPage(shrunk)).toContain("peak 2 of 0");
  expect(capacityPage(shrunk)).not.toMatch(/NaN|Infinity|undefined/);
  expect(capacityPage({ now: hour(0), pools: [], refused: [] })).toContain("no CapacityPool");
});

test("at every instant, the stacked windows cover each booked unit exactly once", () => {
  const small = fc.integer({ min: 1, max: 5 });
  const hold = fc.tuple(fc.nat(7), small, small).map(([start, length, value]) => {
    return { start, end: start + length, resources: [{ resource: "gpu", value }] };
  });
  const isGapless = fc.property(fc.array(hold), fc.nat(12), (holds, time) => {
    const isOpen = ({ start, end }) => start <= time && time < end;
    const covered = stack(holds, "gpu")
      .filter((layer) => isOpen(layer.hold))
      .flatMap(({ levels, share }) => {
        const { base } = levels.findLast(({ at }) => at <= time);
        return Array.from({ length: share.value }, (_, unit) => base + unit);
      });
    const booked = holds.filter(isOpen).reduce((sum, it) => sum + it.resources[0].value, 0);
    expect(covered.sort((a, b) => a - b)).toEqual([...Array(booked).keys()]);
  });
  fc.assert(isGapless, { seed: 1 });
});
