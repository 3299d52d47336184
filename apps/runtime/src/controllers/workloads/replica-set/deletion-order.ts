import { isSidecar } from "../../../conventions/amounts.js";
import { findCondition } from "../../../conventions/conditions.js";
import { Tally } from "../../../conventions/tally.js";
import { isActive, isReady, type LivePod } from "../../shared/pods.js";
import { createdAt, sortedBy } from "../counting.js";

const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";
const PHASES = ["Pending", "Unknown", "Running"];

/** Those that will be missed least come first. `related` are the Pods of the whole Deployment. */
export function inDeletionOrder(
  pods: readonly LivePod[],
  related: readonly LivePod[],
  now: number,
): LivePod[] {
  const podsByNode = new Tally<string | undefined>();
  for (const { spec } of related.filter(isActive)) podsByNode.add(spec.nodeName, 1);
  // Ages within a factor of two rank alike, so that scaling down does not just undo scaling up.
  const roughAge = (since: number) =>
    since < now ? Math.floor(Math.log2((now - since) * 1e6)) : 0;

  return sortedBy(pods, (pod) => [
    Number(Boolean(pod.spec.nodeName)),
    PHASES.indexOf(pod.status.phase ?? "Pending"),
    Number(isReady(pod)),
    Number(pod.metadata.annotations?.[DELETION_COST]) || 0,
    -podsByNode.get(pod.spec.nodeName),
    roughAge(readySince(pod) ?? now),
    -mostRestarts(pod.status.containerStatuses),
    -mostRestarts(sidecarStatuses(pod)),
    roughAge(createdAt(pod)),
  ]);
}

function readySince(pod: LivePod): number | undefined {
  const since = findCondition(pod.status.conditions, "Ready")?.lastTransitionTime;
  return since && isReady(pod) ? Date.parse(since) : undefined;
}

function sidecarStatuses({ spec, status }: LivePod) {
  const sidecars = spec.initContainers?.filter(isSidecar);
  return status.initContainerStatuses?.filter(({ name }) =>
    sidecars?.some((sidecar) => sidecar.name === name),
  );
}

function mostRestarts(statuses: readonly { restartCount: number }[] = []): number {
  return Math.max(0, ...statuses.map(({ restartCount }) => restartCount));
}
