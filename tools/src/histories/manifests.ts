import type { Resource } from "@slipway/client";
import { DaemonSet, Deployment, Job, ReplicaSet, StatefulSet } from "@slipway/client/kinds";
import { STUCK_VERSION, type Workload } from "./history.js";

/** A history has a namespace and Nodes to itself. Its Nodes carry this label, with the namespace. */
export const POOL_LABEL = "example.com/history";
export const NAME = "subject";

export const KINDS: Readonly<Record<Workload["kind"], Resource>> = {
  Deployment,
  StatefulSet,
  DaemonSet,
  ReplicaSet,
  Job,
};

/** What the steps so far have asked for. */
export type Wish = Readonly<{ replicas: number; version: number; isPaused: boolean }>;

export function manifestOf(workload: Workload, wish: Wish, namespace: string) {
  const labels = { app: NAME };
  const course = wish.version === STUCK_VERSION ? "unready" : "ready";
  const template = {
    metadata: { labels, annotations: { "slipway.dev/simulate": course } },
    spec: {
      containers: [{ name: "app", image: `app:${wish.version}` }],
      nodeSelector: { [POOL_LABEL]: namespace },
      restartPolicy: workload.kind === "Job" ? "Never" : "Always",
    },
  };
  const selector = workload.kind === "Job" ? undefined : { matchLabels: labels };
  const spec = { selector, template, ...particulars(workload, wish) };
  return { metadata: { namespace, name: NAME }, spec };
}

function particulars(workload: Workload, { replicas, isPaused }: Wish): object {
  switch (workload.kind) {
    case "Deployment": {
      const { strategy: given } = workload;
      const strategy = given === "Recreate" ? { type: given } : { rollingUpdate: given };
      return { replicas, paused: isPaused, strategy, revisionHistoryLimit: 2 };
    }
    case "StatefulSet": {
      const podManagementPolicy = workload.isParallel ? "Parallel" : "OrderedReady";
      const updateStrategy = { rollingUpdate: { partition: workload.partition } };
      return { replicas, podManagementPolicy, updateStrategy };
    }
    case "DaemonSet": {
      const maxSurge = Number(workload.surges);
      return { updateStrategy: { rollingUpdate: { maxSurge, maxUnavailable: 1 - maxSurge } } };
    }
    case "ReplicaSet":
      return { replicas };
    case "Job": {
      const completionMode = workload.isIndexed ? "Indexed" : "NonIndexed";
      // With no retries, no outcome depends on how long a step took.
      const failures = workload.isIndexed ? { backoffLimitPerIndex: 0 } : { backoffLimit: 0 };
      return {
        parallelism: replicas,
        completions: 6,
        completionMode,
        suspend: isPaused,
        ...failures,
      };
    }
  }
}
