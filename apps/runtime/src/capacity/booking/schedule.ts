import { messageOf } from "../../cluster/api-error.js";
import type { Repeat } from "../api/kinds.js";
import { invalidSpec } from "../errors.js";
import { SECOND } from "./times.js";

const CRON_FIELDS = 5;

/** The time of the occurrence with this index, counted from 0. */
export type Schedule = (index: number) => number;

/** The occurrences at or after `from`. Each is worked out once, since time zones make that slow. */
export async function readSchedule(repeat: Repeat, from: number): Promise<Schedule> {
  const { CronExpressionParser } = await import("cron-parser");
  const options = { tz: checkedTimeZone(repeat), currentDate: new Date(from - SECOND) };
  const cron = checkedCron(repeat);
  const starts: number[] = [];
  const expression = blamingCron(cron, () => CronExpressionParser.parse(cron, options));
  return (index) => {
    while (starts.length <= index)
      starts.push(blamingCron(cron, () => expression.next().getTime()));
    return starts[index] as number;
  };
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

function blamingCron<Result>(cron: string, run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    throw badCron(cron, messageOf(error));
  }
}

function badCron(cron: string, why: string): Error {
  return invalidSpec("spec.repeat.cron", `${JSON.stringify(cron)} is not a schedule. ${why}.`);
}
