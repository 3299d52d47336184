// A Deployment moves replicas between ReplicaSets, one step for each decision.
import { fromLabelSelector } from "@slipway/bimultimap";
import { Deployment, type DeploymentStatus, ReplicaSet } from "@slipway/client/kinds";
import { type Decision, setStatus, type Write } from "../../shared/actions.js";
import { claim } from "../../shared/children.js";
import { hashedName } from "../template-hash.js";
import {
  createCurrent,
  creationFailure,
  currentRevision,
  pruneHistory,
  refreshCurrent,
  resize,
} from "./replica-sets.js";
import {
  isRecreate,
  type LiveDeployment,
  type LiveReplicaSet,
  REVISION,
  type Rollout,
  rolloutOf,
} from "./rollout.js";
import {
  drainingSizes,
  isRescaled,
  rollingSizes,
  roomForCurrent,
  type Sizes,
  scaledSizes,
} from "./sizes.js";
import { StatusDraft } from "./status.js";

type DeploymentFacts = Readonly<{
  /** Those that it controls, and the orphans that it selects. */
  replicaSets: readonly LiveReplicaSet[];
  /** Whether any ReplicaSet of the namespace has this name. */
  isNameTaken: (name: string) => boolean;
  /** Whether a Pod of it has yet to end, be it terminating. */
  hasRunningPods: (set: LiveReplicaSet) => boolean;
}>;

export function decideDeployment(
  deployment: LiveDeployment,
  { replicaSets, isNameTaken, hasRunningPods }: DeploymentFacts,
  now: number,
): Decision {
  const selector = fromLabelSelector(deployment.spec.selector);
  const claimed = claim([Deployment, deployment], [ReplicaSet, replicaSets], selector);
  if (claimed.actions.length > 0) return { actions: claimed.actions };

  const rollout = rolloutOf(deployment, claimed.children);
  const { current } = rollout;
  if (deployment.metadata.deletionTimestamp) return hold(rollout, [], now);

  const refresh = current ? refreshCurrent(rollout, current) : [];
  if (refresh.length > 0) return { actions: refresh };

  if (deployment.spec.paused || isRescaled(rollout)) {
    const resizes = resize(rollout, scaledSizes(rollout));
    const mayPrune = deployment.spec.paused && resizes.length === 0;
    return hold(rollout, mayPrune ? pruneHistory(rollout) : resizes, now);
  }

  const draining = isRecreate(deployment) ? drainingSizes(rollout, hasRunningPods) : undefined;
  if (draining) return advance(rollout, draining, now);
  // Once the old ReplicaSets of `Recreate` are empty, the rolling step is to the full size.
  if (current) return advance(rollout, rollingSizes(rollout, current), now);
  return begin(rollout, isNameTaken, now);
}

/** The rollout stands still, and so does its deadline. */
function hold(rollout: Rollout, writes: readonly Write[], now: number): Decision {
  const { status } = new StatusDraft(rollout, now).judgeAvailability();
  return { actions: [writes, report(rollout, status)] };
}

function advance(rollout: Rollout, sizes: Sizes, now: number): Decision {
  const draft = new StatusDraft(rollout, now)
    .judgeAvailability()
    .judgeProgress(rollout.current?.metadata.name)
    .judgeReplicaSets();
  const writes =
    sizes.size === 0 && draft.isComplete ? pruneHistory(rollout) : resize(rollout, sizes);
  return { actions: [writes, report(rollout, draft.status)], wakeAt: draft.deadline };
}

/** Creates the ReplicaSet for a new template. */
function begin(rollout: Rollout, isNameTaken: (name: string) => boolean, now: number): Decision {
  const hashed = hashedName(rollout.deployment, isNameTaken);
  const { name, collisionCount } = hashed;
  const size = roomForCurrent(rollout);
  const creation = createCurrent(rollout, hashed, size);
  const draft = new StatusDraft(rollout, now, size)
    .note("NewReplicaSetCreated", `Created new replica set "${name}"`)
    .judgeAvailability()
    .judgeProgress(name)
    .judgeReplicaSets();
  const status = { ...draft.status, collisionCount: collisionCount || undefined };
  return {
    actions: [creation, report(rollout, status, currentRevision(rollout))],
    ifRefused(write, message) {
      if (write !== creation) return [];
      const failure = creationFailure(name, message);
      const { conditions } = new StatusDraft(rollout, now).note(
        "ReplicaSetCreateError",
        failure,
      ).status;
      return report(rollout, { ...rollout.deployment.status, conditions });
    },
  };
}

/** The revision annotation goes with the status, since there it starts no new generation. */
function report(
  rollout: Rollout,
  status: DeploymentStatus,
  revision = rollout.current && currentRevision(rollout),
): Write[] {
  const { deployment } = rollout;
  const { metadata } = deployment;
  if (!revision || metadata.annotations?.[REVISION] === revision) {
    return setStatus(Deployment, deployment, status);
  }
  const annotations = { ...metadata.annotations, [REVISION]: revision };
  const object = { ...deployment, metadata: { ...metadata, annotations }, status };
  return [{ verb: "replace", kind: Deployment, object, subresource: "status" }];
}
