import { messageOf } from "@slipway/core";
import { parseFieldAt } from "../../conventions/cron.js";
import type { Repeat } from "../api/kinds.js";
import { invalidSpec } from "../errors.js";
import { SECOND } from "./times.js";

const CRON_FIELDS = 5;

/** The library must see a change of clocks coming, or it drops or repeats the hour's occurrences. */
const RUN_UP_MS = 3601 * SECOND;

/** The time of the occurrence with this index, counted from 0. */
export type Schedule = (index: number) => number;

/** The occurrences of one cron expression from a time on, as far as they have been needed. */
type Series = Readonly<{ from: number; starts: number[]; next(): number }>;

/** Time zones make occurrences slow to find, and a refused series is read again at every try. */
const known = new Map<string, Series>();
const MAX_KNOWN_SERIES = 1000;

/** A series that has grown this long is begun afresh, which lets go of its past. */
const MAX_KNOWN_STARTS = 2000;

/** The occurrences at or after `from`. */
export async function readSchedule(repeat: Repeat, from: number): Promise<Schedule> {
  const key = JSON.stringify([repeat.cron, repeat.timeZone]);
  let series = known.get(key);
  if (!series || !reaches(series, from)) {
    series = await beginSeries(repeat, from);
    if (known.size >= MAX_KNOWN_SERIES) known.clear();
    known.set(key, series);
  }
  const { starts, next } = series;
  const past = starts.findLastIndex((start) => start < from) + 1;
  return (index) => {
    while (starts.length <= past + index) starts.push(next());
    return starts[past + index] as number;
  };
}

function reaches({ from, starts }: Series, time: number): boolean {
  return from <= time && time <= (starts.at(-1) ?? from) && starts.length < MAX_KNOWN_STARTS;
}

async function beginSeries(repeat: Repeat, from: number): Promise<Series> {
  const { CronExpressionParser } = await import("cron-parser");
  const options = { tz: checkedTimeZone(repeat), currentDate: new Date(from - RUN_UP_MS) };
  const cron = checkedCron(repeat);
  const expression = blamingCron(cron, () => CronExpressionParser.parse(spelledOut(cron), options));
  function next(): number {
    for (;;) {
      const start = blamingCron(cron, () => expression.next().getTime());
      if (start >= from) return start;
    }
  }
  return { from, starts: [], next };
}

function checkedTimeZone({ timeZone = "UTC" }: Repeat): string {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return timeZone;
  } catch {
    const problem = `${JSON.stringify(timeZone)} is not a time zone`;
    throw invalidSpec("spec.repeat.timeZone", `${problem}. Give a name such as Europe/Berlin.`);
  }
}

/** The library also takes seconds, missing fields and a random `H`. A CronJob takes none of them. */
function checkedCron(repeat: Repeat): string {
  const cron = repeat.cron.trim().replace(/^@midnight$/, "@daily");
  const isMacro = /^@(yearly|annually|monthly|weekly|daily|hourly)$/.test(cron);
  if (isMacro || (cron.split(/\s+/).length === CRON_FIELDS && !/\bH\b/i.test(cron))) return cron;
  throw badCron(cron, "Give minute, hour, day of month, month and day of week, as in 0 22 * * 1-5");
}

/**
 * The library reads steps and stars otherwise than Kubernetes, so it gets plain lists of the values that
 * Kubernetes means. What only the library knows, which is `L`, `#` and the weekday 7, is left as it is.
 */
function spelledOut(cron: string): string {
  if (cron.startsWith("@")) return cron;
  const fields = cron.split(/\s+/).map((field, position) => {
    const parts = field.split(",").filter(Boolean);
    const values = new Set(parts.flatMap((part) => valuesOf(part, position)));
    return values.has("*") ? "*" : [...values].join(",") || field;
  });
  return fields.join(" ");
}

function valuesOf(part: string, position: number): string[] {
  try {
    const { allowed, isAny } = parseFieldAt(position, part);
    return isAny ? ["*"] : [...allowed].map(String);
  } catch {
    return [part];
  }
}

function blamingCron<Result>(cron: string, run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    throw badCron(cron, messageOf(error).replace(/\.$/, ""));
  }
}

function badCron(cron: string, why: string): Error {
  return invalidSpec("spec.repeat.cron", `${JSON.stringify(cron)} is not a schedule. ${why}.`);
}
