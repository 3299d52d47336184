import { timestamp } from "@slipway/client";
import type { Amount, Interval } from "@slipway/rle-alloc";
import type { Repeat, ReservationSpec } from "../api/kinds.js";
import { MAX_SPAN_YEARS } from "../api/limits.js";
import { invalidSpec, SpecError } from "../errors.js";
import { readAmount } from "./amounts.js";
import { readSchedule, type Schedule } from "./schedule.js";
import type { Supply } from "./supply.js";
import { MAX_SPAN_MS, readDuration, readTime } from "./times.js";

type Bounds = Readonly<{ duration: number; notBefore: number; deadline: number }>;

/** A spec as of one moment. */
export type Request = Bounds &
  Readonly<{
    demand: Amount;
    /** Absent if any slot within the bounds will do. */
    windows?: readonly Interval[];
    /** Of a recurring request, whose windows are its first occurrences. */
    schedule?: Schedule;
  }>;

export type Circumstances = Readonly<{
  supply: Supply;
  now: number;
  /** When the window opened that the Reservation is in now. An edit carries on from there. */
  openSince?: number;
  /** It has been refused before, so the part of a fixed window that has passed was never its own. */
  hasWaited: boolean;
}>;

/** Throws a `SpecError` for a request that no amount of free capacity would satisfy. */
export async function readRequest(
  spec: ReservationSpec,
  circumstances: Circumstances,
): Promise<Request> {
  const { supply, now, openSince } = circumstances;
  const demand = readDemand(spec, supply);
  const bounds = readBounds(spec);
  const { duration, deadline } = bounds;
  if (spec.start !== undefined) {
    if (spec.repeat) throw invalidSpec("spec.start", "With repeat, give notBefore instead.");
    const window = fixedWindow(readTime(spec.start, "spec.start"), bounds, circumstances);
    return { duration, notBefore: bounds.notBefore, deadline, demand, windows: [window] };
  }

  const carriesOn = openSince !== undefined && openSince >= bounds.notBefore;
  const notBefore = carriesOn ? openSince : Math.max(bounds.notBefore, now);
  const request = { duration, notBefore, deadline, demand };
  if (spec.repeat) return { ...request, ...(await occurrences(spec.repeat, request)) };
  const first = { start: notBefore, end: notBefore + duration };
  if (first.end > deadline) {
    const limit = `spec.deadline, ${timestamp(deadline)}`;
    throw new SpecError("TooLate", `It is too late for ${spec.duration} to end by ${limit}.`);
  }
  return carriesOn ? { ...request, windows: [first] } : request;
}

function readDemand({ resources, pool }: ReservationSpec, { capacity }: Supply): Amount {
  const demand = readAmount(resources, "spec.resources");
  const unknown = Object.keys(demand).find((name) => !Object.hasOwn(capacity, name));
  if (unknown !== undefined) {
    const known = Object.keys(capacity).sort().join(", ");
    throw new SpecError("UnknownResource", `The pool ${pool} has no ${unknown}. It has ${known}.`);
  }
  if (Object.values(demand).every((amount) => amount === 0n)) {
    throw invalidSpec("spec.resources", "At least one amount must be above zero.");
  }
  return demand;
}

function readBounds(spec: ReservationSpec): Bounds {
  const duration = readDuration(spec.duration, "spec.duration");
  const notBefore = spec.notBefore ? readTime(spec.notBefore, "spec.notBefore") : 0;
  const deadline = spec.deadline ? readTime(spec.deadline, "spec.deadline") : Infinity;
  if (notBefore + duration > deadline) throw missesDeadline(notBefore + duration);
  return { duration, notBefore, deadline };
}

function fixedWindow(start: number, bounds: Bounds, circumstances: Circumstances): Interval {
  const { now, openSince, hasWaited } = circumstances;
  const end = start + bounds.duration;
  if (start < bounds.notBefore) throw invalidSpec("spec.start", "It is before spec.notBefore.");
  if (end > bounds.deadline) throw missesDeadline(end);
  // An edit may end the open window early, but one that lies wholly before it is a mistake.
  if (openSince !== undefined && end > openSince) return { start, end };
  if (end <= now) {
    const advice = "Give a later spec.start, or none for the earliest slot.";
    throw new SpecError("TooLate", `The window ended in the past, at ${timestamp(end)}. ${advice}`);
  }
  return { start: hasWaited ? Math.max(start, now) : start, end };
}

async function occurrences(repeat: Repeat, { duration, notBefore, deadline }: Bounds) {
  const schedule = await readSchedule(repeat, notBefore);
  const windows = Array.from({ length: repeat.count }, (_, index): Interval => {
    const start = schedule(index);
    if (start + duration - schedule(0) <= MAX_SPAN_MS) return { start, end: start + duration };
    const problem = `Only ${index} occurrences lie within the limit of ${MAX_SPAN_YEARS} years.`;
    throw invalidSpec("spec.repeat.count", problem);
  });
  if (schedule(repeat.count - 1) + duration > deadline) {
    const timely = windows.filter(({ end }) => end <= deadline).length;
    const message = `Only ${timely} of the ${repeat.count} occurrences would end by spec.deadline.`;
    throw new SpecError("TooLate", message);
  }
  return { schedule, windows };
}

function missesDeadline(end: number): SpecError {
  return invalidSpec("spec.deadline", `It is before ${timestamp(end)}, the earliest possible end.`);
}
