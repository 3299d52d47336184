import { once } from "node:events";
import { conditionOf, connect, keyOf, nameOf, type RemoteCluster } from "@slipway/client";
import { messageOf } from "@slipway/core";
import { installCrds } from "../../capacity/api/install.js";
import {
  CapacityController,
  type ControllerOptions,
} from "../../capacity/controller/controller.js";
import { sharedPool } from "../../control-plane/shared-pool.js";
import type { Pool } from "../../pool/pool.js";
import { EXIT, UsageError } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import type { TargetFlags } from "../options.js";
import { type Gauges, Telemetry } from "../telemetry.js";
import { type MetricsServer, serveMetrics } from "./metrics-server.js";

/** Well within the 30 seconds that Kubernetes gives a Pod to stop. */
const DRAIN_MS = 5000;

type ControllerFlags = Omit<TargetFlags, "state"> &
  Readonly<{ installCrds?: boolean; metricsPort?: number; metricsAddress: string }>;

export async function controller(flags: ControllerFlags): Promise<number> {
  const interrupted = interruptSignal();
  const stopRequested = once(interrupted, "abort");
  const cluster = await connectAsTold(flags);
  const telemetry = new Telemetry();
  const workers = sharedPool(flags.workers);
  telemetry.log("info", `Target: context ${cluster.context} (${cluster.server.origin})`);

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
    cluster.close();
    // A worker that is still searching would keep the process alive.
    await workers.close();
  }
  return EXIT.done;
}

/** Never the user's current context by accident. */
async function connectAsTold({ kubeconfig, context }: ControllerFlags): Promise<RemoteCluster> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const isNamed = kubeconfig !== undefined || context !== undefined;
  if (isNamed || (host && port)) return connect({ kubeconfig, context });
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
