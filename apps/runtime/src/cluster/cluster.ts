// Temporary: importers are moving to the modules below.
import type * as client from "@slipway/client";

export type * from "@slipway/client";
export type { ScratchCluster } from "../rollout/plan/scratch-cluster.js";
export type Cluster = {
  get(
    resource: client.Resource,
    name: client.ObjectName,
    options?: client.CallOptions,
  ): Promise<client.KubeObject | undefined>;
} & client.Cluster;
