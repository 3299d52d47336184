import type { StatefulSet, StatefulSetSpec } from "../../../structs/generated/types.js";
import { equalExcept, type Field } from "../../../validation/field.js";
import { dnsLabel } from "../../../validation/names.js";
import { countsSpec, drop, type Group, type Rules } from "../rules.js";
import { validateClaimSpec } from "../storage/claims.js";
import { validateLongRunning, validateReplicaStatus } from "./template.js";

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

export const statefulSets: Group = {
  defaults: { StatefulSetSpec: defaultStatefulSet },
  disabled: { RollingUpdateStatefulSetStrategy: (strategy) => drop(strategy, "maxUnavailable") },
  kinds: { StatefulSet: statefulSet },
};
