import { createHash } from "node:crypto";
import { fromLabelSelector, NOTHING, type Selector } from "@slipway/bimultimap";
import { messageOf } from "@slipway/core";
import { readDuration } from "../booking/times.js";
import type { Entry, Reservation, ReservationSpec } from "./kinds.js";
import { openWindow } from "./windows.js";

/** Every pass over a pool asks for the hash of each of its Reservations. */
const hashes = new WeakMap<ReservationSpec, string>();

/** Identifies what a spec asks of a pool, so that a change to its Jobs alone moves no booking. */
export function requestHash(spec: ReservationSpec): string {
  let hash = hashes.get(spec);
  if (hash === undefined) {
    const { pool, duration, start, notBefore, deadline, repeat } = spec;
    const amounts = Object.entries(spec.resources).map(([name, amount]) => `${name}=${amount}`);
    const schedule = [repeat?.cron, repeat?.timeZone, repeat?.count];
    const parts = [pool, amounts.sort(), duration, start, notBefore, deadline, schedule];
    hash = createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 12);
    hashes.set(spec, hash);
  }
  return hash;
}

type JobSettings = Readonly<{ selector: Selector; warnBeforeMs?: number; problem?: string }>;

/** What a spec says of its Jobs. A selector that cannot be read selects nothing. */
export function readJobSettings({ jobSelector, warnBefore }: ReservationSpec): JobSettings {
  let selector: Selector;
  try {
    selector = fromLabelSelector(jobSelector as Parameters<typeof fromLabelSelector>[0]);
  } catch (error) {
    return { selector: NOTHING, problem: `spec.jobSelector: ${messageOf(error)}` };
  }
  if (warnBefore === undefined) return { selector };
  try {
    return { selector, warnBeforeMs: readDuration(warnBefore, "spec.warnBefore") };
  } catch (error) {
    return { selector, problem: messageOf(error) };
  }
}

/** `time` is a `timestamp`. */
export function hasOpenWindow({ status }: Reservation, time: string): boolean {
  return openWindow(status?.windows ?? [], time) !== undefined;
}

/** Whether it has had all that it asks for. Its status is the only record of that. */
export function isFinished({ spec, status }: Reservation): boolean {
  return status?.phase === "Finished" && status.request === requestHash(spec);
}

/** Whether a later generation was answered without this entry, as after a move to another pool. */
export function isSuperseded(entry: Entry, pool: string, { status }: Reservation): boolean {
  return (
    status !== undefined && status.observedGeneration > entry.generation && status.pool !== pool
  );
}

/** The resourceVersion that it had when it was first answered. It only ever breaks ties. */
export function arrivalOf({ metadata, status }: Reservation): number {
  const version = Number(metadata.resourceVersion);
  return status?.arrival ?? (Number.isSafeInteger(version) ? version : 0);
}

export function oldestFirst(a: Reservation, b: Reservation): number {
  const created = ({ metadata }: Reservation) => Date.parse(metadata.creationTimestamp ?? "");
  return created(a) - created(b) || arrivalOf(a) - arrivalOf(b);
}

/** The pools that have a say in its status: the one it asks of, and the one that holds it. */
export function poolsOf({ spec, status }: Reservation): string[] {
  return status?.pool && status.pool !== spec.pool ? [spec.pool, status.pool] : [spec.pool];
}
