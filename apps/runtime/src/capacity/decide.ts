import { nameOf, timestamp } from "@slipway/client";
import type {
  CapacityPool,
  Entry,
  PoolStatus,
  Refusal,
  Reservation,
  ReservationStatus,
} from "./api/kinds.js";
import type { Ledger } from "./api/ledger.js";
import {
  isFinished,
  isSuperseded,
  oldestFirst,
  readJobSettings,
  requestHash,
} from "./api/reservation.js";
import { currentWindow } from "./api/windows.js";
import type { Booker } from "./booker.js";
import type { BookingResult } from "./booking/book.js";
import type { Applicant } from "./booking/desk.js";
import type { Census } from "./jobs/census.js";
import { releasedEarly } from "./jobs/release.js";
import { isSameButForClock } from "./policy/limits.js";
import { poolStatus } from "./pool-status.js";
import { type Holding, recordedHolding, recordedRefusal, reservationStatus } from "./statuses.js";

export type PoolView = Readonly<{
  name: string;
  /** Undefined if there is no such pool. */
  pool: CapacityPool | undefined;
  /** The pool's, less the entries of Reservations that are gone. */
  ledger: ReadonlyMap<string, Entry>;
  /** Those that ask of the pool or are held by it, none at an older generation than its entry. */
  reservations: readonly Reservation[];
  now: number;
  /** Nothing has been freed since the refusals were last tried, so they need no new search. */
  refusalsStand?: boolean;
  /** When the last of a Reservation's Jobs finished, in epoch ms, if all have. */
  finishedAt?: (reservation: Reservation) => number | undefined;
  /** Of the Pods that belong to no Job. Without it, the status keeps what it says of them. */
  census?: Census;
}>;

/** The state that a pool and its Reservations should be in. */
export type Decision = Readonly<{
  ledger: Ledger;
  poolStatus: PoolStatus | undefined;
  statuses: ReadonlyMap<Reservation, ReservationStatus>;
  /** Absent if there was nothing to search for. */
  result: BookingResult | undefined;
  /** Whether every refusal was tried again. */
  wasReview: boolean;
}>;

/** Reads and writes nothing, so the controller, `plan` and `capacity` all get the same answers. */
export async function decide(view: PoolView, booker: Booker): Promise<Decision> {
  const { name, pool, reservations, now } = view;
  const time = timestamp(now);
  const ledger = liveEntries(view, time);
  const hasReleased = releaseFinished(view, ledger);
  const { wanting, refusals } = triage(view, ledger);
  const { entries: stored = [], past } = pool?.status?.ledger ?? {};
  const retired = stored.filter(({ uid }) => !ledger.has(uid));

  const unanswered = wanting.filter((reservation) => !recordedRefusal(reservation));
  const mayFree = unanswered.some(({ metadata }) => ledger.has(metadata.uid));
  const wasReview = !view.refusalsStand || mayFree || hasReleased || retired.length > 0;
  const applicants = (wasReview ? wanting : unanswered).toSorted(oldestFirst).map(applicantOf);
  const entries = [...ledger.values()];
  const result =
    pool && (wasReview || applicants.length > 0)
      ? await booker({ spec: pool.spec, entries, retired, past, applicants, now })
      : undefined;
  for (const entry of result?.booked ?? []) {
    ledger.delete(entry.uid);
    ledger.set(entry.uid, entry);
    refusals.delete(entry.uid);
  }
  for (const [uid, refusal] of result?.refused ?? []) {
    const recorded = refusals.get(uid);
    if (!recorded || !isSameButForClock(recorded, refusal)) refusals.set(uid, refusal);
  }

  const statuses = new Map<Reservation, ReservationStatus>();
  for (const reservation of reservations) {
    const { uid } = reservation.metadata;
    const holding = holdingOf(reservation, name, ledger.get(uid), time);
    const refusal = refusals.get(uid);
    // One that has turned to another pool is that pool's to answer, until its booking here is lost.
    const isOurs = reservation.spec.pool === name;
    if (!isOurs && (holding || !refusal)) continue;
    const poolGeneration = isOurs ? pool?.metadata.generation : reservation.status?.poolGeneration;
    const answer = { holding, refusal, poolGeneration };
    statuses.set(reservation, reservationStatus(reservation, answer, time));
  }
  const status = pool && poolStatus(pool, { ledger, result, census: view.census }, time);
  return { ledger, poolStatus: status, statuses, result, wasReview };
}

/** The entries that are still needed, each marked with the generation that is being judged. */
function liveEntries({ name, ledger, reservations }: PoolView, time: string): Ledger {
  const live = new Map(ledger);
  for (const reservation of reservations) {
    const { uid, generation } = reservation.metadata;
    const entry = live.get(uid);
    if (!entry) continue;
    // An entry outlives its windows until the status says so, or the request would be booked again.
    const isOver = !currentWindow(entry.windows, time);
    const isSpent = isFinished(reservation) || (isOver && !satisfies(entry, reservation));
    if (isSpent || isSuperseded(entry, name, reservation)) live.delete(uid);
    else if (reservation.spec.pool === name && entry.generation !== generation) {
      live.set(uid, { ...entry, generation });
    }
  }
  return live;
}

/** Cuts short the open windows whose Jobs are done, and says whether there were any. */
function releaseFinished({ reservations, finishedAt, now }: PoolView, ledger: Ledger): boolean {
  let hasReleased = false;
  for (const reservation of reservations) {
    const entry = reservation.spec.releaseWhenDone && ledger.get(reservation.metadata.uid);
    const windows = entry && releasedEarly(entry.windows, finishedAt?.(reservation), now);
    if (!entry || !windows) continue;
    ledger.set(entry.uid, { ...entry, windows });
    hasReleased = true;
  }
  return hasReleased;
}

/** Sorts out who needs a search, and gives the refusals that hold unless a search overturns them. */
function triage({ name, pool, reservations }: PoolView, ledger: Ledger) {
  const wanting: Reservation[] = [];
  const refusals = new Map<string, Refusal>();
  for (const reservation of reservations) {
    const { spec, metadata } = reservation;
    let refusal = recordedRefusal(reservation);
    if (spec.pool === name) {
      const { problem } = readJobSettings(spec);
      const isServed = isFinished(reservation) || satisfies(ledger.get(metadata.uid), reservation);
      if (problem) refusal = { reason: "InvalidSpec", message: problem };
      else if (isServed) refusal = undefined;
      else if (pool) wanting.push(reservation);
      else refusal = poolNotFound(name);
    }
    if (refusal) refusals.set(metadata.uid, refusal);
  }
  return { wanting, refusals };
}

function holdingOf(
  reservation: Reservation,
  pool: string,
  entry: Entry | undefined,
  time: string,
): Holding | undefined {
  if (entry) return { pool, request: entry.request, windows: entry.windows };
  const recorded = recordedHolding(reservation);
  const isElsewhere = recorded && recorded.pool !== pool && currentWindow(recorded.windows, time);
  return isElsewhere || isFinished(reservation) ? recorded : undefined;
}

function satisfies(entry: Entry | undefined, { spec }: Reservation): boolean {
  return entry?.request === requestHash(spec);
}

function applicantOf(reservation: Reservation): Applicant {
  const { metadata, spec } = reservation;
  const { uid, generation } = metadata;
  const { namespace, name } = nameOf(reservation);
  const hasWaited = recordedRefusal(reservation) !== undefined;
  return { uid, generation, namespace, name, request: requestHash(spec), spec, hasWaited };
}

function poolNotFound(name: string): Refusal {
  const message = `There is no CapacityPool named ${name}. Create it, or correct spec.pool.`;
  return { reason: "PoolNotFound", message };
}
