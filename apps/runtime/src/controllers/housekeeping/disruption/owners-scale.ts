// How many Pods the owners of some Pods want to have.
import {
  apiVersionOf,
  hasReason,
  type Kind,
  type ObjectHead,
  type OwnerReference,
  type Stored,
  scaleOf,
} from "@slipway/client";
import { Deployment, ReplicaSet, ReplicationController, StatefulSet } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { controllerOf } from "../../shared/children.js";
import type { LivePod } from "../../shared/pods.js";

type Scalable = ObjectHead & { spec?: { replicas?: number } };
type Sources = Pick<SetupContext, "cache" | "cluster">;
type Problem = Readonly<{ problem: string }>;

export type Scale = Readonly<{ replicas: number; hasUnmanagedPods: boolean }> | Problem;

/** These are cached. Any other kind is asked for its `scale` subresource. */
export const SCALED_KINDS: readonly Kind<Scalable, unknown>[] = [
  Deployment,
  ReplicaSet,
  ReplicationController,
  StatefulSet,
];

export async function ownersScale(pods: readonly LivePod[], sources: Sources): Promise<Scale> {
  const asked = new Set<string>();
  /** By uid, so that a Deployment counts once for all its ReplicaSets. */
  const replicas = new Map<string, number>();
  for (const pod of pods) {
    const reference = controllerOf(pod);
    if (!reference || asked.has(reference.uid)) continue;
    asked.add(reference.uid);
    const owner = await findOwner(reference, pod.metadata.namespace, sources);
    if (!owner) return { problem: `found no controllers for pod "${pod.metadata.name}"` };
    if ("problem" in owner) return owner;
    replicas.set(owner.metadata.uid, owner.spec?.replicas ?? 0);
  }
  return {
    replicas: [...replicas.values()].reduce((sum, count) => sum + count, 0),
    hasUnmanagedPods: pods.some((pod) => !controllerOf(pod)),
  };
}

async function findOwner(
  reference: OwnerReference,
  namespace: string | undefined,
  sources: Sources,
): Promise<Stored<Scalable> | Problem | undefined> {
  const { apiVersion, kind, name, uid } = reference;
  const isItsKind = (it: Pick<Kind, "group" | "version" | "kind">) =>
    it.kind === kind && apiVersionOf(it) === apiVersion;

  const cached = SCALED_KINDS.find(isItsKind);
  if (cached) {
    const owner = sources.cache(cached).get({ namespace, name });
    if (owner?.metadata.uid !== uid) return undefined;
    const above = cached === ReplicaSet ? controllerOf(owner) : undefined;
    return above?.kind === Deployment.kind ? findOwner(above, namespace, sources) : owner;
  }

  const resource = (await sources.cluster.discover()).resources.find(isItsKind);
  if (!resource) return { problem: `no matches for kind "${kind}" in version "${apiVersion}"` };
  try {
    const scale = await sources.cluster.get(scaleOf(resource), { namespace, name });
    return scale?.metadata.uid === uid ? scale : undefined;
  } catch (error) {
    if (!hasReason(error, "NotFound")) throw error;
    const qualified = [resource.plural, resource.group].filter(Boolean).join(".");
    return { problem: `${qualified} does not implement the scale subresource` };
  }
}
