import { once } from "node:events";
import { installCrds } from "../../capacity/api/install.js";
import {
  CapacityController,
  type ControllerOptions,
} from "../../capacity/controller/controller.js";
import { messageOf } from "../../cluster/api-error.js";
import { conditionOf, keyOf, nameOf } from "../../cluster/object.js";
import { sharedPool } from "../../control-plane/shared-pool.js";
import type { Pool } from "../../pool/pool.js";
import type { Connection } from "../../remote/connection.js";
import { loadInCluster, loadKubeconfig } from "../../remote/kubeconfig.js";
import { EXIT, UsageError } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import type { TargetFlags } from "../options.js";
import { openRemote } from "../target.js";
import { type Gauges, Telemetry } from "../telemetry.js";
import { type MetricsServer, serveMetrics } from "./metrics-server.js";

/** Well within the 30 seconds that Kubernetes gives a Pod to stop. */
const DRAIN_MS = 5000;

type ControllerFlags = Omit<TargetFlags, "state"> &
  Readonly<{ installCrds?: boolean; metricsPort?: number; metricsAddress: string }>;

export async function controller(flags: ControllerFlags): Promise<number> {
  const interrupted = interruptSignal();
  const stopRequested = once(interrupted, "abort");
  const connection = await chooseConnection(flags);
  const { cluster, description, close } = await openRemote(
    connection,
    `context ${connection.name}`,
  );
  const telemetry = new Telemetry();
  const workers = sharedPool(flags.workers);
  telemetry.log("info", `Target: ${description}`);

  let running: CapacityController | undefined;
  let metrics: MetricsServer | undefined;
  try {
    if (flags.metricsPort !== undefined) {
      const scrape = () => telemetry.scrape(gaugesOf(running, workers));
      metrics = await serveMetrics(flags.metricsAddress, flags.metricsPort, scrape);
    }
    if (flags.installCrds) await installCrds(cluster, { signal: interrupted });
    running = new CapacityController({ cluster, workers, ...observers(telemetry) });
    await Promise.race([running.started, stopRequested]);
    if (!interrupted.aborted) telemetry.log("info", "Running.", { metrics: metrics?.url });
    await stopRequested;
    telemetry.log("info", "Draining.");
    await running.drain(AbortSignal.timeout(DRAIN_MS));
  } catch (error) {
    if (error !== interrupted.reason) throw error;
  } finally {
    await running?.stop();
    metrics?.close();
    // A worker that is still searching would keep the process alive.
    await Promise.all([close(), workers.close()]);
  }
  return EXIT.done;
}

async function chooseConnection({
  kubeconfig: file,
  context,
}: ControllerFlags): Promise<Connection> {
  if (file !== undefined || context !== undefined) return loadKubeconfig({ file, context });
  const connection = await loadInCluster();
  if (connection) return connection;
  throw new UsageError(
    "Outside a Pod, name a cluster with --kubeconfig or --context. " +
      "The embedded control plane needs no controller: it runs its own.",
  );
}

function observers(telemetry: Telemetry): Omit<ControllerOptions, "cluster" | "workers"> {
  const time = telemetry.timer("reconcile", "Time to reconcile a pool or a Job.", ["kind"]);
  return {
    onError: (error, key) => telemetry.log("warn", messageOf(error), { key }),
    onReconcile: (kind, elapsedMs) => time(elapsedMs, { kind }),
    onAnswer(reservation) {
      const { reason, message = "" } = conditionOf(reservation, "Ready") ?? {};
      const { phase } = reservation.status ?? {};
      telemetry.log("info", message, { reservation: keyOf(nameOf(reservation)), phase, reason });
    },
    onGate(job, isSuspended) {
      telemetry.log("info", isSuspended ? "Suspended." : "Released.", { job: keyOf(nameOf(job)) });
    },
  };
}

function gaugesOf(running: CapacityController | undefined, workers: Pool): Gauges {
  return {
    reservations: ["Reservations that the controller knows of.", () => running?.reservations ?? 0],
    controller_queue_depth: ["Keys that it has yet to finish.", () => running?.backlog ?? 0],
    pool_queue_depth: ["Tasks that wait for a worker.", () => workers.usage.queued],
    pool_workers: ["Workers in the pool.", () => workers.usage.workers],
    pool_workers_busy: ["Workers that are running a batch.", () => workers.usage.busy],
  };
}
