// Which Nodes get a Pod of a DaemonSet next, and which Pods go.

import { countOrPercent } from "../../../conventions/count-or-percent.js";
import { isActive, isReady, type LivePod } from "../../shared/pods.js";
import { count } from "../counting.js";
import type { DaemonNode, LiveDaemonSet } from "./daemon-nodes.js";

export type Changes = Readonly<{ start: readonly string[]; stop: readonly LivePod[] }>;

export type Judge = Readonly<{
  isUpToDate: (pod: LivePod) => boolean;
  isAvailable: (pod: LivePod) => boolean;
  /** It has failed, and it is too soon to replace it. */
  isBackingOff: (pod: LivePod) => boolean;
}>;

const NO_CHANGES: Changes = { start: [], stop: [] };

/** An update goes on only while each Node has the Pods that it should. */
export function changesFor(
  set: LiveDaemonSet,
  daemonNodes: readonly DaemonNode[],
  judge: Judge,
): Changes {
  const { type, rollingUpdate } = set.spec.updateStrategy ?? {};
  const wanted = count(daemonNodes, (daemonNode) => daemonNode.isWanted);
  const allowed = (limit: number | string | undefined) =>
    type === "OnDelete" ? 0 : countOrPercent(limit, Math.max(wanted, 1), Math.ceil);
  const maxSurge = allowed(rollingUpdate?.maxSurge);

  const each = daemonNodes.map((daemonNode) => upkeep(daemonNode, maxSurge > 0, judge));
  const start = each.flatMap((changes) => changes.start);
  const stop = each.flatMap((changes) => changes.stop);
  if (start.length + stop.length > 0 || type === "OnDelete") return { start, stop };

  const pairs = daemonNodes
    .filter((daemonNode) => daemonNode.isWanted || daemonNode.pods.length > 0)
    .map((daemonNode) => pairAt(daemonNode, judge));
  if (maxSurge > 0) return surge(pairs, maxSurge, judge);
  return replaceInPlace(pairs, allowed(rollingUpdate?.maxUnavailable), judge);
}

/** A Node's first Pod of the present template, and its first of any other. */
function pairAt(daemonNode: DaemonNode, { isUpToDate }: Judge) {
  const running = daemonNode.pods.filter(isActive);
  return {
    ...daemonNode,
    updated: running.find(isUpToDate),
    old: running.find((it) => !isUpToDate(it)),
  };
}

type Pair = ReturnType<typeof pairAt>;

function upkeep(daemonNode: DaemonNode, maySurge: boolean, judge: Judge): Changes {
  const undeleted = daemonNode.pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  if (!daemonNode.mayStay) return { start: [], stop: undeleted };

  const kept = maySurge
    ? keptInSurge(pairAt(daemonNode, judge), judge)
    : [undeleted.find(isActive)];
  // Without a surge, a Node never has two Pods, even if one is terminating.
  const isVacant = (maySurge ? undeleted : daemonNode.pods).length === 0;
  return {
    start: daemonNode.isWanted && isVacant ? [daemonNode.node] : [],
    stop: undeleted.filter((pod) => !kept.includes(pod) && !judge.isBackingOff(pod)),
  };
}

/** The old Pod stays beside the new one for as long as it serves and the new one does not. */
function keptInSurge({ updated, old }: Pair, { isAvailable }: Judge) {
  const isRelieved = updated && old && (isAvailable(updated) || !isReady(old));
  return isRelieved ? [updated] : [updated, old];
}

/** Deletes old Pods, which upkeep then replaces. Those that are unavailable anyway go at once. */
function replaceInPlace(pairs: readonly Pair[], maxUnavailable: number, judge: Judge): Changes {
  const { isAvailable } = judge;
  const old = pairs.flatMap((pair) => pair.old ?? []);
  if (old.length === 0) return NO_CHANGES;
  const unavailable = count(pairs, ({ pods }) => !pods.filter(isActive).some(isAvailable));
  const spare = Math.max(0, maxUnavailable - unavailable);
  const broken = old.filter((pod) => !isAvailable(pod));
  return { start: [], stop: [...broken, ...old.filter(isAvailable).slice(0, spare)] };
}

/** Starts new Pods beside old ones, which upkeep then deletes. */
function surge(pairs: readonly Pair[], maxSurge: number, { isAvailable }: Judge): Changes {
  const surging = count(pairs, ({ old, updated }) => Boolean(old && updated));
  const outdated = pairs.flatMap(({ old, updated, ...daemonNode }) =>
    old && !updated ? { ...daemonNode, old } : [],
  );
  const pick = (isWanted: boolean, isServing: boolean) =>
    outdated.filter(
      (daemonNode) => daemonNode.isWanted === isWanted && isAvailable(daemonNode.old) === isServing,
    );
  const starting = [
    ...pick(true, false),
    ...pick(true, true).slice(0, Math.max(0, maxSurge - surging)),
  ];

  // A Node that takes no new Pod loses its old one once enough others are available.
  const serving = count(pairs, ({ old, updated }) =>
    [old ?? updated].some((it) => it && isAvailable(it)),
  );
  const spare = Math.max(0, serving - count(pairs, (pair) => pair.isWanted));
  const stopping = [...pick(false, false), ...pick(false, true).slice(0, spare)];
  return { start: starting.map(({ node }) => node), stop: stopping.map(({ old }) => old) };
}
