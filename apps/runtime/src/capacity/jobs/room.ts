// What the guarded pools have at one moment: what each open booking holds, and what nobody has booked.
import { nameOf, timestamp } from "@slipway/client";
import { getOwn } from "@slipway/core";
import type { Amount } from "@slipway/rle-alloc";
import type { CapacityPool, Entry } from "../api/kinds.js";
import { readLedger } from "../api/ledger.js";
import { nextEdge } from "../api/windows.js";
import { only } from "../booking/amounts.js";
import { amountOf, readSupply, type Supply } from "../booking/supply.js";
import { CapacityError, SpecError } from "../errors.js";

export type Room = Readonly<{
  /** By the uid of each Reservation that has a window open: what it holds of guarded resources. */
  booked: ReadonlyMap<string, Amount>;
  /** By guarded resource, over all pools that guard it. It is below zero in an overcommitted pool. */
  unbooked: ReadonlyMap<string, bigint>;
  /** The guarded resources of pools that cannot be read. */
  unknown: ReadonlySet<string>;
  /** By pool: the resources of which a booked Job gets no more than its bookings hold. */
  metered: ReadonlyMap<string, readonly string[]>;
  /** By pool: its other resources, for which an open window is all that a Job needs. */
  unmetered: ReadonlyMap<string, readonly string[]>;
  /** When a window or a maintenance next begins or ends, in epoch ms. */
  until: number;
}>;

type Books = Readonly<{ supply: Supply; entries: readonly Entry[] }>;

/** A pool changes far less often than its Jobs do. */
const known = new WeakMap<CapacityPool, Books | undefined>();

export function guardedBy({ spec }: CapacityPool): string[] {
  const names = new Set(spec.policy?.guard);
  return [...names].filter((name) => Object.hasOwn(spec.capacity, name));
}

export function roomIn(pools: Iterable<CapacityPool>, now: number): Room {
  const time = timestamp(now);
  const booked = new Map<string, Amount>();
  const unbooked = new Map<string, bigint>();
  const unknown = new Set<string>();
  const metered = new Map<string, string[]>();
  const unmetered = new Map<string, string[]>();
  let until = Infinity;
  for (const pool of pools) {
    const guarded = guardedBy(pool);
    const books = guarded.length > 0 ? booksOf(pool) : undefined;
    const isUnmetered = (name: string) => !books || !guarded.includes(name);
    unmetered.set(nameOf(pool).name, Object.keys(pool.spec.capacity).filter(isUnmetered));
    if (!books) {
      for (const name of guarded) unknown.add(name);
      continue;
    }

    metered.set(nameOf(pool).name, guarded);
    const { supply, entries } = books;
    const count = (sign: bigint, amount: Amount): void => {
      for (const name of guarded) {
        unbooked.set(name, (unbooked.get(name) ?? 0n) + sign * (getOwn(amount, name) ?? 0n));
      }
    };
    count(1n, supply.capacity);
    count(-1n, supply.unavailable.at(Math.floor(now)));
    until = Math.min(until, supply.unavailable.steps().find(({ at }) => at > now)?.at ?? Infinity);
    for (const entry of entries) {
      const amount = heldAt(entry, time);
      if (amount) {
        booked.set(entry.uid, { ...booked.get(entry.uid), ...only(amount, guarded) });
        count(-1n, amount);
      }
      // Where windows overlap, the next to open does so before the open one closes.
      const unopened = entry.windows.filter(({ start }) => start > time);
      until = Math.min(until, nextEdge(entry.windows, time), nextEdge(unopened, time));
    }
  }
  return { booked, unbooked, unknown, metered, unmetered, until };
}

/** Windows of a series that overlap add up. */
function heldAt(entry: Entry, time: string): Amount | undefined {
  const open = entry.windows.filter(({ start, end }) => start <= time && time < end).length;
  if (open === 0) return undefined;
  const amounts = Object.entries(amountOf(entry));
  return Object.fromEntries(amounts.map(([name, amount]) => [name, amount * BigInt(open)]));
}

/** Undefined if the spec or the ledger cannot be read, which the pool's own reconcile reports. */
function booksOf(pool: CapacityPool): Books | undefined {
  if (known.has(pool)) return known.get(pool);
  try {
    known.set(pool, { supply: readSupply(pool.spec), entries: [...readLedger(pool).values()] });
  } catch (error) {
    if (!(error instanceof SpecError || error instanceof CapacityError)) throw error;
    known.set(pool, undefined);
  }
  return known.get(pool);
}
