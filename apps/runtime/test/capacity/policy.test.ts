import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { RESERVATIONS } from "../../dist/capacity/api/kinds.js";
import { between, EPOCH, HOUR, hour, pool, startPool } from "./support.ts";

const gpus = (gpu, duration, more) => ({ resources: { gpu }, duration, ...more });
const refused = (message) => ({ phase: "Unschedulable", reason: "PolicyViolation", message });
const sharing = (share) => ({ policy: { shares: [{ namespaces: ["default"], ...share }] } });
const AVERAGE = sharing({ average: { gpu: 2 }, window: "1d" });

test("no window is longer than maxDuration", async () => {
  const { book } = await startPool({ policy: { maxDuration: "3d" } });
  expect(await book("a", gpus(1, "3d"))).toMatchObject({ windows: [between(0, 72)] });
  expect(await book("b", gpus(1, "4d12h"))).toMatchObject(
    refused(
      "Its duration passes the pool's maxDuration of 3d by 1d12h. No start would fit, so ask for less.",
    ),
  );
});

test("nothing ends past the horizon, and a request is booked once it no longer would", async () => {
  const { book, moveTo, statusOf } = await startPool({ policy: { horizon: "2d" } });
  await book("first", gpus(8, "2d"));
  expect(await book("fixed", gpus(1, "2h", { start: hour(52) }))).toMatchObject(
    refused(
      `It would end at ${hour(54)}, which passes the pool's horizon of 2d by 6h. The earliest ` +
        `start that would fit is ${hour(52)}, which the pool's horizon allows from ${hour(6)}.`,
    ),
  );
  expect(await book("earliest", gpus(1, "3h"))).toMatchObject(refused(expect.any(String)));
  const series = { repeat: { cron: "0 0 * * *", count: 4 }, notBefore: hour(48) };
  expect((await book("series", gpus(1, "1h", series))).message).toMatch("No start would fit");
  await moveTo(3);
  expect((await statusOf("earliest")).windows).toEqual([between(48, 51)]);
  expect((await statusOf("fixed")).phase).toBe("Unschedulable");
  // It was tried again meanwhile, but a smaller excess alone is not worth a write.
  expect((await statusOf("fixed")).message).toMatch("by 6h");
  await moveTo(6);
  expect((await statusOf("fixed")).windows).toEqual([between(52, 54)]);
});

test("named namespaces count together, those under * alone, and the first share applies", async () => {
  const shares = [
    { namespaces: ["default", "kube-public"], peak: { gpu: 4 } },
    { namespaces: ["*"], peak: { gpu: 2 } },
    { namespaces: ["kube-system"], peak: { gpu: 8 } },
  ];
  const { book } = await startPool({ policy: { shares } });
  const now = { start: hour(0) };
  await book("a", gpus(3, "2h"));
  expect(await book("b", gpus(3, "1h", { start: hour(1) }), "kube-public")).toMatchObject(
    refused(
      `The share of default, kube-public would pass its peak of 4 gpu by 2 from ${hour(1)} to ` +
        `${hour(2)}. The earliest start that would fit is ${hour(2)}.`,
    ),
  );
  expect((await book("c", gpus(2, "1h"), "kube-public")).windows).toEqual([between(2, 3)]);
  expect((await book("d", gpus(3, "1h", now), "kube-system")).reason).toBe("PolicyViolation");
  expect((await book("e", gpus(2, "1h", now), "kube-system")).phase).toBe("Active");
  expect((await book("f", gpus(2, "1h", now), "kube-node-lease")).phase).toBe("Active");
});

describe("an average", () => {
  test("is passed by no stretch, and the refusal says by how much and what would fit", async () => {
    const { book } = await startPool(AVERAGE);
    await book("a", gpus(8, "6h"));
    expect(await book("b", gpus(4, "3h", { start: hour(6) }))).toMatchObject(
      refused(
        `The share of default would pass its average of 2 gpu over 1d by 0.5, from ${hour(0)} to ` +
          `${hour(24)}. The earliest start that would fit is ${hour(24)}.`,
      ),
    );
    expect((await book("c", gpus(8, "7h"))).message).toMatch("No start would fit");
  });

  test.each([
    ["finishing", async ({ moveTo }) => moveTo(7)],
    [
      "deleting",
      async ({ moveTo, remove }) => moveTo(6 - 1 / 3600).then(() => remove("Reservation", "a")),
    ],
    ["shrinking", async ({ moveTo, book }) => moveTo(5.9).then(() => book("a", gpus(1, "6h")))],
    [
      "a typo in the policy",
      async ({ put, moveTo }) => {
        await put(pool(sharing({ average: { gpu: 2 }, window: "one day" })));
        await moveTo(7);
        await put(pool(AVERAGE));
      },
    ],
  ])("is not reset by %s", async (_, act) => {
    const hands = await startPool(AVERAGE);
    await hands.book("a", gpus(8, "6h"));
    await act(hands);
    const { windows } = await hands.book("b", gpus(8, "6h"));
    expect(Date.parse(windows[0].start)).toBeGreaterThan(EPOCH + 23.9 * HOUR);
    expect(Date.parse(windows[0].start)).toBeLessThanOrEqual(EPOCH + 24 * HOUR);
  });

  test("charges nothing for what is given back, and forgets what is older than its window", async () => {
    const { book, remove, moveTo, get } = await startPool(AVERAGE);
    await book("a", gpus(8, "6h"));
    await moveTo(2);
    await remove("Reservation", "a");
    expect((await book("b", gpus(8, "4h"))).windows).toEqual([between(2, 6)]);
    await moveTo(31);
    await book("c", gpus(1, "1h"));
    expect((await get("CapacityPool", "gpus")).status.ledger).toEqual({
      version: 2,
      entries: [expect.objectContaining({ name: "c" })],
    });
  });

  test("lets a refused window have its rest, once that is little enough", async () => {
    const { book, moveTo, statusOf } = await startPool(AVERAGE);
    await book("a", gpus(8, "8h", { start: hour(10) }));
    await moveTo(13);
    expect((await statusOf("a")).windows).toEqual([between(12, 18)]);
  });
});

describe("a refusal under an average is looked at again only when it may change", () => {
  /** Counts the timers that fire on the way. */
  async function wakesUntil({ plane, moveTo }, hours) {
    const now = vi.spyOn(plane.clock, "now");
    await moveTo(hours);
    return new Set(now.mock.results.map(({ value }) => value)).size;
  }

  test("for a team that a tighter policy has left over its share", async () => {
    const hands = await startPool(sharing({ average: { gpu: 8 }, window: "1h" }));
    await hands.book("a", gpus(8, "1h"));
    await hands.moveTo(1);
    await hands.put(pool(sharing({ average: { gpu: 6 }, window: "1h" })));
    await hands.book("b", gpus(1, "2h", { start: hour(1) }));
    expect(await wakesUntil(hands, 1.5)).toBeLessThan(10);
    expect((await hands.statusOf("b")).windows).toEqual([between(1.25, 3)]);
  });

  test("for an extension, whose earlier booking is used up meanwhile", async () => {
    const hands = await startPool(AVERAGE);
    await hands.book("a", gpus(8, "6h"));
    await hands.moveTo(1);
    expect((await hands.book("a", gpus(8, "6h5s"))).reason).toBe("PolicyViolation");
    expect(await wakesUntil(hands, 1.25)).toBeLessThan(10);
  });
});

test("a refused series is told the first start at which it would be booked", async () => {
  const upTo = (max) => fc.integer({ min: 1, max });
  const load = fc.record({ gpu: upTo(4), hours: upTo(5), at: fc.nat(40) });
  const series = fc.record({ gpu: upTo(3), hours: upTo(3), count: upTo(6) });
  const agrees = fc.asyncProperty(fc.array(load, { minLength: 4 }), series, async (loads, it) => {
    const share = { peak: { gpu: 4 }, average: { gpu: 2 }, window: "10h" };
    const { book, remove } = await startPool(sharing(share));
    for (const [index, { gpu, hours, at }] of loads.entries()) {
      await book(`load-${index}`, gpus(gpu, `${hours}h`, { notBefore: hour(at) }));
    }
    const repeat = { cron: "0 */6 * * *", count: it.count };
    const advised = new Set();
    let booked;
    for (let from = 0; from < 150; from += 6) {
      const spec = gpus(it.gpu, `${it.hours}h`, { repeat, notBefore: hour(from) });
      const { windows, message } = await book("series", spec);
      booked = windows?.[0].start;
      if (booked) break;
      advised.add(/would fit is (\S+)\./.exec(message)?.[1]);
      await remove("Reservation", "series");
    }
    expect([...advised].filter((time) => time !== booked)).toEqual([]);
  });
  await fc.assert(agrees, { seed: 1, numRuns: 10 });
});

test("a team that is over a tightened policy may give some back, but take no more", async () => {
  const { book, put, moveTo } = await startPool();
  await book("a", gpus(6, "10d"));
  const shares = [{ namespaces: ["*"], peak: { gpu: 2 }, average: { gpu: 1 }, window: "1d" }];
  await put(pool({ policy: { maxDuration: "1d", horizon: "2d", shares } }));
  await moveTo(1);
  expect(await book("a", gpus(4, "5d"))).toMatchObject({
    ready: "True",
    windows: [between(0, 120)],
  });
  expect((await book("a", gpus(5, "4d"))).reason).toBe("PolicyViolation");
  expect((await book("a", gpus(3, "6d"))).reason).toBe("PolicyViolation");
});

test("a policy that comes later, or is tightened, evicts nothing", async () => {
  const { book, put, get, statusOf } = await startPool();
  const before = await book("a", gpus(6, "10d"));
  expect((await get("CapacityPool", "gpus")).status.ledger.version).toBe(1);
  const shares = [{ namespaces: ["*"], peak: { gpu: 2 }, average: { gpu: 1 }, window: "1d" }];
  await put(pool({ policy: { maxDuration: "1d", horizon: "2d", shares } }));
  expect(await statusOf("a")).toEqual(before);
  expect((await get("CapacityPool", "gpus")).status).toMatchObject({
    bookings: 1,
    ledger: { version: 2 },
  });
  expect((await book("b", gpus(1, "1h"))).reason).toBe("PolicyViolation");
  expect((await book("c", gpus(1, "1h"), "kube-public")).phase).toBe("Active");
  await put(pool());
  expect((await statusOf("b")).phase).toBe("Active");
});

test.each([
  [{ maxDuration: "3 days" }, 'spec.policy.maxDuration: "3 days" is not a duration'],
  [{ guard: ["tpu"] }, "spec.policy.guard: tpu is not in spec.capacity"],
  [sharing({ peak: { tpu: 1 } }).policy, "shares[0].peak: tpu is not in spec.capacity"],
  [sharing({ peak: { gpu: "-1" } }).policy, "shares[0].peak[gpu]: -1 is negative"],
  [sharing({ average: { gpu: 1 } }).policy, "shares[0].window: An average needs a window"],
  [sharing({ window: "7d" }).policy, "shares[0].average: A window limits nothing"],
])("the policy %j closes the pool, and says why", async (policy, text) => {
  const { book } = await startPool({ policy });
  expect(await book("a")).toMatchObject({
    reason: "PoolNotReady",
    message: expect.stringContaining(text),
  });
});

test("whatever is booked and deleted, each request gets the first hour that a scan allows", async () => {
  const [PEAK, BUDGET, WINDOW, HOURS] = [6, 16, 8, 200];
  const upTo = (max) => fc.integer({ min: 1, max });
  const step = fc.record({
    name: fc.constantFrom("a", "b", "c", "d"),
    namespace: fc.constantFrom("default", "kube-public"),
    gpu: fc.constantFrom(4, 4, 8),
    hours: upTo(4),
    wait: fc.nat(2),
  });
  const share = { peak: { gpu: PEAK }, average: { gpu: BUDGET / WINDOW }, window: `${WINDOW}h` };
  const agrees = fc.asyncProperty(fc.array(step, { minLength: 8 }), async (steps) => {
    const { book, plane, moveTo } = await startPool({
      capacity: { gpu: 7 },
      policy: { shares: [{ namespaces: ["*"], ...share }] },
    });
    const held = [];
    const useAt = (time, among) =>
      among.reduce((sum, it) => sum + (it.start <= time && time < it.end ? it.gpu : 0), 0);
    const range = (start, end) => Array.from({ length: end - start }, (_, n) => start + n);
    let now = 0;
    for (const { name, namespace, gpu, hours, wait } of steps) {
      now += wait;
      await moveTo(now);
      const earlier = held.findLast((it) => it.name === name && it.namespace === namespace);
      if (earlier) {
        earlier.end = Math.min(earlier.end, now);
        await plane.cluster.delete(RESERVATIONS, { namespace, name });
      }
      const start = range(now, HOURS).find((start) => {
        const all = [...held, { namespace, gpu, start, end: start + hours }];
        const team = all.filter((it) => it.namespace === namespace);
        const sumFrom = (from) =>
          range(from, from + WINDOW).reduce((sum, t) => sum + useAt(t, team), 0);
        const hasRoom = (time) => useAt(time, all) <= 7 && useAt(time, team) <= PEAK;
        const stretches = range(start - WINDOW + 1, start + hours);
        return (
          range(start, start + hours).every(hasRoom) &&
          stretches.every((it) => sumFrom(it) <= BUDGET)
        );
      });
      const { windows } = await book(name, gpus(gpu, `${hours}h`), namespace);
      expect(windows).toEqual(start === undefined ? undefined : [between(start, start + hours)]);
      held.push({ name, namespace, gpu, start: start ?? now, end: (start ?? now - hours) + hours });
    }
  });
  await fc.assert(agrees, { seed: 1, numRuns: 12 });
});
