import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as delay } from "node:timers/promises";
import {
  POOLS,
  type PolicySpec,
  RESERVATIONS,
  type Reservation,
  type ReservationSpec,
} from "../../../../apps/runtime/dist/capacity/api/kinds.js";
import {
  type Embedded,
  openEmbedded,
} from "../../../../apps/runtime/dist/control-plane/embedded.js";
import { sharedPool } from "../../../../apps/runtime/dist/control-plane/shared-pool.js";
import { openStore } from "../../../../apps/runtime/dist/store/state-folder.js";
import { inParallel } from "../../in-parallel.js";
import { withFolder } from "../../temp-folder.js";
import { CAPACITY, POOL, TEAMS } from "./requests.js";

const CLIENTS = 32;
const POLL_MS = 5;
const API_VERSION = "slipway.dev/v1alpha1";
const WRITE = { fieldManager: "bench" };

export type Goal = "stored" | "answered";

export type Load = Readonly<{
  specs: readonly ReservationSpec[];
  policy?: PolicySpec;
  workers?: number;
}>;

export type Trial = Readonly<{
  elapsedMs: number;
  /** Of all threads. */
  cpuMs: number;
  /** The longest that the main thread kept a timer waiting. */
  loopDelayMs: number;
  booked: number;
  ledgerWrites: number;
}>;

/** Sends the requests to a new state folder. For `stored`, no capacity controller runs. */
export function runTrial(load: Load, goal: Goal): Promise<Trial> {
  return withFolder(async (folder) => {
    const embedded = await openEmbedded({
      pool: sharedPool(load.workers),
      store: await openStore(folder),
      mode: goal === "stored" ? "copy" : "plain",
    });
    try {
      return await measure(embedded, load, goal);
    } finally {
      await embedded.close();
    }
  });
}

async function measure(
  { cluster, engine }: Embedded,
  { specs, policy }: Load,
  goal: Goal,
): Promise<Trial> {
  const pool = {
    metadata: { name: POOL },
    spec: { capacity: CAPACITY, ...(policy && { policy }) },
  };
  await cluster.apply(POOLS, { apiVersion: API_VERSION, kind: POOLS.kind, ...pool }, WRITE);
  let ledgerWrites = 0;
  // Only the controller changes a Reservation here, and its first change is the answer.
  const answered = new Set<string>();
  engine.state.onChange(({ storage, key, previous }) => {
    if (storage.startsWith(POOLS.plural)) ledgerWrites++;
    else if (previous) answered.add(key);
  });

  async function send(spec: ReservationSpec, index: number): Promise<void> {
    const metadata = { namespace: TEAMS[index % TEAMS.length], name: `run-${index}` };
    const object = { apiVersion: API_VERSION, kind: RESERVATIONS.kind, metadata, spec };
    await cluster.apply(RESERVATIONS, object, WRITE);
  }
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  await inParallel(specs, CLIENTS, send);
  while (goal === "answered" && answered.size < specs.length) await delay(POLL_MS);
  const elapsedMs = performance.now() - startedAt;
  const { user, system } = process.cpuUsage(cpuBefore);
  delays.disable();
  const loopDelayMs = delays.max / 1e6;

  const reservations = (await cluster.list(RESERVATIONS, { namespace: "" })).items as Reservation[];
  const booked = checkedBookings(reservations, goal);
  if (reservations.length !== specs.length) throw new Error("Some Reservations were not stored.");
  return { elapsedMs, cpuMs: (user + system) / 1000, loopDelayMs, booked, ledgerWrites };
}

/** Counts the bookings, after a sweep over their edges has shown that they fit. */
function checkedBookings(reservations: readonly Reservation[], goal: Goal): number {
  const booked = reservations.filter(({ status }) => status?.phase === "Booked");
  const short = reservations.filter(({ status }) => {
    const reason = status?.conditions[0]?.reason;
    return reason === "InsufficientCapacity" || reason === "PolicyViolation";
  });
  if (booked.length + short.length !== (goal === "answered" ? reservations.length : 0)) {
    throw new Error("Some Reservations did not get the kind of answer that was expected.");
  }
  for (const [resource, capacity] of Object.entries(CAPACITY)) {
    const edges = booked.flatMap(({ spec, status }) => {
      const amount = Number(spec.resources[resource]);
      return (status?.windows ?? []).flatMap(({ start, end }) => [
        { at: Date.parse(start), change: amount },
        { at: Date.parse(end), change: -amount },
      ]);
    });
    let use = 0;
    for (const { change } of edges.sort((a, b) => a.at - b.at || a.change - b.change)) {
      use += change;
      if (use > capacity) throw new Error(`${resource} is overbooked.`);
    }
  }
  return booked.length;
}
