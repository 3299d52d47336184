// A workload's state, without what a cluster chooses by itself: names, hashes, times and placement.
import { type Cluster, type Condition, conditionOf, type Kind } from "@slipway/client";
import { ControllerRevision, Pod, ReplicaSet } from "@slipway/client/kinds";
import { NAME } from "./manifests.js";

const REVISION = "deployment.kubernetes.io/revision";

export type Observation = Readonly<{
  /** Every number in the status. */
  counts: Record<string, number>;
  conditions: string[];
  /** Of a Deployment's ReplicaSets, or of ControllerRevisions. */
  revisions: string[];
  pods: Readonly<{ image: string | undefined; hostname: string | undefined; isReady: boolean }>[];
}>;

/** Those that count as replicas, in an order that is the same on any cluster. */
export async function livePods(cluster: Cluster, namespace: string) {
  const { items } = await cluster.list(Pod, { namespace });
  const order = ({ spec }: Pod) => `${spec?.hostname} ${spec?.containers[0]?.image}`;
  return items
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .filter(({ status }) => status.phase !== "Failed" && status.phase !== "Succeeded")
    .sort((a, b) => order(a).localeCompare(order(b)));
}

export async function observe(
  cluster: Cluster,
  kind: Kind,
  namespace: string,
): Promise<Observation> {
  const subject = await cluster.get(kind, { namespace, name: NAME });
  const { conditions = [], observedGeneration, ...status } = Object(subject?.status);
  const numbers = Object.entries<unknown>(status).filter(([, it]) => it && typeof it === "number");
  const isObserved =
    (observedGeneration ?? subject?.metadata.generation) === subject?.metadata.generation;
  const pods = (await livePods(cluster, namespace)).map((pod) => ({
    image: pod.spec.containers[0]?.image,
    // Which of an indexed Job's equal Pods goes first is left to chance.
    hostname: kind.kind === "Job" ? undefined : pod.spec.hostname,
    isReady: conditionOf(pod, "Ready")?.status === "True",
  }));
  return {
    counts: { ...Object.fromEntries(numbers), observed: Number(isObserved) },
    conditions: conditions.map((it: Condition) => `${it.type} ${it.status} ${it.reason}`).sort(),
    revisions: (await revisionsIn(cluster, namespace)).sort(),
    pods,
  };
}

async function revisionsIn(cluster: Cluster, namespace: string): Promise<string[]> {
  const imageIn = (value: unknown) => /app:\d+/.exec(JSON.stringify(value))?.[0];
  const sets = await cluster.list(ReplicaSet, { namespace, labelSelector: "pod-template-hash" });
  const revisions = await cluster.list(ControllerRevision, { namespace });
  return [
    ...sets.items.map(
      ({ metadata, spec }) =>
        `${metadata.annotations?.[REVISION]} ${imageIn(spec)} x${spec.replicas}`,
    ),
    ...revisions.items.map(({ revision, data }) => `${revision} ${imageIn(data)}`),
  ];
}
