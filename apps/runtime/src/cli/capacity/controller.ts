import { once } from "node:events";
import { isIPv6 } from "node:net";
import {
  conditionOf,
  connect,
  hasReason,
  keyOf,
  nameOf,
  type RemoteCluster,
} from "@slipway/client";
import { messageOf, SlipwayError } from "@slipway/core";
import { installCrds } from "../../capacity/api/install.js";
import { type CapacityOptions, capacityControllers } from "../../capacity/controller/controller.js";
import { CapacityError } from "../../capacity/errors.js";
import { type Background, runInBackground } from "../../control-plane/background.js";
import { sharedPool } from "../../control-plane/shared-pool.js";
import type { Pool } from "../../pool/pool.js";
import { EXIT, UsageError } from "../exit.js";
import { interruptSignal } from "../interrupt.js";
import type { TargetFlags } from "../options.js";
import { type Gauges, poolGauges, Telemetry } from "../telemetry.js";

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

  let running: Background | undefined;
  let reservations: Readonly<{ size: number }> = { size: 0 };
  const { metricsAddress: host, metricsPort: port } = flags;
  const extra = () =>
    telemetry.scrape(gaugesOf(reservations.size, running?.backlog() ?? 0, workers));
  try {
    if (flags.installCrds) await installCrds(cluster, { signal: interrupted });
    const onCache = (cached: typeof reservations): void => {
      reservations = cached;
    };
    running = runInBackground(capacityControllers({ workers, onCache, ...observers(telemetry) }), {
      cluster,
      metrics: port === undefined ? undefined : { host, port, extra },
      onError: (error, key) => telemetry.log("warn", messageOf(explained(error)), { key }),
    });
    const { metrics: bound } = await running.listening;
    await Promise.race([running.ready, stopRequested]);
    const metrics = bound && `http://${isIPv6(host) ? `[${host}]` : host}:${bound}/metrics`;
    if (!interrupted.aborted) telemetry.log("info", "Running.", { metrics });
    await stopRequested;
    telemetry.log("info", "Draining.");
    await running.drain(AbortSignal.timeout(DRAIN_MS));
  } catch (error) {
    if (error !== interrupted.reason) throw explained(error);
  } finally {
    await running?.stop();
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

/** Puts a failure of the run in terms of this command's flags. */
function explained(error: unknown): unknown {
  if (hasReason(error, "NotFound")) {
    const advice = "Install them with: slipway controller --install-crds";
    return new CapacityError("CRDS_MISSING", `The cluster lacks Slipway's CRDs. ${advice}`);
  }
  if (!(error instanceof SlipwayError && error.code === "CANNOT_LISTEN")) return error;
  const message = `Cannot serve metrics: ${messageOf(error.cause)}. Choose another port or address.`;
  return new SlipwayError(error.code, message);
}

function observers(telemetry: Telemetry): Omit<CapacityOptions, "workers"> {
  const time = telemetry.timer("reconcile", "Time to reconcile a pool or a Job.", ["kind"]);
  return {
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

function gaugesOf(reservations: number, backlog: number, workers: Pool): Gauges {
  return {
    reservations: ["Reservations that the controller knows of.", () => reservations],
    controller_queue_depth: ["Keys that it has yet to finish.", () => backlog],
    ...poolGauges(workers),
  };
}
