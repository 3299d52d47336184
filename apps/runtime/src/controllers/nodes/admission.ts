// A kubelet's own check that a Pod fits, which is the only one for a Pod that names its Node.
import { type LiveNode, selectsNode, untoleratedTaints } from "../shared/placement.js";
import { isTerminal, type LivePod } from "../shared/pods.js";
import { allocatableOf, type Demand, demandOf, type Shortage, Usage } from "../shared/room.js";

export type AdmitFailure = Readonly<{ reason: string; message: string }>;

function shortageOf(demand: Demand, node: LiveNode, usage: Usage): Shortage | undefined {
  const allocatable = allocatableOf(node);
  // An extended resource that the Node does not list may be one of the whole cluster.
  const isOfNode = ({ resource }: Shortage) => !resource.includes("/") || allocatable.has(resource);
  return usage.shortages(demand, allocatable).find(isOfNode);
}

function describe({ resource, requested, used, capacity }: Shortage): string {
  return `Node didn't have enough resource: ${resource}, requested: ${requested}, used: ${used}, capacity: ${capacity}`;
}

function failed(predicate: string, why: string): AdmitFailure {
  return { reason: predicate, message: `Predicate ${predicate} failed: ${why}` };
}

/** `usage` is that of the Node's other Pods. */
export function admitFailureOf(
  { spec }: LivePod,
  demand: Demand,
  node: LiveNode,
  usage: Usage,
): AdmitFailure | undefined {
  if (spec.os && spec.os.name !== node.status.nodeInfo?.operatingSystem) {
    const message = "Failed to admit pod as the OS field doesn't match node OS";
    return { reason: "PodOSNotSupported", message };
  }

  const shortage = shortageOf(demand, node, usage);
  if (shortage) return { reason: `OutOf${shortage.resource}`, message: describe(shortage) };
  if (!selectsNode(spec, node)) {
    return failed("NodeAffinity", "node(s) didn't match Pod's node affinity/selector");
  }
  if (!usage.hasPortsFor(demand)) {
    return failed("NodePorts", "node(s) didn't have free ports for the requested pod ports");
  }
  if (untoleratedTaints(spec, node, ["NoExecute"]).length > 0) {
    return failed("TaintToleration", "node(s) had taints that the pod didn't tolerate");
  }
  return undefined;
}

/** Why a running Pod cannot have the requests that its spec now has. */
export function resizeFailureOf(
  demand: Demand,
  node: LiveNode,
  usage: Usage,
): AdmitFailure | undefined {
  const shortage = shortageOf(demand, node, usage);
  if (!shortage) return undefined;
  const { resource, requested, capacity } = shortage;
  if (requested <= capacity) return { reason: "Deferred", message: describe(shortage) };
  const amounts = `${resource}, requested: ${requested}, capacity: ${capacity}`;
  return { reason: "Infeasible", message: `Node didn't have enough capacity: ${amounts}` };
}

/** What the admitted Pods take up on each Node. It is made anew from their statuses at each start. */
export class Admissions {
  readonly #usages = new Map<string, Usage>();
  readonly #byUid = new Map<string, Readonly<{ nodeName: string; demand: Demand }>>();

  has({ metadata }: LivePod): boolean {
    return this.#byUid.has(metadata.uid);
  }

  /** The usage of the Pod's Node, without the Pod itself. */
  beside({ metadata, spec }: LivePod): Usage {
    const usage = this.#usages.get(spec.nodeName ?? "")?.copy() ?? new Usage();
    const own = this.#byUid.get(metadata.uid);
    if (own) usage.remove(own.demand);
    return usage;
  }

  admit(pod: LivePod, demand: Demand): void {
    const { nodeName = "" } = pod.spec;
    this.release(pod);
    const usage = this.#usages.get(nodeName) ?? new Usage();
    usage.add(demand);
    this.#usages.set(nodeName, usage);
    this.#byUid.set(pod.metadata.uid, { nodeName, demand });
  }

  release({ metadata: { uid } }: LivePod): void {
    const own = this.#byUid.get(uid);
    if (!own) return;
    const usage = this.#usages.get(own.nodeName);
    this.#byUid.delete(uid);
    usage?.remove(own.demand);
    if (usage?.of("pods") === 0n) this.#usages.delete(own.nodeName);
  }

  /** Hears of a Pod's latest version. */
  observe(pod: LivePod): void {
    if (isTerminal(pod)) this.release(pod);
    else if (pod.status.startTime && !this.has(pod)) this.admit(pod, demandOf(pod));
  }
}
