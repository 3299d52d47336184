import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { book as bookAll } from "../../dist/capacity/booking/book.js";
import { nextOccurrence, parseCron } from "../../dist/conventions/cron.js";
import { between, EPOCH, HOUR, hour, pool, reservation, startBooking } from "./support.ts";

const gpus = (count) => ({ resources: { gpu: String(count) } });

test("fixed windows share a pool, and may touch", async () => {
  const { book } = await startBooking();
  expect(await book("a", { start: hour(10), duration: "2h30m", ...gpus(5) })).toEqual({
    phase: "Booked",
    windows: [between(10, 12.5)],
    ready: "True",
    reason: "Booked",
    message: `Booked from ${hour(10)} to ${hour(12.5)}.`,
  });
  expect((await book("b", { start: hour(11), ...gpus(3) })).phase).toBe("Booked");
  const next = await book("c", { start: "2030-01-07T14:00:00.750+01:00", duration: "1.5h" });
  expect(next.windows).toEqual([between(13, 14.5)]);
});

test("a refusal says what is short, by how much, when, and what would fit", async () => {
  const { book } = await startBooking({ capacity: { gpu: 8, cpu: "4", memory: "64Gi" } });
  await book("a", { start: hour(10), resources: { gpu: 6, cpu: "3500m", memory: "48Gi" } });
  const resources = { gpu: 2, cpu: "0.75", memory: "20Gi" };
  expect(await book("b", { start: hour(9), resources })).toEqual({
    phase: "Unschedulable",
    windows: undefined,
    ready: "False",
    reason: "InsufficientCapacity",
    message:
      `cpu is short by 250m and memory is short by 4Gi from ${hour(10)} to ${hour(11)}. ` +
      `The earliest start that would fit is ${hour(12)}.`,
  });
  expect((await book("c", gpus(9))).message).toMatch(/^gpu is short by 1 even with the whole pool/);
});

test("the earliest slot avoids bookings and maintenance, and respects its bounds", async () => {
  const maintenance = [between(3, 5), between(4, 6), { ...between(8, 20), ...gpus(2) }];
  const { book } = await startBooking({ maintenance });
  expect(await book("now")).toMatchObject({ phase: "Active", windows: [between(0, 2)] });
  expect((await book("next")).windows).toEqual([between(6, 8)]);
  expect((await book("gap", { duration: "60m" })).windows).toEqual([between(2, 3)]);
  expect((await book("part", gpus(6))).windows).toEqual([between(8, 10)]);
  expect((await book("late", { notBefore: hour(30) })).windows).toEqual([between(30, 32)]);
  expect((await book("hurried", { deadline: hour(21) })).message).toBe(
    `gpu is short by 8 from now. No slot ends by the deadline, ${hour(21)}. ` +
      `The earliest start that would fit is ${hour(20)}.`,
  );
  expect((await book("just", { deadline: hour(22) })).windows).toEqual([between(20, 22)]);
  expect((await book("down", { start: hour(4), duration: "1h", ...gpus(1) })).message).toMatch(
    `gpu is short by 1 from ${hour(4)} to ${hour(5)}, during maintenance.`,
  );
});

describe("a recurring request", () => {
  const berlin = (cron, count) => ({ cron, count, timeZone: "Europe/Berlin" });

  test.each([
    ["0 22 * * 1-5", "2030-03-29T21:00:00Z", ["03-29T21:00", "04-01T20:00", "04-02T20:00"]],
    ["30 2 * * *", "2030-03-30T00:00:00Z", ["03-30T01:30", "03-31T01:30", "04-01T00:30"]],
    ["30 2 * * *", "2030-10-26T00:00:00Z", ["10-26T00:30", "10-27T00:30", "10-28T01:30"]],
    ["30 2 * * *", "2030-03-31T01:30:00Z", ["03-31T01:30", "04-01T00:30", "04-02T00:30"]],
    ["30 2 * * *", "2030-10-27T01:10:00Z", ["10-28T01:30", "10-29T01:30", "10-30T01:30"]],
    ["@midnight", "2030-10-26T12:00:00Z", ["10-26T22:00", "10-27T23:00", "10-28T23:00"]],
  ])("%s from %s follows daylight saving", async (cron, notBefore, starts) => {
    const { book } = await startBooking();
    const { windows } = await book("a", { notBefore, repeat: berlin(cron, 3) });
    expect(windows.map(({ start }) => start)).toEqual(starts.map((it) => `2030-${it}:00Z`));
  });

  test("gets all of its occurrences or none, and is booked once the clash has passed", async () => {
    const { book, moveTo, reaches } = await startBooking();
    await book("blocker", { start: hour(25), ...gpus(1) });
    const refused = await book("daily", { repeat: { cron: "0 1 * * *", count: 3 } });
    expect(refused.windows).toBeUndefined();
    expect(refused.message).toMatch(`The earliest start that would fit is ${hour(49)}.`);
    expect((await book("other", { start: hour(1) })).phase).toBe("Booked");
    moveTo(26);
    const { windows } = await reaches("daily", { phase: "Booked" });
    expect(windows).toEqual([between(49, 51), between(73, 75), between(97, 99)]);
  });

  test("counts twice where its own occurrences overlap", async () => {
    const { book } = await startBooking();
    const repeat = { cron: "0 * * * *", count: 3 };
    expect((await book("a", { repeat, ...gpus(5) })).message).toMatch("gpu is short by 2");
    expect((await book("b", { repeat, ...gpus(4) })).windows).toHaveLength(3);
  });
});

describe("against a scan of every hour", () => {
  const SEEDED = { seed: 1, numRuns: 150 };
  const upTo = (max) => fc.integer({ min: 1, max });
  const hourOf = (time) => (Date.parse(time) - EPOCH) / HOUR;

  function answer(specs, { entries = [], maintenance = [] }) {
    const applicants = specs.map(([uid, spec]) => ({ uid, spec: reservation(uid, spec).spec }));
    const spec = { capacity: { gpu: 4, cpu: 4 }, maintenance };
    return bookAll({ spec, entries, retired: [], applicants, now: EPOCH });
  }

  function fits(bookings) {
    const use = new Map();
    for (const { resources, windows } of bookings) {
      for (const { start, end } of windows) {
        for (let time = hourOf(start); time < hourOf(end); time++) {
          for (const [name, amount] of Object.entries(resources)) {
            use.set(`${time} ${name}`, (use.get(`${time} ${name}`) ?? 0) + amount);
          }
        }
      }
    }
    return [...use.values()].every((amount) => amount <= 4);
  }

  test("each request of a burst gets the earliest slot, also where an edit frees one", async () => {
    const resources = fc.dictionary(fc.constantFrom("gpu", "cpu"), upTo(4), { minKeys: 1 });
    const request = fc.record({ resources, hours: upTo(3), from: fc.nat(2) });
    const agrees = fc.asyncProperty(fc.array(request), fc.nat(5), async (requests, edited) => {
      const held = { uid: `r-${edited}`, resources: { gpu: 4 }, windows: [between(1, 3)] };
      const specs = requests.map(({ resources, hours, from }, index) => {
        return [`r-${index}`, { resources, duration: `${hours}h`, notBefore: hour(from) }];
      });
      const { booked } = await answer(specs, { entries: [held] });
      const expected = new Map([[held.uid, held]]);
      for (const [index, { resources, hours, from }] of requests.entries()) {
        const uid = `r-${index}`;
        let start = from;
        do expected.set(uid, { uid, resources, windows: [between(start, start++ + hours)] });
        while (!fits(expected.values()));
      }
      expect(booked).toMatchObject(specs.map(([uid]) => expected.get(uid)));
    });
    await fc.assert(agrees, SEEDED);
  });

  test("a schedule that a CronJob takes has the same occurrences as there", async () => {
    const field = (min, max) => {
      const value = fc.integer({ min, max });
      const range = fc.tuple(value, value).map((ends) => ends.sort((a, b) => a - b).join("-"));
      const span = fc.oneof(fc.constantFrom("*", "?", `${min}-${max}`), value.map(String), range);
      const part = fc.tuple(span, fc.constantFrom("", "", "/1", "/2", "/5"));
      const parts = fc.array(
        part.map((it) => it.join("")),
        { minLength: 1, maxLength: 2 },
      );
      return parts.map((it) => it.join(","));
    };
    const fields = fc.tuple(field(0, 59), field(0, 23), field(1, 28), field(1, 12), field(0, 6));
    const agrees = fc.asyncProperty(fields, fc.boolean(), async (given, isDaily) => {
      const cron = (isDaily ? ["0", "0", ...given.slice(2)] : given).join(" ");
      const spec = { resources: { gpu: 1 }, duration: "1m", repeat: { cron, count: 4 } };
      const { booked } = await answer([["a", spec]], {});
      let time = EPOCH - 1;
      for (const { start } of booked[0].windows) {
        time = nextOccurrence(parseCron(cron), time);
        expect(Date.parse(start)).toBe(time);
      }
    });
    await fc.assert(agrees, { ...SEEDED, numRuns: 300 });
  });

  test.each([
    ["0 0 */1 * 1", [0, 7, 14]],
    ["0 0 * * 1/2", [0, 2, 4, 7]],
    ["0 0 * * 5-7", [4, 5, 6, 11]],
    ["0 0 L * *", [24, 52]],
    ["0 0 * * 1#2", [7, 35]],
  ])("%s opens on the days %j after a Monday", async (cron, days) => {
    const spec = { resources: { gpu: 1 }, repeat: { cron, count: days.length } };
    const { booked } = await answer([["a", spec]], {});
    expect(booked[0].windows.map(({ start }) => hourOf(start) / 24)).toEqual(days);
  });

  test("a refused series is told the first later start that fits", async () => {
    const series = fc.record({ gpu: upTo(2), hours: upTo(4), count: upTo(5), from: fc.nat(6) });
    const outages = fc.uniqueArray(fc.nat(30), { minLength: 2, maxLength: 6 });
    const agrees = fc.asyncProperty(series, outages, async ({ gpu, hours, count, from }, down) => {
      const maintenance = down.map((at) => ({ ...between(at, at + 1), resources: { gpu: 3 } }));
      const others = maintenance.map(({ resources, ...it }) => ({ resources, windows: [it] }));
      const windowsFrom = (first) =>
        Array.from({ length: count }, (_, n) => between(first + 2 * n, first + 2 * n + hours));
      let first = 2 * from;
      while (!fits([...others, { resources: { gpu }, windows: windowsFrom(first) }])) first += 2;

      const repeat = { cron: "0 */2 * * *", count };
      const spec = { resources: { gpu }, duration: `${hours}h`, notBefore: hour(2 * from), repeat };
      const { booked, refused } = await answer([["a", spec]], { maintenance });
      if (first === 2 * from) expect(booked[0].windows).toEqual(windowsFrom(first));
      else expect(refused[0][1].message).toMatch(`would fit is ${hour(first)}.`);
    });
    await fc.assert(agrees, SEEDED);
  });
});

test.each([
  [{ duration: "80000h", repeat: { cron: "* * * * *", count: 500 } }, []],
  [{ repeat: { cron: "0 0 29 2 *", count: 1 } }, [between(0, 24 * 366 * 20)]],
])("the search for a start that fits %j is given up", async (spec, maintenance) => {
  const { book } = await startBooking({ maintenance });
  const { message } = await book("a", { ...spec, ...gpus(1) });
  expect(message).toMatch("No start within 100 occurrences and 10 years would fit.");
});

test("bad input gets a condition that names the field, and harms no other booking", async () => {
  const { book, statusOf } = await startBooking();
  const good = await book("good", { start: hour(100) });
  const repeat = (more) => ({ repeat: { cron: "0 1 * * *", count: 2, ...more } });
  const cases = [
    [gpus(-1), "InvalidSpec", "spec.resources[gpu]: -1 is negative."],
    [gpus("lots"), "InvalidSpec", 'spec.resources[gpu]: "lots" is not a quantity.'],
    [gpus("1e300"), "InvalidSpec", "above the limit"],
    [gpus(0), "InvalidSpec", "must be above zero"],
    [{ resources: { tpu: 1 } }, "UnknownResource", "The pool gpus has no tpu. It has gpu."],
    [{ resources: { constructor: 1 } }, "UnknownResource", "has no constructor"],
    [{ duration: "2w" }, "InvalidSpec", 'spec.duration: "2w" is not a duration.'],
    [{ warnBefore: "soon" }, "InvalidSpec", 'spec.warnBefore: "soon" is not a duration.'],
    [{ duration: "-1h" }, "InvalidSpec", "is not a duration"],
    [{ duration: "0s" }, "InvalidSpec", "at least 1s"],
    [{ duration: "1500ms" }, "InvalidSpec", "whole number of seconds"],
    [{ duration: "99999999h" }, "InvalidSpec", "limit of 10 years"],
    [{ start: "9999-12-31T23:00:00Z" }, "InvalidSpec", "spec.start"],
    [{ start: hour(5), deadline: hour(4) }, "InvalidSpec", "spec.deadline"],
    [{ notBefore: hour(5), deadline: hour(6) }, "InvalidSpec", "spec.deadline"],
    [{ start: hour(5), notBefore: hour(6) }, "InvalidSpec", "before spec.notBefore"],
    [{ start: hour(-5) }, "TooLate", "ended in the past"],
    [{ deadline: hour(1) }, "TooLate", "too late for 2h"],
    [{ start: hour(5), ...repeat() }, "InvalidSpec", "give notBefore instead"],
    [{ deadline: hour(20), ...repeat() }, "TooLate", "Only 1 of the 2 occurrences"],
    [repeat({ timeZone: "Mars/Olympus" }), "InvalidSpec", "spec.repeat.timeZone"],
    ...["61 * * * *", "* *", " ", "0 0 30 2 *", "H * * * *", "* * * * * *", "@every 1h"].map(
      (cron) => [repeat({ cron }), "InvalidSpec", "spec.repeat.cron"],
    ),
    [repeat({ cron: "@yearly", count: 500 }), "InvalidSpec", "spec.repeat.count"],
    [{ jobSelector: { matchLabels: { "a b": "c" } } }, "InvalidSpec", "spec.jobSelector"],
  ];
  const answers = await Promise.all(cases.map(([spec], index) => book(`bad-${index}`, spec)));
  expect(answers).toMatchObject(
    cases.map(([, reason, text]) => {
      return { phase: "Unschedulable", reason, message: expect.stringContaining(text) };
    }),
  );
  expect(await statusOf("good")).toEqual(good);
});

test.each(["", "x"])("a refusal that quotes a huge name can be stored (%j)", async (prefix) => {
  const { book } = await startBooking();
  const { reason, message } = await book("a", { resources: { [prefix + "😀".repeat(3e5)]: 1 } });
  expect(reason).toBe("UnknownResource");
  expect(message.length).toBeLessThanOrEqual(32_768);
  expect(message.slice(-3)).toBe("😀…");
});

test.each([
  [{ repeat: { cron: "@daily", count: 501 } }, "spec.repeat.count"],
  [{ start: "tomorrow" }, "spec.start"],
  [{ pool: "a/b" }, "spec.pool"],
  [{ resources: {} }, "spec.resources"],
])("the schema refuses %j", async (spec, field) => {
  const { put } = await startBooking();
  await expect(put(reservation("a", spec))).rejects.toThrow(field);
});

test("a full ledger refuses more, stays small enough to store, and takes more once it has room", async () => {
  const { put, book, get, remove, reaches, idle } = await startBooking({ capacity: { gpu: 100 } });
  const large = { repeat: { cron: "* * * * *", count: 500 }, notBefore: hour(1), ...gpus(1) };
  const spec = { ...large, duration: "1m" };
  for (let index = 0; index < 33; index++) await put(reservation(`r-${index}`, spec));
  expect(await book("more", spec)).toMatchObject({ phase: "Unschedulable", reason: "LedgerFull" });
  await idle();
  const stored = await get("CapacityPool", "gpus");
  expect(stored.status.bookings).toBe(33);
  expect(JSON.stringify(stored).length).toBeLessThan(1.01 * 2 ** 20);
  expect(JSON.stringify(stored.metadata.managedFields).length).toBeLessThan(1000);
  await remove("Reservation", "r-0");
  await reaches("more", { phase: "Booked" });
});

test("a burst is booked in few writes of the ledger", async () => {
  const { put, engine, reaches } = await startBooking(null);
  let writes = 0;
  engine.state.onChange(({ storage }) => {
    if (storage === "capacitypools.slipway.dev") writes++;
  });
  await put(pool());
  const names = Array.from({ length: 200 }, (_, index) => `r-${index}`);
  await Promise.all(names.map((name) => put(reservation(name, { notBefore: hour(2) }))));
  const starts = new Set();
  for (const name of names) starts.add((await reaches(name, { phase: "Booked" })).windows[0].start);
  expect(starts).toEqual(new Set(names.map((_, index) => hour(2 + 2 * index))));
  expect(writes).toBeLessThan(30);
});
