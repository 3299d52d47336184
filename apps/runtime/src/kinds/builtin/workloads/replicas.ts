// The workloads whose Pods are interchangeable.
import type {
  Deployment,
  DeploymentSpec,
  DeploymentStrategy,
  ReplicaSet,
  ReplicationController,
} from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { validateCountOrPercent } from "../../../validation/names.js";
import { countsSpec, drop, filling, type Group, type Rules } from "../rules.js";
import {
  LABELS_DO_NOT_MATCH,
  validateLongRunning,
  validateReplicaStatus,
  validateRestarting,
} from "./template.js";

function defaultDeployment(spec: DeploymentSpec): void {
  spec.replicas ??= 1;
  spec.strategy.type ??= "RollingUpdate";
  if (spec.strategy.type === "RollingUpdate") {
    spec.strategy.rollingUpdate = {
      maxUnavailable: "25%",
      maxSurge: "25%",
      ...spec.strategy.rollingUpdate,
    };
  }
  spec.revisionHistoryLimit ??= 10;
  spec.progressDeadlineSeconds ??= 600;
}

function validateStrategy(strategy: DeploymentStrategy, field: Field): void {
  const { type, rollingUpdate } = strategy;
  if (type !== "Recreate" && type !== "RollingUpdate") {
    field.notSupported(strategy, ["Recreate", "RollingUpdate"]);
  } else if (type === "Recreate" && rollingUpdate) {
    field.at("rollingUpdate").forbidden("may not be specified when strategy `type` is 'Recreate'");
  } else if (rollingUpdate) {
    const { maxUnavailable = 0, maxSurge = 0 } = rollingUpdate;
    const place = field.at("rollingUpdate.maxUnavailable");
    const unavailable = validateCountOrPercent(maxUnavailable, place);
    const surge = validateCountOrPercent(maxSurge, field.at("rollingUpdate.maxSurge"), false);
    if (unavailable === 0 && surge === 0)
      place.invalid(maxUnavailable, "may not be 0 when `maxSurge` is 0");
  }
}

const deployment: Rules<Deployment> = {
  statusIgnores: [["spec"], ["metadata", "labels"]],
  // Annotations count because the controller copies them to ReplicaSets.
  generation: ({ spec, metadata }) => [spec, metadata.annotations ?? {}],
  validate({ spec }, root, old) {
    const field = root.at("spec");
    const { progressDeadlineSeconds: deadline = 0, minReadySeconds = 0 } = spec;
    field.allNonNegative(spec, ["replicas"]);
    validateLongRunning("Deployment", spec, field);
    validateStrategy(spec.strategy, field.at("strategy"));
    field.allNonNegative(spec, [
      "minReadySeconds",
      "revisionHistoryLimit",
      "progressDeadlineSeconds",
    ]);
    if (deadline <= minReadySeconds) {
      field.at("progressDeadlineSeconds").invalid(deadline, "must be greater than minReadySeconds");
    }
    if (old) field.allImmutable(spec, old.spec, ["selector"]);
  },
  validateStatus: validateReplicaStatus,
};

const replicaSet: Rules<ReplicaSet> = {
  ...countsSpec,
  validate({ spec }, root, old) {
    const field = root.at("spec");
    field.allNonNegative(spec, ["replicas", "minReadySeconds"]);
    validateLongRunning("ReplicaSet", spec, field);
    if (old) field.allImmutable(spec, old.spec, ["selector"]);
  },
  validateStatus: validateReplicaStatus,
};

function defaultController({ metadata, spec }: ReplicationController): void {
  const labels = spec.template?.metadata.labels;
  if (labels) {
    spec.selector ??= { ...labels };
    metadata.labels ??= { ...labels };
  }
  spec.replicas ??= 1;
}

const controller: Rules<ReplicationController> = {
  ...countsSpec,
  orphansByDefault: true,
  validate({ spec }, root) {
    const field = root.at("spec");
    const { template, selector: matchLabels } = spec;
    field.allNonNegative(spec, ["minReadySeconds", "replicas"]);
    if (!matchLabels) field.at("selector").required();
    if (!template) field.at("template").required();
    if (!template) return;
    const { labels = {} } = template.metadata;
    if (Object.entries(matchLabels ?? {}).some(([key, value]) => labels[key] !== value))
      field.at("template.metadata.labels").invalid(labels, LABELS_DO_NOT_MATCH);
    validateRestarting("ReplicationController", template, field);
  },
  validateStatus: validateReplicaStatus,
};

export const replicatedWorkloads: Group = {
  defaults: {
    DeploymentSpec: defaultDeployment,
    ReplicaSetSpec: filling({ replicas: 1 }),
    ReplicationController: defaultController,
  },
  disabled: {
    DeploymentStatus: (status) => drop(status, "terminatingReplicas"),
    ReplicaSetStatus: (status) => drop(status, "terminatingReplicas"),
  },
  kinds: { Deployment: deployment, ReplicaSet: replicaSet, ReplicationController: controller },
};
