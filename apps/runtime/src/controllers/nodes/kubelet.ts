// One loop plays the kubelets of all Nodes. It gathers the facts that `decidePod` needs.
import { nameOf } from "@slipway/client";
import { ConfigMap, Node, Pod, Secret } from "@slipway/client/kinds";
import type { Controller, SetupContext } from "@slipway/controller";
import { jsonEqual } from "@slipway/core";
import { type Decision, NOTHING_TO_DO } from "../shared/actions.js";
import { findCondition } from "../shared/conditions.js";
import { decidingByKey } from "../shared/deciding.js";
import { isActive, isTerminal, type LivePod } from "../shared/pods.js";
import { demandOfSpec, hasPendingResize } from "../shared/room.js";
import { addressSource, POD_RANGE } from "./addresses.js";
import { Admissions, refusalOf, resizeRefusalOf } from "./admission.js";
import { scriptOf } from "./course.js";
import { decidePod, type PodFacts } from "./decide-pod.js";
import { Delays } from "./delays.js";
import type { PodsOption } from "./options.js";
import { isRegistered, KUBELET, type LiveNode } from "./registration.js";
import { type Requirement, requirementsOf } from "./requirements.js";

export function kubeletController(option: PodsOption | undefined): Controller {
  return decidingByKey({
    name: KUBELET,
    fieldManager: KUBELET,
    reads: [Pod, Node, ConfigMap, Secret],
    decider: (context) => kubeletOf(context, option),
  });
}

function kubeletOf(context: SetupContext, option: PodsOption | undefined) {
  const { cache } = context;
  const [pods, nodes] = [cache(Pod), cache(Node)];
  const admissions = new Admissions();
  const delays = new Delays(pods.values());
  const byAddress = pods.index("address", ({ status }) => status.podIP);
  const newAddress = addressSource(POD_RANGE, (address) => byAddress.get(address).length > 0);

  pods.subscribe(({ key, previous }) => {
    // The cache may be ahead of its events, and an ended Pod must not be counted again.
    const pod = pods.get(key);
    if (previous && previous.metadata.uid !== pod?.metadata.uid) {
      admissions.release(previous);
      delays.forget(previous);
    }
    if (pod?.spec.nodeName) admissions.observe(pod);
  });
  requeueOnChanges(context);

  /** Takes the room at once, since the next Pod may be decided before this one is written. */
  function admit(pod: LivePod, node: LiveNode): PodFacts["refusal"] {
    const isNew = !admissions.has(pod);
    if (!isNew && !mayBeResized(pod)) return undefined;
    const refusal = (isNew ? refusalOf : resizeRefusalOf)(pod, node, admissions.beside(pod));
    if (!refusal) admissions.admit(pod, demandOfSpec(pod.spec));
    return refusal;
  }

  function scriptFor(pod: LivePod, now: number): PodFacts["script"] {
    const script = scriptOf(pod, isActive(pod) ? option : undefined);
    if (typeof script === "string") return script;
    return { course: script.course, dueAt: delays.dueAt(pod, script, now) };
  }

  function keysIn(namespace: string, { kind, name }: Requirement): string[] | undefined {
    const reference = { namespace, name };
    const found =
      kind === "Secret" ? cache(Secret).get(reference) : cache(ConfigMap).get(reference);
    return found && Object.keys({ ...found.data, ...("binaryData" in found && found.binaryData) });
  }

  return (key: string, now: number): Decision => {
    const pod = pods.get(key);
    const node = nodes.get(pod?.spec.nodeName ?? "");
    if (!pod || !node || !isRegistered(node)) return NOTHING_TO_DO;
    admissions.observe(pod);
    const facts: PodFacts = {
      node,
      script: scriptFor(pod, now),
      refusal: isActive(pod) ? admit(pod, node) : undefined,
      keysOf: (requirement) => keysIn(nameOf(pod).namespace, requirement),
      newAddress,
    };
    return decidePod(pod, facts, now);
  };
}

function mayBeResized(pod: LivePod): boolean {
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status;
  const statuses = [...initContainerStatuses, ...containerStatuses];
  const hasOtherRequests = [...(pod.spec.initContainers ?? []), ...pod.spec.containers].some(
    ({ name, resources }) => {
      const status = statuses.find((it) => it.name === name && it.state?.running);
      return status && !jsonEqual(status.allocatedResources, resources?.requests);
    },
  );
  return hasOtherRequests || hasPendingResize(pod);
}

function requeueOnChanges({ cache, enqueue }: SetupContext): void {
  const pods = cache(Pod);
  const requeue = (some: readonly LivePod[]): void => {
    for (const pod of some) enqueue(nameOf(pod));
  };

  const resizing = pods.index("resizing", (it) => (hasPendingResize(it) ? it.spec.nodeName : []));
  pods.subscribe(({ key, previous, current }) => {
    if (current?.spec.nodeName) enqueue(key);
    const mayFreeRoom =
      !current ||
      isTerminal(current) ||
      previous?.status.observedGeneration !== current.status.observedGeneration;
    if (previous?.spec.nodeName && mayFreeRoom) requeue(resizing.get(previous.spec.nodeName));
  });

  const byNode = pods.index("node", ({ spec }) => spec.nodeName);
  const gistOf = (node: LiveNode) => [
    isRegistered(node),
    findCondition(node.status.conditions, "Ready")?.status ?? "",
    node.status.allocatable ?? {},
  ];
  cache(Node).subscribe(({ previous, current }) => {
    if (!current || (previous && jsonEqual(gistOf(previous), gistOf(current)))) return;
    requeue(byNode.get(current.metadata.name));
  });

  const awaiting = pods.index("requirement", (pod) =>
    pod.status.phase === "Pending" && pod.spec.nodeName
      ? requirementsOf(pod).map(({ kind, name }) => `${kind} ${pod.metadata.namespace}/${name}`)
      : [],
  );
  cache(ConfigMap).subscribe(({ key }) => requeue(awaiting.get(`ConfigMap ${key}`)));
  cache(Secret).subscribe(({ key }) => requeue(awaiting.get(`Secret ${key}`)));
}
