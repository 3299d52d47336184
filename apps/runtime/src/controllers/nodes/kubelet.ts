// One loop plays the kubelets of all Nodes. It gathers the facts that `decidePod` needs.
import { nameOf } from "@slipway/client";
import { ConfigMap, Node, Pod, Role, Secret } from "@slipway/client/kinds";
import type { Controller, SetupContext } from "@slipway/controller";
import { jsonEqual } from "@slipway/core";
import { type Decision, NOTHING_TO_DO } from "../shared/actions.js";
import { decidingByKey } from "../shared/deciding.js";
import { OwnerPace } from "../shared/owner-pace.js";
import type { LiveNode } from "../shared/placement.js";
import { isActive, isReady, type LivePod } from "../shared/pods.js";
import { demandOfSpec, hasPendingResize } from "../shared/room.js";
import { addressSource, POD_RANGE } from "./addresses.js";
import { Admissions, admitFailureOf, resizeFailureOf } from "./admission.js";
import { scriptOf } from "./course.js";
import { decidePod, type PodFacts } from "./decide-pod.js";
import { Delays } from "./delays.js";
import type { PodsOption } from "./options.js";
import { isRegistered, KUBELET } from "./registration.js";
import { kindsCreatedUnder, type Requirement } from "./requirements.js";
import { requeueOnChanges } from "./triggers.js";

/**
 * With `isOnCopy`, the cluster is a partial copy of another. Every ConfigMap and Secret that a Pod needs
 * is taken to exist, and a Pod that was copied as ready keeps the status that its own kubelet wrote.
 */
export function kubeletController(
  option: PodsOption | undefined,
  { isOnCopy = false } = {},
): Controller {
  return decidingByKey({
    name: KUBELET,
    fieldManager: KUBELET,
    reads: [Pod, Node, ConfigMap, Secret, Role],
    decider: (context) => kubeletOf(context, option, isOnCopy),
  });
}

function kubeletOf(context: SetupContext, option: PodsOption | undefined, isOnCopy: boolean) {
  const { cache } = context;
  const [pods, nodes] = [cache(Pod), cache(Node)];
  const admissions = new Admissions();
  const pace = new OwnerPace();
  const delays = new Delays(pods.values());
  const byAddress = pods.index("address", ({ status }) => status.podIP);
  const newAddress = addressSource(POD_RANGE, (address) => byAddress.get(address).length > 0);
  const creators = cache(Role).index("creates", (role) =>
    kindsCreatedUnder(role).map((kind) => `${kind} ${role.metadata.namespace}`),
  );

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
  function admit(pod: LivePod, node: LiveNode): PodFacts["admitFailure"] {
    const isNew = !admissions.has(pod);
    if (!isNew && !mayBeResized(pod)) return undefined;
    const demand = demandOfSpec(pod.spec);
    const usage = admissions.beside(pod);
    const admitFailure = isNew
      ? admitFailureOf(pod, demand, node, usage)
      : resizeFailureOf(demand, node, usage);
    if (!admitFailure) admissions.admit(pod, demand);
    return admitFailure;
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
    if (isOnCopy && staysReady(pod)) return NOTHING_TO_DO;
    const admitFailure = isActive(pod) ? admit(pod, node) : undefined;
    const turn = admitFailure && !admissions.has(pod) ? pace.turnOf(pod, now) : now;
    if (turn > now) return { actions: [], wakeAt: turn };
    const { namespace } = nameOf(pod);
    const facts: PodFacts = {
      node,
      script: scriptFor(pod, now),
      admitFailure,
      keysOf: (requirement) => (isOnCopy ? requirement.keys : keysIn(namespace, requirement)),
      creatorOf: ({ kind }) => creators.get(`${kind} ${namespace}`)[0]?.metadata.name,
      newAddress,
    };
    return decidePod(pod, facts, now);
  };
}

/** Whether it is ready, and neither ends by itself nor is being stopped. */
function staysReady(pod: LivePod): boolean {
  return isReady(pod) && isActive(pod) && pod.spec.restartPolicy === "Always";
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
