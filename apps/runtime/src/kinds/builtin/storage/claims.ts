import { jsonEqual } from "@slipway/core";
import { STORAGE_CLASS_ANNOTATION } from "../../../conventions/classes.js";
import type {
  PersistentVolumeClaim,
  PersistentVolumeClaimSpec,
  PersistentVolumeSpec,
  TypedObjectReference,
} from "../../../structs/generated/types.js";
import { equalExcept, type Field } from "../../../validation/field.js";
import { validateSelector } from "../../../validation/labels.js";
import { dnsLabel, dnsSubdomain } from "../../../validation/names.js";
import { compareQuantities } from "../../../validation/resources.js";
import { assign, drop, filling, type Group, protectInUse, type Rules } from "../rules.js";

const ACCESS_MODES = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];
export const VOLUME_MODES = ["Block", "Filesystem"];

export function validateAccessModes(
  { accessModes = [] }: PersistentVolumeClaimSpec | PersistentVolumeSpec,
  field: Field,
): void {
  for (const mode of accessModes) field.at("accessModes").oneOf(mode, ACCESS_MODES);
  const modes = new Set(accessModes.filter((mode) => ACCESS_MODES.includes(mode)));
  if (modes.has("ReadWriteOncePod") && modes.size > 1) {
    field.at("accessModes").forbidden("may not use ReadWriteOncePod with other access modes");
  }
}

export function validateSize(size: string | undefined, field: Field): void {
  if (size === undefined) field.required();
  else if (compareQuantities(size, "0") <= 0) field.invalid(size, "must be greater than zero");
}

export function validateClaimSpec(
  spec: PersistentVolumeClaimSpec,
  field: Field,
  old?: PersistentVolumeClaimSpec,
): void {
  const { dataSource, dataSourceRef } = spec;
  field.at("accessModes").present(spec.accessModes, "at least 1 access mode is required");
  validateSelector(spec.selector, field.at("selector"));
  validateAccessModes(spec, field);
  validateSize(spec.resources.requests?.storage, field.at("resources").item("storage"));
  for (const name of ["storageClassName", "volumeAttributesClassName"] as const) {
    if (spec[name]) field.at(name).follows(spec[name], dnsSubdomain);
  }
  field.at("volumeMode").oneOf(spec.volumeMode, VOLUME_MODES);
  // Groups were once not checked, and a claim that has one must stay updatable.
  const checksGroup = !old?.dataSource?.apiGroup && !old?.dataSourceRef?.apiGroup;
  field.ifSet("dataSource", dataSource, (source, place) =>
    validateDataSource(source, checksGroup, place),
  );
  field.ifSet("dataSourceRef", dataSourceRef, (source, place) =>
    validateDataSource(source, checksGroup, place),
  );
  if (!dataSource || !dataSourceRef) return;
  if (dataSourceRef.namespace)
    field.invalid("dataSource", "may not be specified when dataSourceRef.namespace is specified");
  else if (!equalExcept<TypedObjectReference>(dataSource, dataSourceRef, ["namespace"]))
    field.invalid("dataSource", "must match dataSourceRef");
}

function validateDataSource(
  { name, kind, apiGroup, namespace }: TypedObjectReference,
  checksGroup: boolean,
  field: Field,
): void {
  field.at("name").present(name);
  field.at("kind").present(kind);
  if (!apiGroup && kind !== "PersistentVolumeClaim") {
    field.invalid(kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
  }
  if (apiGroup && checksGroup) field.at("apiGroup").follows(apiGroup, dnsSubdomain);
  if (namespace) field.at("namespace").follows(namespace, dnsLabel);
}

/** The older field takes only claims and snapshots. Whichever is set fills in the other. */
function alignDataSources(
  spec: PersistentVolumeClaimSpec,
  old: PersistentVolumeClaimSpec | undefined,
): void {
  // A source in another namespace is behind a feature gate that is off.
  if (spec.dataSourceRef?.namespace && !old?.dataSourceRef) drop(spec, "dataSourceRef");
  const source = `${spec.dataSource?.apiGroup ?? ""}/${spec.dataSource?.kind}`;
  const isKnown =
    source === "/PersistentVolumeClaim" || source === "snapshot.storage.k8s.io/VolumeSnapshot";
  if (!isKnown && !spec.dataSourceRef && !old?.dataSourceRef) drop(spec, "dataSource");
  if (spec.dataSourceRef) {
    const { apiGroup = null, kind, name } = spec.dataSourceRef;
    spec.dataSource ??= { apiGroup, kind, name };
  }
  assign(spec, "dataSourceRef", spec.dataSourceRef ?? spec.dataSource);
}

function validateChange(
  { metadata, spec, status }: PersistentVolumeClaim,
  old: PersistentVolumeClaim,
  root: Field,
): void {
  const [annotated, wasAnnotated] = [metadata, old.metadata].map(
    (it) => it.annotations?.[STORAGE_CLASS_ANNOTATION],
  );
  const gainsClass =
    old.spec.storageClassName === undefined &&
    spec.storageClassName === (wasAnnotated ?? spec.storageClassName);
  const movesClassToField = gainsClass && wasAnnotated !== undefined && annotated === undefined;
  if (!movesClassToField)
    root
      .at(`metadata.annotations.${STORAGE_CLASS_ANNOTATION}`)
      .immutable(annotated ?? "", wasAnnotated ?? "");

  const isBound = status.phase === "Bound";
  const size = spec.resources.requests?.storage ?? "0";
  const oldSize = old.spec.resources.requests?.storage ?? "0";
  const resized = { ...spec.resources, requests: { ...spec.resources.requests, storage: oldSize } };
  const free: (keyof PersistentVolumeClaimSpec)[] = isBound ? ["volumeAttributesClassName"] : [];
  if (old.spec.volumeName === undefined) free.push("volumeName");
  if (gainsClass) free.push("storageClassName");
  if (!equalExcept(isBound ? { ...spec, resources: resized } : spec, old.spec, free)) {
    const exceptions = "resources.requests and volumeAttributesClassName for bound claims";
    root.at("spec").forbidden(`spec is immutable after creation except ${exceptions}`);
  }
  if (
    compareQuantities(size, oldSize) < 0 &&
    compareQuantities(size, status.capacity?.storage ?? "0") <= 0
  ) {
    root
      .at("spec.resources.requests.storage")
      .forbidden("field can not be less than status.capacity");
  }
  root.allImmutable(spec, old.spec, ["volumeMode"]);
  const className = spec.volumeAttributesClassName;
  if (
    !className &&
    !jsonEqual(className, old.spec.volumeAttributesClassName) &&
    status.currentVolumeAttributesClassName !== undefined
  ) {
    const value = className === undefined ? "nil" : "empty string";
    root
      .at("spec.volumeAttributesClassName")
      .forbidden(
        `update to ${value} is forbidden when status.currentVolumeAttributesClassName is not nil`,
      );
  }
}

const claim: Rules<PersistentVolumeClaim> = {
  returnsDeletedObject: true,
  prepare(object, old, context) {
    alignDataSources(object.spec, old?.spec);
    if (!old) protectInUse(object, "kubernetes.io/pvc-protection", context);
  },
  validate(object, root, old) {
    validateClaimSpec(object.spec, root.at("spec"), old?.spec);
    if (old) validateChange(object, old, root);
  },
};

export const claims: Group = {
  defaults: {
    PersistentVolumeClaimSpec: filling({ volumeMode: "Filesystem" }),
    PersistentVolumeClaimStatus: filling({ phase: "Pending" }),
  },
  kinds: { PersistentVolumeClaim: claim },
};
