// Finds out why an object is not ready, from what else is in its namespace. It does no I/O.
import { conditionOf, type KubeObject } from "@slipway/client";
import { truncated } from "../../../conventions/text.js";
import { valueAt } from "../../../conventions/value-at.js";
import { bySeverity, type Trouble, troubleOf } from "../../../readiness/pod-trouble.js";
import { isStatusCurrent } from "../../../readiness/readiness.js";
import { replicaFailure, updatesOnDelete } from "../../../readiness/workloads.js";
import { listAt, textAt } from "../../objects/fields.js";
import type { Survey } from "./survey.js";

/** Servers and kubelets can quote whole objects and replies. */
const MAX_SENTENCE = 600;

export type Finding = Readonly<{
  /** Sentences to add to the reason for a wait. */
  sentences: readonly string[];
  crash?: Trouble["crash"] & Readonly<{ pod: string }>;
}>;

/** The Pods of a workload's current revision, and the ReplicaSets that stand between. */
type Family = Readonly<{ pods: readonly KubeObject[]; replicaSets?: readonly KubeObject[] }>;

const FAMILIES = new Map<string, (workload: KubeObject, survey: Survey) => Family>([
  ["apps/v1 Deployment", familyOfDeployment],
  ["apps/v1 StatefulSet", labelled("controller-revision-hash", ["status", "updateRevision"])],
  [
    "apps/v1 DaemonSet",
    labelled("pod-template-generation", [
      "metadata",
      "annotations",
      "deprecated.daemonset.template.generation",
    ]),
  ],
  ["apps/v1 ReplicaSet", everyPod],
  ["v1 ReplicationController", everyPod],
  ["batch/v1 Job", everyPod],
]);

export function ownsPods({ apiVersion, kind }: KubeObject): boolean {
  return FAMILIES.has(`${apiVersion} ${kind}`);
}

export function runsPods(object: KubeObject): boolean {
  return isPod(object) || ownsPods(object);
}

function isPod({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === "v1" && kind === "Pod";
}

export function findingFor(object: KubeObject, survey: Survey): Finding {
  // Until then, what its controller calls current is the revision before.
  if (!isStatusCurrent(object)) return { sentences: [] };
  const family = FAMILIES.get(`${object.apiVersion} ${object.kind}`)?.(object, survey);
  const { pods = isPod(object) ? [object] : [], replicaSets = [] } = family ?? {};
  const troubled = troubledAmong(pods);
  const [worst] = troubled;

  const sentences = replicaSets.flatMap((replicaSet) => {
    const failure = replicaFailure(replicaSet);
    return failure?.state === "waiting" ? failure.why : [];
  });
  const pod = worst?.pod.metadata.name ?? "";
  // A Pod's own verdict has its trouble already.
  if (worst && !isPod(object)) {
    const others = troubled.length > 1 ? ` (one of ${troubled.length} that are not ready)` : "";
    sentences.push(`Pod ${pod}${others}: ${worst.trouble.text}`);
  }
  const events = [
    ...survey.warningsAbout(object).filter((event) => isSinceLastEdit(event, object)),
    ...replicaSets.flatMap(survey.warningsAbout),
    ...(worst ? [worst.pod, ...claimsOf(worst.pod)].flatMap(survey.warningsAbout) : []),
  ];
  const newest = events.sort((a, b) => lastSeen(a) - lastSeen(b)).at(-1);
  if (newest) sentences.push(describeEvent(newest));
  const crash = worst?.trouble.crash && { ...worst.trouble.crash, pod };
  return { sentences: sentences.map((text) => truncated(text, MAX_SENTENCE)), crash };
}

/** The most telling first, and of those the newest, which is a Job's last try. */
function troubledAmong(pods: readonly KubeObject[]) {
  const created = ({ metadata }: KubeObject) => `${metadata.creationTimestamp} ${metadata.name}`;
  return pods
    .flatMap((pod) => {
      const trouble = pod.metadata.deletionTimestamp ? undefined : troubleOf(pod);
      return trouble ? { pod, trouble } : [];
    })
    .sort(
      (a, b) => bySeverity(a.trouble, b.trouble) || created(b.pod).localeCompare(created(a.pod)),
    );
}

function everyPod(workload: KubeObject, survey: Survey): Family {
  return { pods: survey.childrenOf(workload) };
}

/** For kinds that put on each Pod, as `label`, the revision that they keep at `path`. */
function labelled(label: string, path: string[]) {
  return (workload: KubeObject, survey: Survey): Family => {
    // Under OnDelete the old Pods are the ones that are waited for.
    const current = updatesOnDelete(workload) ? "" : textAt(workload, ...path);
    const isCurrent = ({ metadata }: KubeObject) =>
      current === "" || (metadata.labels?.[label] ?? current) === current;
    return { pods: survey.childrenOf(workload).filter(isCurrent) };
  };
}

function familyOfDeployment(deployment: KubeObject, survey: Survey): Family {
  const revisionOf = ({ metadata }: KubeObject) =>
    Number(metadata.annotations?.["deployment.kubernetes.io/revision"] ?? 0);
  const owned = survey.childrenOf(deployment);
  const newest = Math.max(revisionOf(deployment), ...owned.map(revisionOf));
  const replicaSets =
    owned.length > 0
      ? owned.filter((it) => revisionOf(it) === newest || revisionOf(it) === 0)
      : namedReplicaSets(deployment);
  return { replicaSets, pods: replicaSets.flatMap(survey.childrenOf) };
}

/** For users who may not list ReplicaSets: the controller names the current one in a message. */
function namedReplicaSets(deployment: KubeObject): KubeObject[] {
  const name = /"(.+?)"/.exec(conditionOf(deployment, "Progressing")?.message ?? "")?.[1];
  return name ? [{ apiVersion: "apps/v1", kind: "ReplicaSet", metadata: { name } }] : [];
}

function claimsOf(pod: KubeObject): KubeObject[] {
  return listAt(pod, "spec", "volumes").flatMap((volume) => {
    const name = textAt(volume, "persistentVolumeClaim", "claimName");
    return name ? { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name } } : [];
  });
}

/** In epoch milliseconds. The two Event APIs keep it in different fields. */
function lastSeen(event: KubeObject): number {
  const time =
    valueAt(event, "series", "lastObservedTime") ??
    event.lastTimestamp ??
    event.eventTime ??
    event.metadata.creationTimestamp;
  return Date.parse(String(time));
}

/** An Event outlives its cause by an hour. Both times are the cluster's, so ours need not agree. */
function isSinceLastEdit(event: KubeObject, { metadata }: KubeObject): boolean {
  const applies = (metadata.managedFields ?? []).filter(
    ({ operation, subresource }) => operation === "Apply" && !subresource,
  );
  const seen = Math.max(lastSeen(event), Date.parse(event.metadata.creationTimestamp ?? ""));
  return !applies.some(({ time = "" }) => Date.parse(time) > seen);
}

function describeEvent(event: KubeObject): string {
  const about = ["kind", "name"].map((field) => textAt(event, "involvedObject", field)).join(" ");
  return `Last warning, of ${about}: ${textAt(event, "reason")}: ${textAt(event, "message").trim()}`;
}
