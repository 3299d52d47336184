import { ReplicaSet, ReplicationController } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { cronJobController } from "./cron-job/controller.js";
import { daemonSetController } from "./daemon-set/controller.js";
import { deploymentController } from "./deployment/controller.js";
import { jobController, strayJobPodController } from "./job/controller.js";
import { replicaController } from "./replica-set/controller.js";
import { statefulSetController } from "./stateful-set/controller.js";

export function workloadControllers(): Controller[] {
  return [
    replicaController("replicaset-controller", ReplicaSet),
    replicaController("replication-controller", ReplicationController),
    deploymentController(),
    statefulSetController(),
    daemonSetController(),
    jobController(),
    strayJobPodController(),
    cronJobController(),
  ];
}
