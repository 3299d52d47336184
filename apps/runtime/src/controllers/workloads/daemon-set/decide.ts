// A DaemonSet keeps one Pod on each Node that its template allows.
import type { Stored } from "@slipway/client";
import { DaemonSet, type Node, Pod } from "@slipway/client/kinds";
import {
  type Decision,
  type EventAction,
  earliest,
  NOTHING_TO_DO,
  normal,
  setStatus,
  warning,
} from "../../shared/actions.js";
import { claim, createPod, deletePod } from "../../shared/children.js";
import { isAvailable, type LivePod } from "../../shared/pods.js";
import { BURST, count, readiness } from "../counting.js";
import {
  claimRevisions,
  type History,
  historyOf,
  pruneRevisions,
  REVISION_LABEL,
  type RevisionFacts,
  selectorOf,
} from "../revisions.js";
import { changesFor, type Judge } from "./changes.js";
import {
  type DaemonNode,
  daemonNodesOf,
  isUpToDate,
  type LiveDaemonSet,
  podFor,
  targetNodeOf,
} from "./daemon-nodes.js";

type DaemonSetFacts = RevisionFacts &
  Readonly<{
    /** Those that it controls, and the orphans that it selects. */
    pods: readonly LivePod[];
    nodes: readonly Stored<Node>[];
    /** From when a failed Pod on a Node may be replaced, in epoch ms. */
    retryAt: (node: string) => number;
  }>;

export function decideDaemonSet(set: LiveDaemonSet, facts: DaemonSetFacts, now: number): Decision {
  if (set.metadata.deletionTimestamp) return NOTHING_TO_DO;
  const { children: pods, actions } = claim([DaemonSet, set], [Pod, facts.pods], selectorOf(set));
  const revisions = claimRevisions(DaemonSet, set, facts);
  const adoptions = [...revisions.actions, ...actions];
  if (adoptions.length > 0) return { actions: adoptions };

  const history = historyOf(set, { ...facts, revisions: revisions.children }, REVISION_LABEL);
  const { hash } = history.latest;
  const { minReadySeconds } = set.spec;
  const retryAt = (pod: LivePod) => facts.retryAt(targetNodeOf(pod) ?? "");
  const judge: Judge = {
    isUpToDate: (pod) => isUpToDate(set, pod, hash),
    isAvailable: (pod) => isAvailable(pod, minReadySeconds, now),
    isBackingOff: (pod) => pod.status.phase === "Failed" && retryAt(pod) > now,
  };
  const { daemonNodes, strays } = daemonNodesOf(set, facts.nodes, pods);
  const { start, stop } = changesFor(set, daemonNodes, judge);
  const stopped = [...strays, ...stop].slice(0, BURST);
  const collisionCount = history.collisionCount || undefined;

  return {
    actions: [
      history.writes,
      setStatus(DaemonSet, set, { ...statusOf(set, daemonNodes, judge, now), collisionCount }),
      prune(set, history, pods),
      stopped.flatMap((pod) => noticeOfEnd(set, pod)),
      stopped.map((pod) => deletePod(set, pod)),
      start.slice(0, BURST).map((node) => createPod(set, podFor(set, node, hash))),
    ],
    wakeAt: earliest([
      readiness(pods, minReadySeconds, now).wakeAt,
      ...pods.filter(judge.isBackingOff).map(retryAt),
    ]),
  };
}

/** During a surge, a Node counts by its older Pod. */
function statusOf(
  set: LiveDaemonSet,
  daemonNodes: readonly DaemonNode[],
  judge: Judge,
  now: number,
) {
  const wanted = daemonNodes.filter((daemonNode) => daemonNode.isWanted);
  const pods = wanted.flatMap((daemonNode) => daemonNode.pods[0] ?? []);
  const { ready, available } = readiness(pods, set.spec.minReadySeconds, now);
  return {
    ...set.status,
    observedGeneration: set.metadata.generation,
    desiredNumberScheduled: wanted.length,
    currentNumberScheduled: pods.length,
    updatedNumberScheduled: count(pods, judge.isUpToDate),
    numberMisscheduled: count(
      daemonNodes,
      (daemonNode) => !daemonNode.isWanted && daemonNode.pods.length > 0,
    ),
    numberReady: ready,
    numberAvailable: available,
    numberUnavailable: wanted.length - available,
  };
}

/** Unlike a StatefulSet's, the old revisions that Pods still use count towards the limit. */
function prune(set: LiveDaemonSet, { older }: History, pods: readonly LivePod[]) {
  const inUse = new Set(pods.map(({ metadata }) => metadata.labels?.[REVISION_LABEL]));
  const unused = older.filter(({ metadata }) => !inUse.has(metadata.labels?.[REVISION_LABEL]));
  return pruneRevisions(set, unused, older.length - unused.length);
}

function noticeOfEnd(set: LiveDaemonSet, pod: LivePod): EventAction[] {
  const { namespace, name } = pod.metadata;
  const which = `daemon pod ${namespace}/${name} on node ${targetNodeOf(pod)}`;
  switch (pod.status.phase) {
    case "Failed":
      return [warning(set, "FailedDaemonPod", `Found failed ${which}, will try to kill it`)];
    case "Succeeded":
      return [normal(set, "SucceededDaemonPod", `Found succeeded ${which}, will try to delete it`)];
    default:
      return [];
  }
}
