// The workloads whose Pods each have an identity, and the revisions that they keep.
import { isJsonObject, jsonEqual } from "@slipway/core";
import type {
  ControllerRevision,
  DaemonSet,
  DaemonSetUpdateStrategy,
  StatefulSet,
  StatefulSetSpec,
} from "../../../structs/generated/types.js";
import { equalExcept, type Field } from "../../../validation/field.js";
import { dnsLabel, validateCountOrPercent } from "../../../validation/names.js";
import { countsSpec, drop, type Group, type Rules } from "../rules.js";
import { validateClaimSpec } from "../storage/claims.js";
import { validateCounts, validateLongRunning, validateReplicaStatus } from "./template.js";

function defaultStatefulSet(spec: StatefulSetSpec): void {
  const strategy = spec.updateStrategy;
  spec.replicas ??= 1;
  spec.podManagementPolicy ??= "OrderedReady";
  if (!strategy.type) {
    strategy.type = "RollingUpdate";
    strategy.rollingUpdate ??= {};
  }
  if (strategy.type === "RollingUpdate" && strategy.rollingUpdate)
    strategy.rollingUpdate.partition ??= 0;
  spec.revisionHistoryLimit ??= 10;
  spec.persistentVolumeClaimRetentionPolicy = {
    whenDeleted: "Retain",
    whenScaled: "Retain",
    ...spec.persistentVolumeClaimRetentionPolicy,
  };
  for (const claim of spec.volumeClaimTemplates ?? []) {
    claim.kind = "PersistentVolumeClaim";
    claim.apiVersion = "v1";
  }
}

const MUTABLE = [
  "replicas",
  "ordinals",
  "template",
  "updateStrategy",
  "revisionHistoryLimit",
  "persistentVolumeClaimRetentionPolicy",
  "minReadySeconds",
] as const;

function validatePolicies(spec: StatefulSetSpec, field: Field): void {
  const { podManagementPolicy: policy, updateStrategy: strategy } = spec;
  if (policy !== "OrderedReady" && policy !== "Parallel") {
    field.at("podManagementPolicy").invalid(policy, "must be 'OrderedReady' or 'Parallel'");
  }
  if (strategy.type === "RollingUpdate") {
    field
      .at("updateStrategy.rollingUpdate.partition")
      .nonNegative(strategy.rollingUpdate?.partition);
  } else if (strategy.type !== "OnDelete") {
    field.at("updateStrategy").invalid(strategy, "must be 'RollingUpdate' or 'OnDelete'");
  } else if (strategy.rollingUpdate) {
    const detail = "only allowed for updateStrategy 'RollingUpdate'";
    field.at("updateStrategy.rollingUpdate").invalid(strategy.rollingUpdate, detail);
  }
  for (const [when, value] of Object.entries(spec.persistentVolumeClaimRetentionPolicy ?? {})) {
    field.at(`persistentVolumeClaimRetentionPolicy.${when}`).oneOf(value, ["Retain", "Delete"]);
  }
}

const statefulSet: Rules<StatefulSet> = {
  ...countsSpec,
  name: dnsLabel,
  validate({ spec }, root, old) {
    const field = root.at("spec");
    validatePolicies(spec, field);
    if (!old) {
      field.each("volumeClaimTemplates", spec.volumeClaimTemplates, (claim, item) =>
        validateClaimSpec(claim.spec, item.at("spec")),
      );
      if (spec.serviceName) field.at("serviceName").follows(spec.serviceName, dnsLabel);
    }
    field.allNonNegative(spec, ["replicas", "minReadySeconds"]);
    field.at("ordinals.start").nonNegative(spec.ordinals?.start);
    const claimed = spec.volumeClaimTemplates?.map(({ metadata }) => metadata.name ?? "");
    // The controller sets these two for each Pod.
    const { hostname, subdomain, ...podSpec } = spec.template.spec;
    const template = { ...spec.template, spec: podSpec };
    validateLongRunning("StatefulSet", { ...spec, template }, field, claimed);
    if (old && !equalExcept(spec, old.spec, MUTABLE)) {
      const names = MUTABLE.map((name) => `'${name}'`);
      const list = `${names.slice(0, -1).join(", ")} and ${names.at(-1)}`;
      field.forbidden(`updates to statefulset spec for fields other than ${list} are forbidden`);
    }
  },
  validateStatus: validateReplicaStatus,
};

/** Counts the changes of the template. It was once a field. */
const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

function defaultDaemonSet({ metadata, spec }: DaemonSet): void {
  const strategy = spec.updateStrategy;
  strategy.type ??= "RollingUpdate";
  if (strategy.type === "RollingUpdate") {
    strategy.rollingUpdate = { maxUnavailable: 1, maxSurge: 0, ...strategy.rollingUpdate };
  }
  spec.revisionHistoryLimit ??= 10;
  metadata.annotations = { [TEMPLATE_GENERATION]: "0", ...metadata.annotations };
}

function templateGeneration({ metadata }: DaemonSet): number {
  return Number(metadata.annotations?.[TEMPLATE_GENERATION]) || 0;
}

function setTemplateGeneration({ metadata }: DaemonSet, generation: number): void {
  metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: String(generation) };
}

function validateDaemonStrategy(strategy: DaemonSetUpdateStrategy, field: Field): void {
  if (strategy.type === "OnDelete") return;
  if (strategy.type !== "RollingUpdate") {
    field.notSupported(strategy, ["RollingUpdate", "OnDelete"]);
    return;
  }
  const { maxUnavailable = 0, maxSurge = 0 } = strategy.rollingUpdate ?? {};
  const unavailable = field.at("rollingUpdate.maxUnavailable");
  const surge = field.at("rollingUpdate.maxSurge");
  const mayStop = validateCountOrPercent(maxUnavailable, unavailable) !== 0;
  const maySurge = validateCountOrPercent(maxSurge, surge) !== 0;
  if (mayStop && maySurge)
    surge.invalid(maxSurge, "may not be set when maxUnavailable is non-zero");
  if (!mayStop && !maySurge) unavailable.required("cannot be 0 when maxSurge is 0");
}

const daemonSet: Rules<DaemonSet> = {
  updatesSkipName: true,
  ...countsSpec,
  prepare(object, old) {
    const isChanged = old && !jsonEqual(object.spec.template, old.spec.template);
    setTemplateGeneration(
      object,
      Math.max(templateGeneration(old ?? object), 1) + Number(isChanged ?? 0),
    );
  },
  prepareStatus: (object, old) => setTemplateGeneration(object, templateGeneration(old)),
  validate({ spec }, root, old) {
    const field = root.at("spec");
    validateLongRunning("DaemonSet", spec, field);
    field.allNonNegative(spec, ["minReadySeconds", "revisionHistoryLimit"]);
    validateDaemonStrategy(spec.updateStrategy, field.at("updateStrategy"));
    if (old) field.allImmutable(spec, old.spec, ["selector"]);
  },
  validateStatus: validateCounts,
};

const revision: Rules<ControllerRevision> = {
  validate({ data, revision }, root, old) {
    root.at("revision").nonNegative(revision);
    if (old) root.at("data").immutable(data, old.data);
    else if (data === null) root.at("data").required("data is mandatory");
    else if (!isJsonObject(data)) root.at("data").required("data must be a valid JSON object");
  },
};

export const setWorkloads: Group = {
  defaults: { StatefulSetSpec: defaultStatefulSet, DaemonSet: defaultDaemonSet },
  disabled: { RollingUpdateStatefulSetStrategy: (strategy) => drop(strategy, "maxUnavailable") },
  kinds: { StatefulSet: statefulSet, DaemonSet: daemonSet, ControllerRevision: revision },
};
