import { matchesSelector } from "@slipway/bimultimap";
import {
  apiVersionOf,
  type CallOptions,
  type Cluster,
  hasReason,
  type KubeObject,
  keyOf,
  nameOf,
  type Resource,
  timestamp,
} from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import { jsonEqual } from "@slipway/core";
import {
  type CapacityPool,
  POOLS,
  RESERVATIONS,
  type Reservation,
  type ReservationStatus,
} from "./api/kinds.js";
import { readJobSettings } from "./api/reservation.js";
import { describeWindows } from "./api/windows.js";
import type { Booker } from "./booker.js";
import { excessOf } from "./jobs/demand.js";
import { foresee, readSnapshot, type Snapshot } from "./snapshot.js";

const UNFORESEEABLE = "Its window cannot be predicted without listing all pools and Reservations.";

const BOOKED = "Would be booked";

/** Whether a note of `predictBookings` says that something would go wrong. */
export function isBadNews(note: string): boolean {
  return note !== UNFORESEEABLE && !note.startsWith(BOOKED);
}

export type PredictionOptions = CallOptions &
  Readonly<{ cluster: Cluster; booker: Booker; now: number }>;

/**
 * Says what would become of planned objects: the window or the refusal of each Reservation, a pool
 * that would be overcommitted, a Job that asks for too much. The objects must be valid and have
 * their namespaces. New Reservations compete in the order given.
 */
export async function predictBookings(
  planned: readonly KubeObject[],
  options: PredictionOptions,
): Promise<Map<KubeObject, string>> {
  const notes = new Map<KubeObject, string>();
  const pools = ofKind(planned, POOLS) as CapacityPool[];
  const reservations = ofKind(planned, RESERVATIONS) as Reservation[];
  if (pools.length + reservations.length === 0) return notes;

  const live = await readSnapshot(options.cluster, { signal: options.signal }).catch((error) => {
    if (!hasReason(error, "Forbidden")) throw error;
  });
  // One who may book in a namespace need not be allowed to see what the others have booked.
  if (!live) return new Map(reservations.map((reservation) => [reservation, UNFORESEEABLE]));
  const after: Snapshot = {
    pools: overlay(live.pools, pools, options.now),
    reservations: overlay(live.reservations, reservations, options.now),
  };
  const plannedPools = new Map(pools.map((pool) => [nameOf(pool).name, pool]));
  const byKey = new Map(reservations.map((it) => [keyOf(nameOf(it)), it]));
  for (const name of new Set([...plannedPools.keys(), ...reservations.map((it) => it.spec.pool)])) {
    const { statuses, result } = await foresee(after, name, options);
    const pool = plannedPools.get(name);
    if (pool && result?.problem) notes.set(pool, `Would take no bookings. ${result.problem}`);
    if (pool && result?.overcommit) notes.set(pool, `Would be overcommitted: ${result.overcommit}`);
    for (const [reservation, status] of statuses) {
      const object = byKey.get(keyOf(nameOf(reservation)));
      const note = reservation.spec.pool === name && describeChange(reservation.status, status);
      if (object && note) notes.set(object, note);
    }
  }
  for (const [job, excess] of excesses(ofKind(planned, Job), after)) notes.set(job, excess);
  return notes;
}

function ofKind(objects: readonly KubeObject[], resource: Resource): KubeObject[] {
  const apiVersion = apiVersionOf(resource);
  return objects.filter((it) => it.kind === resource.kind && it.apiVersion === apiVersion);
}

/** The objects as they would be stored, before the controller has seen them. */
function overlay<Kind extends CapacityPool | Reservation>(
  live: readonly Kind[],
  planned: readonly Kind[],
  now: number,
): Kind[] {
  const objects = new Map(live.map((object) => [keyOf(nameOf(object)), object]));
  const newest = live.reduce((latest, { metadata }) => {
    return Math.max(latest, Date.parse(metadata.creationTimestamp ?? "") || 0);
  }, now);
  const creationTimestamp = timestamp(newest + 1000);
  for (const [index, object] of planned.entries()) {
    const key = keyOf(nameOf(object));
    const stored = objects.get(key);
    if (!stored) {
      const born = { uid: key, generation: 1, creationTimestamp, resourceVersion: String(index) };
      objects.set(key, { ...object, metadata: { ...object.metadata, ...born }, status: undefined });
    } else if (!jsonEqual(stored.spec, object.spec)) {
      const metadata = { ...stored.metadata, generation: (stored.metadata.generation ?? 0) + 1 };
      objects.set(key, { ...stored, metadata, spec: object.spec });
    }
  }
  return [...objects.values()];
}

/** Undefined for a Reservation that would go on having what it asks for. */
function describeChange(before: ReservationStatus | undefined, after: ReservationStatus) {
  const [ready] = after.conditions;
  if (ready?.status === "False") return `Would be refused: ${ready.message}`;
  if (before?.request === after.request) return undefined;
  return `${BOOKED} ${describeWindows(after.windows ?? [])}.`;
}

function* excesses(jobs: readonly KubeObject[], { pools, reservations }: Snapshot) {
  const capacities = new Map(pools.map((pool) => [nameOf(pool).name, pool.spec.capacity]));
  for (const reservation of reservations) {
    if (!reservation.spec.jobSelector) continue;
    const { selector } = readJobSettings(reservation.spec);
    for (const job of jobs) {
      const { namespace, labels } = job.metadata;
      if (namespace !== reservation.metadata.namespace) continue;
      if (!matchesSelector(selector, labels)) continue;
      const excess = excessOf(job, reservation, capacities.get(reservation.spec.pool));
      if (excess) yield [job, excess] as const;
    }
  }
}
