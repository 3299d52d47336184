import { type Cluster, type Kind, nameOf } from "@slipway/client";
import { Eviction, Namespace, Node, Pod } from "@slipway/client/kinds";
import { type History, NODES, type Step } from "./history.js";
import { KINDS, manifestOf, NAME, POOL_LABEL, type Wish } from "./manifests.js";
import { livePods, type Observation, observe } from "./observe.js";

export type Stage = Readonly<{
  cluster: Cluster;
  namespace: string;
  /** Resolves once the controllers have nothing more to do in the namespace. */
  settle(): Promise<void>;
}>;

/** Gives what is wished for and what there is, after the creation and after each step. */
export async function* play(
  { workload, steps }: History,
  { cluster, namespace, settle }: Stage,
): AsyncGenerator<Readonly<{ wish: Wish; seen: Observation }>> {
  const kind = KINDS[workload.kind] as Kind;
  const nodes = Array.from({ length: NODES }, (_, index) => `${namespace}-${index}`);
  let wish: Wish = { replicas: workload.replicas, version: 0, isPaused: false };

  async function apply(change: Partial<Wish> = {}): Promise<void> {
    wish = { ...wish, ...change };
    await cluster.apply(kind, manifestOf(workload, wish, namespace), { force: true });
  }

  /** Pod by Pod, since the schedulers place them differently and the order decides what follows. */
  async function drain(): Promise<void> {
    for (const pod of await livePods(cluster, namespace)) {
      const node = pod.spec.nodeName;
      if (!node) continue;
      const cordon = (unschedulable: boolean) =>
        cluster.patch(Node, node, { type: "merge", body: { spec: { unschedulable } } });
      await cordon(true);
      await settle();
      // As kubectl does, this leaves a DaemonSet's Pods.
      if (workload.kind !== "DaemonSet" && (await cluster.get(Pod, nameOf(pod)))) {
        await cluster.create(Eviction, { metadata: nameOf(pod) });
        await settle();
      }
      await cordon(false);
    }
  }

  async function take(step: Step): Promise<unknown> {
    if (step.verb === "scale" || step.verb === "edit" || step.verb === "pause") return apply(step);
    if (step.verb === "recreate") {
      await cluster.delete(kind, { namespace, name: NAME }, { propagation: step.propagation });
      do await settle();
      while (await cluster.get(kind, { namespace, name: NAME }));
      return apply();
    }
    if (step.verb === "drain") return drain();
    const [pod] = await livePods(cluster, namespace);
    if (step.verb === "delete-pod") return pod && cluster.delete(Pod, nameOf(pod));
    const failure = { type: "merge", body: { status: { phase: "Failed" } } } as const;
    return pod && cluster.patch(Pod, nameOf(pod), failure, { subresource: "status" });
  }

  await cluster.create(Namespace, { metadata: { name: namespace } });
  for (const name of nodes) {
    await cluster.create(Node, { metadata: { name, labels: { [POOL_LABEL]: namespace } } });
  }
  await settle();
  for (const step of [undefined, ...steps]) {
    await (step ? take(step) : apply());
    await settle();
    yield { wish, seen: await observe(cluster, kind, namespace) };
  }
}
