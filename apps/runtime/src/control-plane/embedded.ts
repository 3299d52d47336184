import { setMaxListeners } from "node:events";
import type { Cluster } from "@slipway/client";
import type { Clock } from "@slipway/core";
import type { PodsOption } from "../controllers/nodes/options.js";
import { runControllers } from "../engine/controllers/run-controllers.js";
import { EmbeddedCluster } from "../engine/embedded-cluster.js";
import { Engine } from "../engine/engine.js";
import type { StateObserver } from "../engine/state/state.js";
import { bootstrap } from "../engine/write/preset.js";
import type { UidSource } from "../engine/write/uids.js";
import { SIMULATIONS } from "../simulate/statuses.js";
import { type Store, VOLATILE_STORE } from "../store/store.js";
import { capacityDemand, installCapacityCrds } from "./embedded-capacity.js";
import { createHooks, type HookOptions } from "./hooks.js";
import { type ModeName, modeOf } from "./modes.js";
import { storedNodeCount, storeNodeCount } from "./node-count.js";
import { type Demand, type OnDemand, runOnDemand } from "./on-demand.js";

const SIMULATION: Demand = {
  kinds: SIMULATIONS.map(([resource]) => resource),
  load: async () => (await import("../simulate/simulate.js")).simulationControllers(),
  drainMs: 0,
};

type EmbeddedOptions = HookOptions &
  Readonly<{
    /** By default `cluster` if there is a number of Nodes, and otherwise `plain`. */
    mode?: ModeName;
    /** It is closed with the control plane. By default nothing is kept. */
    store?: Store;
    /** Mark workloads ready, though nothing runs. */
    simulate?: boolean;
    /** Run a whole cluster with this many Nodes, in place of `simulate`. The state remembers it. */
    nodes?: number;
    pods?: PodsOption;
    /** What `kube-root-ca.crt` publishes, in PEM, if the server is given its certificate. */
    servingCert?: string;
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
  const { store = VOLATILE_STORE, pool, clock, seed, pods, servingCert, onError } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const nodesOf = ({ state }: Engine) => options.nodes ?? storedNodeCount(state);
  const modeFor = (engine: Engine) => modeOf(options.mode, nodesOf(engine));
  const hooksFor = (engine: Engine) => createHooks(engine, modeFor(engine), { ...options, signal });
  const engine = await Engine.open({ ...options, store, hooksFor });
  const { collects, storesApiObjects, capacity, workloads } = modeFor(engine);
  const controllers = runControllers(engine, {
    signal,
    onError,
    collects,
    isWholeCluster: workloads === "cluster",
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
    await Promise.all([
      bootstrap(engine),
      capacity !== "none" && installCapacityCrds(engine, cluster),
    ]);
    if (storesApiObjects) await (await import("./first-objects.js")).keepApiServerObjects(engine);
    const shared = { cluster, clock, seed, onError };
    if (capacity === "controller") running.push(runOnDemand(engine, capacityDemand(pool), shared));
    if (workloads === "cluster" && nodes !== undefined) {
      await storeNodeCount(engine.state, nodes);
      const { runWholeCluster } = await import("./whole-cluster.js");
      running.push(
        await runWholeCluster(engine, { clock, seed, onError, nodes, pods, servingCert }),
      );
    } else if (workloads === "simulation" && options.simulate) {
      running.push(runOnDemand(engine, SIMULATION, shared));
    }
  } catch (error) {
    await close();
    throw error;
  }
  const backlog = () => running.reduce((sum, it) => sum + it.backlog(), controllers.backlog());
  return { engine, cluster, nodes, backlog, close };
}
