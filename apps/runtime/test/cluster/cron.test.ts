import fc from "fast-check";
import { expect, test } from "vitest";
import { nextOccurrence, parseCron } from "../../dist/conventions/cron.js";

function occurrences(schedule, from, count, zone) {
  let time = Date.parse(from);
  return Array.from({ length: count }, () => {
    time = nextOccurrence(parseCron(schedule), time, zone);
    return new Date(time).toISOString().slice(0, 16);
  });
}

test.for([
  ["0 0 */1 * 1", "2030-01-01", undefined, ["2030-01-07T00:00", "2030-01-14T00:00"]],
  ["0 0 2 * mon", "2030-01-01", undefined, ["2030-01-02T00:00", "2030-01-07T00:00"]],
  ["0 0 * * 3/2", "2030-01-03", undefined, ["2030-01-04T00:00", "2030-01-09T00:00"]],
  ["0 0 29 feb ?", "2030-01-01", undefined, ["2032-02-29T00:00"]],
  ["@weekly", "2030-01-01", "Asia/Kathmandu", ["2030-01-05T18:15"]],
  ["@every 1h30m", "2030-01-01", undefined, ["2030-01-01T01:30", "2030-01-01T03:00"]],
  // The hour that is skipped has no run, and the one that is repeated has two.
  ["30 2 * * *", "2030-03-30", "Europe/Berlin", ["2030-03-30T01:30", "2030-04-01T00:30"]],
  ["30 2 * * *", "2030-10-27", "Europe/Berlin", ["2030-10-27T00:30", "2030-10-27T01:30"]],
])("%s from %s in %s", ([schedule, from, zone, expected]) => {
  expect(occurrences(schedule, from, expected.length, zone)).toEqual(expected);
});

test("a date that never comes has no next time", () => {
  expect(nextOccurrence(parseCron("0 0 30 2 *"), Date.parse("2030-01-01"))).toBe(Infinity);
});

test("the next time agrees with a look at the zone's clocks every quarter of an hour", () => {
  const QUARTER = 900_000;
  const DAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
  const cases = fc.record({
    minute: fc.constantFrom(0, 15, 30, 45),
    hour: fc.oneof(fc.nat(3), fc.nat(23)),
    weekday: fc.nat(6),
    timeZone: fc.constantFrom("UTC", "America/Santiago", "Australia/Lord_Howe", "Europe/Berlin"),
    from: fc.constantFrom("2030-03-28", "2030-04-03", "2030-09-04", "2030-10-03").map(Date.parse),
  });
  const agrees = fc.property(cases, ({ minute, hour, weekday, timeZone, from }) => {
    const shown = { weekday: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
    const clocks = new Intl.DateTimeFormat("en", { timeZone, ...shown });
    const wanted = `${DAYS[weekday]} ${[hour, minute].map((it) => `0${it}`.slice(-2)).join(":")}`;
    let time = from + QUARTER;
    while (clocks.format(time) !== wanted) time += QUARTER;
    expect(nextOccurrence(parseCron(`${minute} ${hour} * * ${weekday}`), from, timeZone)).toBe(
      time,
    );
  });
  fc.assert(agrees, { seed: 1 });
});
