// Turns what was read of the target into what a rehearsal starts from. It does no I/O.
import { conditionOf, type KubeObject } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { valueAt } from "../../../conventions/value-at.js";
import { listAt, textAt } from "../../objects/fields.js";
import { cronJobOf } from "./cron-jobs.js";

/**
 * Owns the Pods of workloads that are not copied. Without an owner that exists, they would be
 * collected or adopted, and their room would seem free.
 */
const BYSTANDERS = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  name: "slipway:bystanders",
  uid: "00000000-0000-4000-8000-000000000000",
};
/** All that matters of another workload's container. The rest is most of a Pod's size. */
const FOOTPRINT = new Set(["name", "image", "resources", "ports", "restartPolicy"]);
const HISTORY_KINDS = new Set(["ReplicaSet", "ControllerRevision"]);

type Copy = Readonly<{
  /** To be stored one after another: owners before their dependents, and quotas after what they count. */
  batches: readonly (readonly KubeObject[])[];
  /** With the usage that the target states, which the batches leave out. */
  quotas: readonly KubeObject[];
}>;

type Subject = Readonly<{
  /** The rollout's own, as they are live. Only these have their controllers run. */
  workloads: readonly KubeObject[];
  /** The rollout's own, as `namespace/name`. */
  cronJobs: ReadonlySet<string>;
  namespaces: readonly string[];
  hasNodes: boolean;
}>;

export function copyOf(read: readonly KubeObject[], subject: Subject): Copy {
  const { workloads, cronJobs, namespaces, hasNodes } = subject;
  const ofKind = (kind: string) => read.filter((it) => it.kind === kind);
  const uids = new Set(workloads.map(({ metadata }) => metadata.uid));
  const isOurs = (object: KubeObject) => uids.has(ownerOf(object)?.uid ?? "");
  const histories = read.filter((it) => HISTORY_KINDS.has(it.kind) && isOurs(it));
  for (const { metadata } of histories) uids.add(metadata.uid);

  const deployments = new Set(
    workloads
      .filter(({ kind }) => kind === "Deployment")
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
  );
  const pods = ofKind("Pod")
    .filter((pod) => !hasEnded(pod) && !uids.has(pod.metadata.uid))
    // Without its ReplicaSet, a Deployment makes its Pods again, and they would count twice.
    .filter((pod) => isOurs(pod) || !deployments.has(deploymentOf(pod)))
    // The run that is rehearsed takes the place of one that happens to be under way.
    .filter((pod) => !cronJobs.has(cronJobOf(pod) ?? ""))
    .map((pod) => startable(isOurs(pod) ? pod : asBystander(pod), hasNodes));

  const isOfOtherClaim = (it: KubeObject) =>
    !["", ...namespaces].includes(textAt(it, "spec", "claimRef", "namespace"));
  const settings = read
    .filter(({ kind }) => !HISTORY_KINDS.has(kind) && kind !== "Pod" && kind !== "ResourceQuota")
    .filter((it) => it.kind !== "PersistentVolume" || !isOfOtherClaim(it));
  const { apiVersion, kind, ...metadata } = BYSTANDERS;
  const quotas = ofKind("ResourceQuota").map(ownerless);
  return {
    batches: [
      [{ apiVersion, kind, metadata }, ...settings.map(ownerless)],
      workloads.map((it) =>
        it.kind === "Pod" ? startable(ownerless(it), hasNodes) : ownerless(it),
      ),
      histories,
      pods,
      quotas.map((quota) => ({ ...quota, status: {} })),
    ],
    quotas,
  };
}

/** Its owners are not copied, so it would be collected. */
export function ownerless(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, ownerReferences: [] } };
}

function ownerOf({ metadata }: KubeObject) {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

function hasEnded(pod: KubeObject): boolean {
  return ["Succeeded", "Failed"].includes(textAt(pod, "status", "phase"));
}

/** `namespace/name`, going by how Deployments name their ReplicaSets. */
function deploymentOf(pod: KubeObject): string {
  const { namespace, labels } = pod.metadata;
  const owner = ownerOf(pod);
  const suffix = `-${labels?.["pod-template-hash"]}`;
  const isOfOne = owner?.kind === "ReplicaSet" && owner.name.endsWith(suffix);
  return isOfOne ? `${namespace}/${owner.name.slice(0, -suffix.length)}` : "";
}

function asBystander(pod: KubeObject): KubeObject {
  const ownerReferences = [{ ...BYSTANDERS, controller: true }];
  const metadata = { ...pod.metadata, ownerReferences, finalizers: [], annotations: {} };
  const footprints = (field: string) =>
    listAt(pod, "spec", field).map((container) =>
      Object.fromEntries(
        Object.entries(container as JsonObject).filter(([key]) => FOOTPRINT.has(key)),
      ),
    );
  const containers = {
    containers: footprints("containers"),
    initContainers: footprints("initContainers"),
  };
  return { ...pod, metadata, spec: { ...(pod.spec as JsonObject), ...containers } };
}

/** A rehearsal cannot tell whether a container works, so one that is not ready gets a new start. */
function startable(pod: KubeObject, hasNodes: boolean): KubeObject {
  const isSound = conditionOf(pod, "Ready")?.status === "True" || hasEnded(pod);
  const restarted = { phase: "Pending", startTime: valueAt(pod, "status", "startTime") ?? null };
  const { nodeName, ...unplaced } = pod.spec as JsonObject;
  return {
    ...pod,
    metadata: { ...pod.metadata, managedFields: [] },
    spec: hasNodes ? (pod.spec as JsonObject) : unplaced,
    status: isSound ? (pod.status as JsonObject) : restarted,
  };
}
