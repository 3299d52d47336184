// A StatefulSet keeps one Pod, with its own claims, for each ordinal of a range.
import { matchesSelector } from "@slipway/bimultimap";
import { Pod, StatefulSet, type StatefulSetStatus } from "@slipway/client/kinds";
import { type Decision, setStatus } from "../../shared/actions.js";
import { claim } from "../../shared/children.js";
import type { LivePod } from "../../shared/pods.js";
import { count, readiness } from "../counting.js";
import {
  claimRevisions,
  type History,
  historyOf,
  pruneRevisions,
  type RevisionFacts,
  selectorOf,
  templateIn,
} from "../revisions.js";
import type { ClaimLookup } from "./claims.js";
import { type LiveStatefulSet, ordinalOf, type Revision, revisionOf } from "./identity.js";
import { isAt, type Members, podSteps } from "./steps.js";

const HASH_LABEL = "controller.kubernetes.io/hash";

type StatefulSetFacts = RevisionFacts &
  Readonly<{
    /** Those that it controls, and the orphans that it selects. */
    pods: readonly LivePod[];
    claimNamed: ClaimLookup;
  }>;

export function decideStatefulSet(
  set: LiveStatefulSet,
  facts: StatefulSetFacts,
  now: number,
): Decision {
  const selector = selectorOf(set);
  const belongs = (pod: LivePod) =>
    ordinalOf(set, pod) !== undefined && matchesSelector(selector, pod.metadata.labels);
  const { children: pods, actions } = claim([StatefulSet, set], [Pod, facts.pods], belongs);
  const revisions = claimRevisions(StatefulSet, set, facts);
  const adoptions = [...revisions.actions, ...actions];
  if (adoptions.length > 0) return { actions: adoptions };

  const history = historyOf(set, { ...facts, revisions: revisions.children }, HASH_LABEL);
  const update = { name: history.latest.name, template: set.spec.template };
  const members: Members = {
    set,
    pods: new Map(pods.map((pod) => [ordinalOf(set, pod) as number, pod])),
    current: currentRevision(set, history) ?? update,
    update,
    claimNamed: facts.claimNamed,
    now,
  };
  const { status, wakeAt } = statusOf(members, history.collisionCount);
  const report = setStatus(StatefulSet, set, status);
  if (set.metadata.deletionTimestamp) return { actions: report, wakeAt };

  const inUse = new Set([status.currentRevision, ...pods.map(revisionOf)]);
  const unused = history.older.filter(({ metadata }) => !inUse.has(metadata.name));
  const steps = podSteps(members);
  return { actions: [history.writes, report, pruneRevisions(set, unused), ...steps], wakeAt };
}

function currentRevision({ status }: LiveStatefulSet, { older }: History): Revision | undefined {
  const stored = older.find(({ metadata }) => metadata.name === status.currentRevision);
  const template = stored && templateIn(stored);
  return template && { name: stored.metadata.name, template };
}

function statusOf({ set, current, update, now, ...members }: Members, collisionCount: number) {
  const pods = [...members.pods.values()];
  const { minReadySeconds, replicas, updateStrategy } = set.spec;
  const running = pods.filter(({ status }) => status.phase === "Running");
  const { ready, available, wakeAt } = readiness(running, minReadySeconds, now);
  const updatedReplicas = count(pods, (pod) => isAt(pod, update));
  const isRolledOut =
    updateStrategy?.type !== "OnDelete" &&
    [pods.length, ready, updatedReplicas].every((amount) => amount === replicas);
  const settled = isRolledOut ? update : current;
  const status: StatefulSetStatus = {
    ...set.status,
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas: ready,
    availableReplicas: available,
    currentRevision: settled.name,
    currentReplicas: count(pods, (pod) => isAt(pod, settled)),
    updateRevision: update.name,
    updatedReplicas,
    collisionCount,
  };
  return { status, wakeAt };
}
