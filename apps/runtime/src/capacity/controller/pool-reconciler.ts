// Any number of controllers may run this at once, and die at any point. That rests on three rules:
// - The ledger is written on condition of the version that was decided on.
// - Reservations are read before the pool, and the pool never from a cache. So no status that a pass
//   sees comes from a newer ledger than its own, and statuses are written conditionally too.
// - A status gives windows up before any other is told that it has them.

import {
  type Cluster,
  hasReason,
  type Input,
  type Kind,
  type KubeObject,
  timestamp,
} from "@slipway/client";
import { type Clock, jsonEqual } from "@slipway/core";
import { inParallel } from "../../pool/in-parallel.js";
import {
  type CapacityPool,
  type Entry,
  FIELD_MANAGER,
  POOLS,
  type PoolStatus,
  RESERVATIONS,
  type Reservation,
  type ReservationStatus,
} from "../api/kinds.js";
import { type Ledger, readLedger } from "../api/ledger.js";
import { isSuperseded } from "../api/reservation.js";
import { nextEdge } from "../api/windows.js";
import type { Booker } from "../booker.js";
import { type Decision, decide } from "../decide.js";
import type { Census } from "../jobs/census.js";
import { isSameBooking, overdueStatuses } from "../statuses.js";

/** Enough to fill a commit, and few enough for a real cluster's fair share. */
const CALLS_AT_ONCE = 32;

/** New bookings only date the advice in refusals, so a burst of them is let pass before rewording. */
const REWORD_DELAY_MS = 2000;

/** How soon to look again at an entry that no event is sure to bring us back to. */
const STRANGER_DELAY_MS = 1000;

export type PoolReconcilerOptions = Readonly<{
  cluster: Cluster;
  /** The cached Reservations that name a pool, or hold a booking in it. */
  byPool: Readonly<{ get(pool: string): Reservation[] }>;
  booker: Booker;
  clock: Clock;
  signal: AbortSignal;
  finishedAt: (reservation: Reservation) => number | undefined;
  census: () => Census | undefined;
  onAnswer?: (reservation: Reservation) => void;
}>;

/** The refusals of a pool at this version need no new search before `until`. */
type Review = Readonly<{ version: string | undefined; until: number }>;

type Update = readonly [Reservation, ReservationStatus];

export class PoolReconciler {
  readonly #options: PoolReconcilerOptions;
  readonly #reviews = new Map<string, Review>();
  /** By pool: the uid and generation at which its status was told that we cannot list Pods. */
  readonly #toldUnreadable = new Map<string, string>();

  constructor(options: PoolReconcilerOptions) {
    this.#options = options;
  }

  /** Gives the time at which the pool next needs a look, if nothing else happens. */
  async reconcile(name: string): Promise<number> {
    const { cluster, byPool, booker, clock, signal, finishedAt, census } = this.#options;
    const review = this.#reviews.get(name);
    this.#reviews.delete(name);
    const reservations = byPool.get(name);
    let pool: CapacityPool | undefined = await cluster.get(POOLS, name, { signal });
    const ledger = readLedger(pool);
    const { isBehind, hasStrangers } = await this.#releaseOrphans(name, ledger, reservations);
    const now = clock.now();
    if (isBehind) return now + STRANGER_DELAY_MS;
    // Each write queues the pool again, and that pass will see its effect.
    const overdue = overdueStatuses(name, ledger, reservations, timestamp(now));
    for (const update of overdue) await this.#write(update);
    if (overdue.length > 0) return Infinity;

    const isReviewed = review && review.version === pool?.metadata.resourceVersion;
    const refusalsStand = isReviewed && now < review.until;
    const view = { name, pool, ledger, reservations, now, refusalsStand };
    // Said only once, or we would write in turn with a controller that has the right.
    const edition = `${pool?.metadata.uid} ${pool?.metadata.generation}`;
    const pods = census();
    const isUnreadable = pods?.problem !== undefined;
    const isTold = isUnreadable && this.#toldUnreadable.get(name) === edition;
    const decision = await decide(
      { ...view, finishedAt, census: isTold ? undefined : pods },
      booker,
    );
    if (pool && decision.poolStatus && !jsonEqual(pool.status ?? null, decision.poolStatus)) {
      pool = await this.#writeStatus(POOLS, pool, decision.poolStatus);
    }
    if (pool && isUnreadable) this.#toldUnreadable.set(name, edition);
    await this.#publish(decision);

    const until = reviewTime(decision, review, now);
    if (pool) this.#reviews.set(name, { version: pool.metadata.resourceVersion, until });
    let wakeAt = hasStrangers ? Math.min(until, now + STRANGER_DELAY_MS) : until;
    const time = timestamp(now);
    for (const { windows = [] } of [...decision.ledger.values(), ...decision.statuses.values()]) {
      wakeAt = Math.min(wakeAt, nextEdge(windows, time));
    }
    return wakeAt;
  }

  /** Our cache may be behind another controller's, so only the cluster can say that one is gone. */
  async #releaseOrphans(pool: string, ledger: Ledger, known: readonly Reservation[]) {
    const { cluster, signal } = this.#options;
    const generations = new Map(known.map(({ metadata }) => [metadata.uid, metadata.generation]));
    const found = { isBehind: false, hasStrangers: false };
    const unknown: Entry[] = [];
    for (const entry of ledger.values()) {
      const generation = generations.get(entry.uid);
      if (generation === undefined) unknown.push(entry);
      else if (generation < entry.generation) found.isBehind = true;
    }
    const verify = async (entry: Entry): Promise<void> => {
      const live = await cluster.get(RESERVATIONS, entry, { signal });
      if (live?.metadata.uid !== entry.uid || isSuperseded(entry, pool, live)) {
        ledger.delete(entry.uid);
      } else if (live.spec.pool === pool) found.isBehind = true;
      else found.hasStrangers = true;
    };
    await inParallel(unknown, verify, CALLS_AT_ONCE);
    return found;
  }

  async #publish({ statuses, ledger }: Decision): Promise<void> {
    const updates = [...statuses].filter(([{ status }, next]) => !jsonEqual(status ?? null, next));
    const order = new Map([...ledger.keys()].map((uid, position) => [uid, position]));
    const positionOf = ([{ metadata }]: Update): number => order.get(metadata.uid) ?? -1;
    // One edit may have made room for the next, so they go in the order in which they were booked.
    const moves = updates.filter(givesUpBooking).sort((a, b) => positionOf(a) - positionOf(b));
    const others = updates.filter((update) => !givesUpBooking(update));
    const losses = moves.filter((update) => positionOf(update) < 0);
    const answer = async (update: Update): Promise<void> => {
      const written = await this.#write(update);
      this.#options.onAnswer?.(written);
    };
    await inParallel(losses, answer, CALLS_AT_ONCE);
    for (const move of moves) if (positionOf(move) >= 0) await answer(move);
    await inParallel(others, (update) => answer(update).catch(ignoreOvertaken), CALLS_AT_ONCE);
  }

  #write([reservation, status]: Update): Promise<Reservation> {
    return this.#writeStatus(RESERVATIONS, reservation, status);
  }

  #writeStatus<T extends KubeObject>(
    kind: Kind<T, Input>,
    object: T,
    status: PoolStatus | ReservationStatus,
  ): Promise<T> {
    const { cluster, signal } = this.#options;
    const { managedFields, ...metadata } = object.metadata;
    const options = { fieldManager: FIELD_MANAGER, subresource: "status", signal } as const;
    return cluster.replace(kind, { ...object, metadata, status }, options);
  }
}

/** The object has changed, and the watch is about to say so. */
function ignoreOvertaken(error: unknown): void {
  if (!hasReason(error, "Conflict", "NotFound")) throw error;
}

function givesUpBooking([{ status }, next]: Update): boolean {
  return status?.windows !== undefined && !isSameBooking(status, next);
}

function reviewTime(decision: Decision, last: Review | undefined, now: number): number {
  const { result, wasReview, statuses } = decision;
  const validUntil = result?.validUntil ?? Infinity;
  if (wasReview || !last) return validUntil;
  const hasRefusals = [...statuses.values()].some((it) => it.conditions[0]?.status === "False");
  const rewordAt = hasRefusals && result?.booked.length ? now + REWORD_DELAY_MS : Infinity;
  return Math.min(last.until, validUntil, rewordAt);
}
