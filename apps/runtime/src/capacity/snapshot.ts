import { type CallOptions, type Cluster, hasReason, type Resource } from "@slipway/client";
import { type CapacityPool, POOLS, RESERVATIONS, type Reservation } from "./api/kinds.js";
import { readLedger } from "./api/ledger.js";
import { poolsOf } from "./api/reservation.js";
import type { Booker } from "./booker.js";
import { type Decision, decide } from "./decide.js";

/** Every pool and Reservation. */
export type Snapshot = Readonly<{
  pools: readonly CapacityPool[];
  reservations: readonly Reservation[];
}>;

/** A cluster without the CRDs has none of either. */
export async function readSnapshot(cluster: Cluster, options: CallOptions = {}): Promise<Snapshot> {
  async function all(resource: Resource) {
    const list = await cluster.list(resource, options).catch((error) => {
      if (!hasReason(error, "NotFound")) throw error;
    });
    return list?.items ?? [];
  }
  // In this order, an entry whose Reservation is not listed is truly an orphan.
  const pools = (await all(POOLS)) as CapacityPool[];
  return { pools, reservations: (await all(RESERVATIONS)) as Reservation[] };
}

/** What the controller would make of a pool, if it ran now. */
export function foresee(
  snapshot: Snapshot,
  name: string,
  { booker, now }: Readonly<{ booker: Booker; now: number }>,
): Promise<Decision> {
  const pool = snapshot.pools.find(({ metadata }) => metadata.name === name);
  const reservations = snapshot.reservations.filter((it) => poolsOf(it).includes(name));
  const members = new Set(reservations.map(({ metadata }) => metadata.uid));
  const ledger = new Map([...readLedger(pool)].filter(([uid]) => members.has(uid)));
  return decide({ name, pool, ledger, reservations, now }, booker);
}
