import { setMaxListeners } from "node:events";
import type { Cluster } from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { Services } from "../admission/webhooks/transport.js";
import type { PodsOption } from "../controllers/nodes/options.js";
import { runControllers } from "../engine/controllers/run-controllers.js";
import { EmbeddedCluster } from "../engine/embedded-cluster.js";
import { Engine } from "../engine/engine.js";
import { bootstrap } from "../engine/preset.js";
import type { StateObserver } from "../engine/state/state.js";
import type { UidSource } from "../engine/uids.js";
import type { Pool } from "../pool/pool.js";
import { SIMULATIONS } from "../simulate/statuses.js";
import { type Store, VOLATILE_STORE } from "../store/store.js";
import { capacityDemand, installCapacityCrds } from "./embedded-capacity.js";
import { createHooks } from "./hooks.js";
import { storedNodeCount, storeNodeCount } from "./node-count.js";
import { type Demand, type OnDemand, runOnDemand } from "./on-demand.js";

const SIMULATION: Demand = {
  kinds: SIMULATIONS.map(([resource]) => resource),
  load: async () => (await import("../simulate/simulate.js")).simulationControllers(),
  drainMs: 0,
};

export type EmbeddedOptions = Readonly<{
  pool: Pool;
  /** It is closed with the control plane. By default nothing is kept. */
  store?: Store;
  /** Mark workloads ready, though nothing runs. */
  simulate?: boolean;
  /** Run a whole cluster with this many Nodes, in place of `simulate`. The state remembers it. */
  nodes?: number;
  pods?: PodsOption;
  /** Lowers the limit on Pods, which only a whole cluster has. */
  maxPods?: number;
  /** It only stands in for stored state, so no controller may change what it was given. */
  isCopy?: boolean;
  /** A rehearsal admits as a whole cluster does. Its caller fills it, and then starts the controllers. */
  mode?: "rehearsal";
  /** The loopback ports at which webhooks behind Services are called. */
  services?: Services;
  clock?: Clock;
  /** Makes the jitter of its controllers repeat. */
  seed?: string;
  newUid?: UidSource;
  observer?: StateObserver;
  /** Hears the failures of controllers, which try again by themselves. */
  onError?: (error: unknown, key: string) => void;
}>;

/** An engine with its controllers running, and no socket. */
export type Embedded = Readonly<{
  engine: Engine;
  cluster: Cluster;
  /** As given or as remembered. Undefined for a plain control plane. */
  nodes: number | undefined;
  /** Keys that its controllers have yet to finish. */
  backlog(): number;
  close(): Promise<void>;
}>;

export async function openEmbedded(options: EmbeddedOptions): Promise<Embedded> {
  const { store = VOLATILE_STORE, pool, clock, isCopy, onError } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const nodesOf = ({ state }: Engine) => options.nodes ?? storedNodeCount(state);
  const isWhole = (engine: Engine) =>
    options.mode === "rehearsal" || (!isCopy && nodesOf(engine) !== undefined);
  const hooksFor = (engine: Engine) =>
    createHooks(engine, { ...options, isWholeCluster: isWhole(engine), signal });
  const engine = await Engine.open({ ...options, store, hooksFor });
  const controllers = runControllers(engine, {
    signal,
    onError,
    collects: !isCopy,
    isWholeCluster: isWhole(engine),
  });

  const nodes = nodesOf(engine);
  const cluster = new EmbeddedCluster(engine);
  const running: OnDemand[] = [];

  async function close(): Promise<void> {
    await Promise.all(running.map((it) => it.close()));
    stopping.abort();
    await controllers.stopped;
    await engine.close();
  }

  try {
    await Promise.all([bootstrap(engine), installCapacityCrds(engine, cluster)]);
    const shared = { cluster, clock, seed: options.seed, onError };
    if (!isCopy) running.push(runOnDemand(engine, capacityDemand(pool), shared));
    if (nodes !== undefined && !isCopy) {
      await storeNodeCount(engine.state, nodes);
      const { runWholeCluster } = await import("./whole-cluster.js");
      running.push(await runWholeCluster(engine, { ...shared, nodes, pods: options.pods }));
    } else if (options.simulate) running.push(runOnDemand(engine, SIMULATION, shared));
  } catch (error) {
    await close();
    throw error;
  }
  const backlog = () => running.reduce((sum, it) => sum + it.backlog(), controllers.backlog());
  return { engine, cluster, nodes, backlog, close };
}
