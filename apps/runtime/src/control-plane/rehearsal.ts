// A whole cluster in memory and on virtual time, for `plan --rehearse`.
import type { KubeObject } from "@slipway/client";
import type { Controller } from "@slipway/controller";
import { PROVISIONER } from "../controllers/housekeeping/volumes/classes.js";
import { kubeletController } from "../controllers/nodes/kubelet.js";
import { registrationControllers } from "../controllers/nodes/registration.js";
import { schedulerControllers } from "../controllers/scheduler/index.js";
import { workloadControllers } from "../controllers/workloads/index.js";
import { isCrd } from "../conventions/resources.js";
import { VirtualClock } from "../conventions/virtual-clock.js";
import { seed } from "../engine/write/seed.js";
import type { Pool } from "../pool/pool.js";
import type { RehearsalCluster } from "../rollout/plan/scratch-cluster.js";
import { simulationControllers } from "../simulate/simulate.js";
import { SIMULATIONS } from "../simulate/statuses.js";
import { type Background, runInBackground } from "./background.js";
import { openEmbedded } from "./embedded.js";
import { unfinishedWork, untilIdle } from "./idle.js";
import { prepareHousekeeping } from "./whole-cluster.js";

export async function openRehearsal(pool: Pool): Promise<RehearsalCluster> {
  // Kubernetes writes whole seconds, so a start on one makes every deadline exact.
  const clock = new VirtualClock(Math.ceil(Date.now() / 1000) * 1000);
  const embedded = await openEmbedded({ pool, clock, mode: "rehearsal" });
  const { engine, cluster } = embedded;
  const housekeeping = await prepareHousekeeping(engine);
  let running: Background | undefined;

  function isBusy(signal: AbortSignal): boolean {
    signal.throwIfAborted();
    return unfinishedWork(embedded) !== undefined || (running?.backlog() ?? 0) > 0;
  }

  return {
    cluster,
    now: () => clock.now(),
    seed: (objects) => seed(engine, objects.map(selfContained)),
    async start({ hasNodes }) {
      const controllers = [
        ...housekeeping,
        ...workloadControllers(),
        ...(hasNodes ? onCopiedNodes() : onNoNode()),
      ];
      running = runInBackground(controllers, { cluster, clock });
      await running.ready;
    },
    advance: (durationMs, signal) =>
      clock.advance(durationMs, () => untilIdle(() => isBusy(signal))),
    async close() {
      await running?.stop();
      await embedded.close();
    },
  };
}

function onCopiedNodes(): Controller[] {
  return [
    ...schedulerControllers(),
    ...registrationControllers(0),
    kubeletController(undefined, { isOnCopy: true }),
  ];
}

/** Every Pod that is admitted runs, unplaced. The one Node is there so that DaemonSets make a Pod. */
function onNoNode(): Controller[] {
  const pods = SIMULATIONS.map(([resource]) => resource).filter(({ kind }) => kind === "Pod");
  return [...registrationControllers(1), ...simulationControllers(pods)];
}

/** No driver or webhook is asked: each class that has a driver delivers, and no CRD converts. */
function selfContained(object: KubeObject): KubeObject {
  if (isCrd(object)) {
    return { ...object, spec: { ...(object.spec as object), conversion: { strategy: "None" } } };
  }
  const hasDriver =
    object.kind === "StorageClass" && object.provisioner !== "kubernetes.io/no-provisioner";
  return hasDriver ? { ...object, provisioner: PROVISIONER } : object;
}
