// smd-merge: would scaling conflict? The same with the types of three clients.
import type { V1Deployment } from "@kubernetes/client-node";
import type { Cluster, ObjectOf } from "@slipway/client";
import { Deployment } from "@slipway/client/kinds";
import { hasCode } from "@slipway/core";
import { adopt, apply, diff, extract, omit, owners, update } from "@slipway/smd-merge/kubernetes";
import { builtinSchemas as schemas } from "@slipway/smd-merge/kubernetes/builtin";
import type { Deployment as TypedDeployment } from "kubernetes-types/apps/v1.js";

const head = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } } as const;
const options = { schemas, manager: "scaler" };

export async function previewScale(cluster: Cluster, replicas?: number): Promise<string> {
  const live = await cluster.get(Deployment, "web");
  try {
    const next: ObjectOf<typeof Deployment> = apply(live, { ...head, spec: { replicas } }, options);
    return `${next.spec.replicas} replicas`;
  } catch (error) {
    if (!hasCode(error, "APPLY_CONFLICT")) throw error;
    return error.conflicts.map(({ path }) => `conflict at ${path}`).join();
  }
}

export function withClientNode(config: V1Deployment): (number | string | undefined)[] {
  const live = apply(undefined, config, options);
  const next = update(live, { ...live, spec: live.spec && { ...live.spec, replicas: 5 } }, options);
  const mine: V1Deployment = extract(adopt(next, { ...options, from: ["scaler"] }), options);
  return [mine.spec?.replicas, diff(live, next, { schemas })[0]?.path];
}

export function withKubernetesTypes(config: TypedDeployment): (number | string | undefined)[] {
  const live: TypedDeployment = apply(
    undefined,
    omit(config, [["spec", "replicas"]], { schemas }),
    options,
  );
  return [live.spec?.replicas, live.metadata?.managedFields?.[0]?.manager, owners(live)[0]?.path];
}
