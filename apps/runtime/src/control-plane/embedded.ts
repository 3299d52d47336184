import { setMaxListeners } from "node:events";
import type { Cluster } from "@slipway/client";
import type { Clock } from "@slipway/core";
import { runControllers } from "../engine/controllers/run-controllers.js";
import { EmbeddedCluster } from "../engine/embedded-cluster.js";
import { Engine } from "../engine/engine.js";
import { bootstrap } from "../engine/preset.js";
import type { StateObserver } from "../engine/state/state.js";
import type { Pool } from "../pool/pool.js";
import { runSimulation } from "../simulate/simulate.js";
import { type Store, VOLATILE_STORE } from "../store/store.js";
import { installCapacityCrds, type RunningCapacity, runCapacity } from "./embedded-capacity.js";

export type EmbeddedOptions = Readonly<{
  pool: Pool;
  /** It is closed with the control plane. By default nothing is kept. */
  store?: Store;
  /** Mark workloads ready, though nothing runs. */
  simulate?: boolean;
  /** It only stands in for stored state, so no controller may change what it was given. */
  isCopy?: boolean;
  clock?: Clock;
  observer?: StateObserver;
  /** Hears the failures of controllers, which try again by themselves. */
  onError?: (error: unknown, key: string) => void;
}>;

/** An engine with its controllers running, and no socket. */
export type Embedded = Readonly<{
  engine: Engine;
  cluster: Cluster;
  /** Keys that the engine's own controllers and the capacity controller have yet to finish. */
  backlog(): number;
  close(): Promise<void>;
}>;

export async function openEmbedded(options: EmbeddedOptions): Promise<Embedded> {
  const { store = VOLATILE_STORE, pool, clock, isCopy, onError } = options;
  const engine = await Engine.open({ ...options, store });
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const controllers = runControllers(engine, { signal, onError, collects: !isCopy });

  const cluster = new EmbeddedCluster(engine);
  const running = [controllers.stopped];
  let capacity: RunningCapacity | undefined;

  async function close(): Promise<void> {
    await capacity?.close();
    stopping.abort();
    await Promise.allSettled(running);
    await engine.close();
  }

  try {
    await Promise.all([bootstrap(engine), installCapacityCrds(engine, cluster)]);
    if (!isCopy) capacity = runCapacity(engine, { cluster, workers: pool, clock, onError });
    if (options.simulate) running.push(runSimulation(cluster, { signal, clock, onError }));
  } catch (error) {
    await close();
    throw error;
  }
  const backlog = (): number => controllers.backlog() + (capacity?.backlog() ?? 0);
  return { engine, cluster, backlog, close };
}
