// A Deployment's counts and conditions.
import { timestamp } from "@slipway/client";
import type { DeploymentCondition, DeploymentStatus } from "@slipway/client/kinds";
import { findCondition, withoutCondition } from "../../../conventions/conditions.js";
import { sum } from "../counting.js";
import { type Rollout, sizeOf } from "./rollout.js";

/** The largest `progressDeadlineSeconds` stands for none, and for no `Progressing` condition. */
const NO_DEADLINE = 2 ** 31 - 1;

/** The status that goes with each reason of the `Progressing` condition. */
const PROGRESS = {
  NewReplicaSetCreated: "True",
  FoundNewReplicaSet: "True",
  ReplicaSetUpdated: "True",
  NewReplicaSetAvailable: "True",
  DeploymentPaused: "Unknown",
  DeploymentResumed: "Unknown",
  ReplicaSetCreateError: "False",
  ProgressDeadlineExceeded: "False",
} as const;

const AVAILABLE = {
  type: "Available",
  status: "True",
  reason: "MinimumReplicasAvailable",
  message: "Deployment has minimum availability.",
};
const UNAVAILABLE = {
  type: "Available",
  status: "False",
  reason: "MinimumReplicasUnavailable",
  message: "Deployment does not have minimum availability.",
};

/** The next status of a Deployment, put together from the stored one. */
export class StatusDraft {
  readonly #rollout: Rollout;
  readonly #now: number;
  readonly #deadlineSeconds: number;
  readonly #counts: ReturnType<typeof countReplicas>;
  #conditions: DeploymentCondition[];

  /** `added` is the size of a ReplicaSet that is about to be created. */
  constructor(rollout: Rollout, now: number, added = 0) {
    const { spec, status } = rollout.deployment;
    this.#rollout = rollout;
    this.#now = now;
    this.#deadlineSeconds = spec.progressDeadlineSeconds ?? NO_DEADLINE;
    this.#counts = countReplicas(rollout, added);
    this.#conditions = status.conditions ?? [];
    this.#notePause();
    if (rollout.current && !this.#progress) {
      this.note("FoundNewReplicaSet", `Found new replica set "${rollout.current.metadata.name}"`);
    }
  }

  get status(): DeploymentStatus {
    const { metadata, status } = this.#rollout.deployment;
    const conditions = this.#conditions;
    return { ...status, ...this.#counts, observedGeneration: metadata.generation, conditions };
  }

  /** All replicas are up to date and available, and no others are left. */
  get isComplete(): boolean {
    const { replicas, updatedReplicas, availableReplicas } = this.#counts;
    return [replicas, updatedReplicas, availableReplicas].every(
      (n) => n === this.#rollout.replicas,
    );
  }

  /** When the rollout times out unless it progresses, in epoch ms. */
  get deadline(): number | undefined {
    const { reason, lastUpdateTime } = this.#progress ?? {};
    const isOver = reason === "NewReplicaSetAvailable" || reason === "ProgressDeadlineExceeded";
    if (isOver || !lastUpdateTime) return undefined;
    return Date.parse(lastUpdateTime) + this.#deadlineSeconds * 1000;
  }

  note(reason: keyof typeof PROGRESS, message: string): this {
    if (this.#deadlineSeconds === NO_DEADLINE) return this;
    const condition = { type: "Progressing", status: PROGRESS[reason], reason, message };
    return this.#set(condition, { renew: reason === "ReplicaSetUpdated" });
  }

  judgeAvailability(): this {
    const isAvailable = this.#counts.availableReplicas >= this.#rollout.minAvailable;
    return this.#set(isAvailable ? AVAILABLE : UNAVAILABLE);
  }

  /** `name` is that of the current ReplicaSet, if there is one. */
  judgeProgress(name: string | undefined): this {
    if (this.#deadlineSeconds === NO_DEADLINE) return this.#remove("Progressing");
    const { replicas, updatedReplicas } = this.#counts;
    // A rollout that has finished stays so, whatever becomes of its Pods.
    if (this.#progress?.reason === "NewReplicaSetAvailable" && replicas === updatedReplicas) {
      return this;
    }
    const { metadata, status: before } = this.#rollout.deployment;
    const subject = name ? `ReplicaSet "${name}"` : `Deployment "${metadata.name}"`;
    if (this.isComplete) {
      return this.note("NewReplicaSetAvailable", `${subject} has successfully progressed.`);
    }
    if (hasProgressed(before, this.#counts)) {
      return this.note("ReplicaSetUpdated", `${subject} is progressing.`);
    }
    if ((this.deadline ?? Infinity) > this.#now) return this;
    return this.note("ProgressDeadlineExceeded", `${subject} has timed out progressing.`);
  }

  /** Repeats the `ReplicaFailure` of a ReplicaSet: of the current one, if several have it. */
  judgeReplicaSets(): this {
    const { current, old } = this.#rollout;
    const failure = [current, ...old]
      .map((set) => findCondition(set?.status.conditions, "ReplicaFailure"))
      .find(Boolean);
    if (!failure) return this.#remove("ReplicaFailure");
    return this.#set({ ...failure, lastUpdateTime: failure.lastTransitionTime });
  }

  get #progress(): DeploymentCondition | undefined {
    return findCondition(this.#conditions, "Progressing");
  }

  /** Resuming starts the deadline afresh. A rollout that has timed out stays so. */
  #notePause(): void {
    const reason = this.#progress?.reason;
    if (reason === "ProgressDeadlineExceeded") return;
    if (this.#rollout.deployment.spec.paused) this.note("DeploymentPaused", "Deployment is paused");
    else if (reason === "DeploymentPaused") this.note("DeploymentResumed", "Deployment is resumed");
  }

  /** A condition is rewritten only for another status or reason, and then moves to the end. */
  #set(next: DeploymentCondition, { renew = false } = {}): this {
    const old = findCondition(this.#conditions, next.type);
    const hasSameStatus = old?.status === next.status;
    if (hasSameStatus && old.reason === next.reason && !renew) return this;
    const time = timestamp(this.#now);
    const lastTransitionTime = hasSameStatus ? old.lastTransitionTime : time;
    const others = withoutCondition(this.#conditions, next.type);
    this.#conditions = [...others, { lastUpdateTime: time, lastTransitionTime, ...next }];
    return this;
  }

  #remove(type: string): this {
    this.#conditions = withoutCondition(this.#conditions, type);
    return this;
  }
}

function countReplicas({ all, current }: Rollout, added: number) {
  const availableReplicas = sum(all, ({ status }) => status.availableReplicas);
  return {
    replicas: sum(all, ({ status }) => status.replicas),
    updatedReplicas: current?.status.replicas ?? 0,
    readyReplicas: sum(all, ({ status }) => status.readyReplicas),
    availableReplicas,
    unavailableReplicas: Math.max(0, sum(all, sizeOf) + added - availableReplicas),
  };
}

function hasProgressed(before: DeploymentStatus, after: DeploymentStatus): boolean {
  const gain = (field: keyof ReturnType<typeof countReplicas>) =>
    (after[field] ?? 0) - (before[field] ?? 0);
  const oldReplicasGone = gain("updatedReplicas") - gain("replicas");
  const gains = [gain("updatedReplicas"), gain("readyReplicas"), gain("availableReplicas")];
  return Math.max(oldReplicasGone, ...gains) > 0;
}
