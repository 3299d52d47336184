// Loaded only with `nodes`, so that a plain control plane pays nothing for it.
import type { ObjectName } from "@slipway/client";
import { APIService, Ingress } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { secretToken } from "../auth/secret-token.js";
import { housekeepingControllers } from "../controllers/housekeeping/index.js";
import { nodeControllers } from "../controllers/nodes/index.js";
import type { PodsOption } from "../controllers/nodes/options.js";
import { schedulerControllers } from "../controllers/scheduler/index.js";
import { workloadControllers } from "../controllers/workloads/index.js";
import { EmbeddedCluster } from "../engine/embedded-cluster.js";
import type { Engine } from "../engine/engine.js";
import { sharedParser } from "../engine/read/shared-parser.js";
import { simulationControllers } from "../simulate/simulate.js";
import { type BackgroundOptions, runInBackground } from "./background.js";
import { storeClusterObjects } from "./first-objects.js";
import type { OnDemand } from "./on-demand.js";

/** How long a control plane that is closing lets the controllers finish what the last writes began. */
const DRAIN_MS = 1000;

type WholeClusterOptions = Omit<BackgroundOptions, "cluster"> &
  Readonly<{ nodes: number; pods?: PodsOption; servingCert?: string }>;

/** Runs what a cluster has beside its API server, on one cache. */
export async function runWholeCluster(
  engine: Engine,
  { nodes, pods, servingCert, ...options }: WholeClusterOptions,
): Promise<OnDemand> {
  const controllers = [
    ...(await prepareHousekeeping(engine, servingCert)),
    // What would serve these does not run, and a rollout may wait for it.
    ...simulationControllers([Ingress, APIService]),
    ...workloadControllers(),
    ...schedulerControllers(),
    ...nodeControllers({ nodes, pods }),
  ];
  const cluster = new EmbeddedCluster(engine, { parse: sharedParser() });
  const running = runInBackground(controllers, { ...options, cluster });
  await running.ready;
  // Events are written behind the keys that caused them.
  const isWriting = () => engine.activity.count > 0;
  const close = () => running.drain(AbortSignal.timeout(DRAIN_MS), isWriting);
  return { backlog: running.backlog, close };
}

/** Stores a cluster's first objects, and gives the controllers that keep such objects from then on. */
export async function prepareHousekeeping(
  engine: Engine,
  servingCert?: string,
): Promise<Controller[]> {
  const rootCa = await storeClusterObjects(engine, servingCert);
  const issueToken = (account: ObjectName, secret: string) =>
    secretToken(engine.hooks.access, account, secret);
  return housekeepingControllers({ rootCa, issueToken });
}
