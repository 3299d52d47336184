// Which of the Jobs that ask for guarded resources may run. A Job that runs keeps its place ahead of
// those that wait, so none is suspended but for a booking, a maintenance or a Pod that needs its room.
import { type KubeObject, keyOf, nameOf } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type { Amount } from "@slipway/rle-alloc";
import type { Reservation } from "../api/kinds.js";
import { isRunning, ownsSuspend } from "./job-state.js";
import type { Warning } from "./orders.js";
import type { Room } from "./room.js";

export type Claim = Readonly<{
  job: KubeObject;
  /** Of guarded resources alone, none of them at zero. */
  demand: Amount;
  /** Those that select it, and those of them that have a window open. */
  reservations: readonly Reservation[];
  open: readonly Reservation[];
  /** Orders Jobs that were created within one second. */
  arrival: number;
}>;

export type Verdict = Readonly<{
  claim: Claim;
  mayRun: boolean;
  /** It may run, and needs no unbooked room for that. */
  isBooked?: boolean;
  /** Why it may not run, unless that is only because no window is open. */
  warning?: Warning;
}>;

/** What is left of a booking, or of the unbooked room. */
type Purse = Map<string, bigint>;

/** `unguarded` is what Pods outside any Job ask for, or undefined while that is not known. */
export function allot(
  claims: readonly Claim[],
  room: Room,
  unguarded: Amount | undefined,
): Verdict[] {
  const unbooked: Purse = new Map(room.unbooked);
  for (const [name, amount] of unbooked) {
    unbooked.set(name, amount - (getOwn(unguarded ?? {}, name) ?? 0n));
  }
  const bookings = new Map<string, Purse>();
  for (const [uid, amount] of room.booked) bookings.set(uid, new Map(Object.entries(amount)));

  /** Undefined where the Job needs none of anyone's. */
  function pursesFor({ job, open }: Claim, name: string): Purse[] | undefined {
    const pools = open.map(({ status }) => status?.pool ?? "");
    if (pools.some((pool) => room.unmetered.get(pool)?.includes(name))) return undefined;
    if (pools.some((pool) => room.metered.get(pool)?.includes(name))) {
      return open.flatMap(({ metadata }) => bookings.get(metadata.uid) ?? []);
    }
    // Where it cannot be told how much is free, all stays as it is.
    if (room.unknown.has(name)) return isRunning(job) ? undefined : [];
    // Pods that are yet to be counted can only leave less, so room is taken back but not given.
    return unguarded || isRunning(job) ? [unbooked] : [];
  }

  return inPrecedence(claims).map((claim): Verdict => {
    if (claim.reservations.length > 0 && claim.open.length === 0) return { claim, mayRun: false };
    const draws = Object.entries(claim.demand).flatMap(([name, amount]) => {
      const purses = pursesFor(claim, name);
      return purses ? [{ name, amount, purses }] : [];
    });
    const short = draws.find(({ name, amount, purses }) => amount > leftIn(purses, name));
    if (!short) {
      for (const { name, amount, purses } of draws) draw(purses, name, amount);
      const isBorrowing = draws.some(({ purses }) => purses.includes(unbooked));
      return { claim, mayRun: true, isBooked: claim.open.length > 0 && !isBorrowing };
    }
    // Nothing is known to be short yet, so there is nothing to tell.
    if (short.purses.length === 0) return { claim, mayRun: false };
    const isUnbooked = short.purses.includes(unbooked);
    const warning = isUnbooked ? noRoom(short.name) : bookingFull(claim, short.name);
    return { claim, mayRun: false, warning };
  });
}

function inPrecedence(claims: readonly Claim[]): Claim[] {
  const ranked = claims.map((claim) => {
    const createdAt = Date.parse(claim.job.metadata.creationTimestamp ?? "");
    return { claim, waits: !isAdmitted(claim), createdAt, key: keyOf(nameOf(claim.job)) };
  });
  ranked.sort((a, b) => {
    const order = Number(a.waits) - Number(b.waits) || a.createdAt - b.createdAt;
    if (order !== 0) return order;
    // Two controllers may have seen other arrivals, and must still choose the same Job to resume.
    if (a.waits) return a.key < b.key ? -1 : 1;
    return a.claim.arrival - b.claim.arrival;
  });
  return ranked.map(({ claim }) => claim);
}

/** A booked Job cannot jump the queue by being created or resumed unsuspended. */
function isAdmitted({ job, reservations }: Claim): boolean {
  return isRunning(job) && (reservations.length === 0 || ownsSuspend(job));
}

function leftIn(purses: readonly Purse[], name: string): bigint {
  return purses.reduce((sum, purse) => sum + (purse.get(name) ?? 0n), 0n);
}

function draw(purses: readonly Purse[], name: string, amount: bigint): void {
  let rest = amount;
  for (const purse of purses) {
    const left = purse.get(name) ?? 0n;
    const taken = left < rest ? left : rest;
    purse.set(name, left - taken);
    rest -= taken;
  }
}

function noRoom(resource: string): Warning {
  const message =
    `Suspended, since it has no booking of ${resource}, and too little is unbooked and free. ` +
    "It resumes when there is room. A Reservation would guarantee it some.";
  return { reason: "NoUnbookedRoom", message };
}

function bookingFull({ open }: Claim, resource: string): Warning {
  const names = open.map(({ metadata }) => metadata.name).sort();
  const message =
    `Suspended, since too little ${resource} is left of the Reservation ${names.join(" and ")}. ` +
    "Its Jobs take turns, oldest first.";
  return { reason: "BookingFull", message };
}
