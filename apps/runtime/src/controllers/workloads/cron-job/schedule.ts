import type { ObjectOf, Stored } from "@slipway/client";
import type { CronJob } from "@slipway/client/kinds";
import { nextOccurrence, parseCron } from "../../../conventions/cron.js";

export type LiveCronJob = Stored<ObjectOf<typeof CronJob>>;

/** Past this many missed times, Kubernetes suspects the clock. */
const MANY_MISSED = 100;

/** Times are in epoch ms. */
type Timetable = Readonly<{
  /** The latest time that has come and may still get its Job. Earlier ones are skipped. */
  due: number | undefined;
  hasMissedMany: boolean;
  /** Infinity if the schedule names no real date. */
  next: number;
}>;

export function timetableOf({ metadata, spec, status }: LiveCronJob, now: number): Timetable {
  const cron = parseCron(spec.schedule);
  const after = (time: number) => nextOccurrence(cron, time, spec.timeZone);
  const served = Date.parse(status.lastScheduleTime ?? metadata.creationTimestamp);

  /** Looks back twice as far each time, so that a year's pause costs little more than a day's. */
  function latest(): number | undefined {
    if (after(served) > now) return undefined;
    if ("everyMs" in cron) return now - ((now - served) % cron.everyMs);
    let time = Infinity;
    for (let span = 60_000; time > now; span *= 2) time = after(Math.max(served, now - span));
    while (after(time) <= now) time = after(time);
    return time;
  }

  const last = latest();
  const oldestAllowed = now - (spec.startingDeadlineSeconds ?? Infinity) * 1000;
  let time = Math.max(served, oldestAllowed);
  for (let count = 0; count <= MANY_MISSED && time <= now; count++) time = after(time);
  return {
    due: last !== undefined && last >= oldestAllowed ? last : undefined,
    hasMissedMany: time <= now,
    next: after(last ?? served),
  };
}
