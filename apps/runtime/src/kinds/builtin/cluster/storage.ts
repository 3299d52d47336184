import { timestamp } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import type {
  CSIDriver,
  CSIDriverSpec,
  PersistentVolume,
  PersistentVolumeClaim,
  PersistentVolumeClaimSpec,
  PersistentVolumeSpec,
  StorageClass,
  VolumeAttributesClass,
} from "../../generated/types.js";
import { structNamed } from "../../structs/struct.js";
import { equalExcept, type Field } from "../../validation/field.js";
import { validateSelector } from "../../validation/labels.js";
import { dnsSubdomain, qualifiedName } from "../../validation/names.js";
import { compareQuantities } from "../../validation/resources.js";
import { validateNodeSelector } from "../pod/scheduling.js";
import {
  addFinalizer,
  assign,
  drop,
  filling,
  type Group,
  IGNORES_METADATA,
  type Rules,
} from "../rules.js";

const ACCESS_MODES = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];
const VOLUME_MODES = ["Block", "Filesystem"];

function validateAccess(
  spec: PersistentVolumeClaimSpec | PersistentVolumeSpec,
  field: Field,
): void {
  const { accessModes = [], storageClassName, volumeMode } = spec;
  for (const mode of accessModes) field.at("accessModes").oneOf(mode, ACCESS_MODES);
  if (accessModes.includes("ReadWriteOncePod") && new Set(accessModes).size > 1) {
    field.at("accessModes").forbidden("may not use ReadWriteOncePod with other access modes");
  }
  if (storageClassName) field.at("storageClassName").follows(storageClassName, dnsSubdomain);
  field.at("volumeMode").oneOf(volumeMode, VOLUME_MODES);
}

function validateSize(size: string | undefined, field: Field): void {
  if (size === undefined) field.required();
  else if (compareQuantities(size, "0") <= 0) field.invalid(size, "must be greater than zero");
}

export function validateClaimSpec(spec: PersistentVolumeClaimSpec, field: Field): void {
  field.at("accessModes").present(spec.accessModes, "at least 1 access mode is required");
  validateSelector(spec.selector, field.at("selector"));
  validateAccess(spec, field);
  validateSize(spec.resources.requests?.storage, field.at("resources").item("storage"));
}

/** The older field takes only claims and snapshots. Whichever is set fills in the other. */
function alignDataSources(spec: PersistentVolumeClaimSpec): void {
  const source = `${spec.dataSource?.apiGroup ?? ""}/${spec.dataSource?.kind}`;
  const isKnown =
    source === "/PersistentVolumeClaim" || source === "snapshot.storage.k8s.io/VolumeSnapshot";
  if (!isKnown && !spec.dataSourceRef) drop(spec, "dataSource");
  assign(spec, "dataSource", spec.dataSource ?? spec.dataSourceRef);
  assign(spec, "dataSourceRef", spec.dataSourceRef ?? spec.dataSource);
}

function validateClaimChange(
  { spec, status }: PersistentVolumeClaim,
  old: PersistentVolumeClaimSpec,
  root: Field,
) {
  const unset = (["volumeName", "storageClassName"] as const).filter(
    (name) => old[name] === undefined,
  );
  const whenBound =
    status.phase === "Bound" ? (["resources", "volumeAttributesClassName"] as const) : [];
  if (!equalExcept(spec, old, [...unset, ...whenBound])) {
    const exceptions = "resources.requests and volumeAttributesClassName for bound claims";
    root.at("spec").forbidden(`spec is immutable after creation except ${exceptions}`);
  }
  const size = spec.resources.requests?.storage ?? "0";
  const isShrinking = compareQuantities(size, old.resources.requests?.storage ?? "0") < 0;
  if (isShrinking && compareQuantities(size, status.capacity?.storage ?? "0") <= 0) {
    root
      .at("spec.resources.requests.storage")
      .forbidden("field can not be less than status.capacity");
  }
  root.allImmutable(spec, old, ["volumeMode"]);
}

const claim: Rules<PersistentVolumeClaim> = {
  returnsDeletedObject: true,
  prepare(object, old) {
    alignDataSources(object.spec);
    if (!old) addFinalizer(object, "kubernetes.io/pvc-protection");
  },
  validate(object, root, old) {
    validateClaimSpec(object.spec, root.at("spec"));
    if (old) validateClaimChange(object, old.spec, root);
  },
};

function sourcesOf(spec: PersistentVolumeSpec) {
  const { fields } = structNamed("PersistentVolumeSource");
  return Object.entries(spec).filter(([name]) => fields.has(name));
}

const volume: Rules<PersistentVolume> = {
  returnsDeletedObject: true,
  prepare(object, old, { now }) {
    if (old) return;
    object.status.lastPhaseTransitionTime = timestamp(now);
    addFinalizer(object, "kubernetes.io/pv-protection");
  },
  prepareStatus({ status }, { status: old }, { now }) {
    const given = status.lastPhaseTransitionTime ?? old.lastPhaseTransitionTime;
    const isStale = status.phase !== old.phase && given === old.lastPhaseTransitionTime;
    assign(status, "lastPhaseTransitionTime", isStale ? timestamp(now) : given);
  },
  validate({ spec }, root, old) {
    const field = root.at("spec");
    field.at("accessModes").present(spec.accessModes);
    validateAccess(spec, field);
    if (!spec.capacity) field.at("capacity").required();
    if (Object.keys(spec.capacity ?? {}).join() !== "storage")
      field.at("capacity").notSupported(spec.capacity, ["storage"]);
    else validateSize(spec.capacity?.storage, field.at("capacity").item("storage"));
    field
      .at("persistentVolumeReclaimPolicy")
      .oneOf(spec.persistentVolumeReclaimPolicy, ["Delete", "Recycle", "Retain"]);
    field.ifSet("nodeAffinity.required", spec.nodeAffinity?.required, validateNodeSelector);
    if (spec.local && !spec.nodeAffinity)
      field.at("nodeAffinity").required("Local volume requires node affinity");
    const [first, ...others] = sourcesOf(spec);
    if (!first) field.required("must specify a volume type");
    for (const [name] of others)
      field.at(name).forbidden("may not specify more than 1 volume type");
    if (!old) return;
    if (!jsonEqual(first, sourcesOf(old.spec)[0])) {
      field
        .at("persistentvolumesource")
        .forbidden("spec.persistentvolumesource is immutable after creation");
    }
    root.allImmutable(
      spec,
      old.spec,
      old.spec.nodeAffinity ? ["volumeMode", "nodeAffinity"] : ["volumeMode"],
    );
  },
};

const storageClass: Rules<StorageClass> = {
  returnsDeletedObject: true,
  validate(object, root, old) {
    root.at("provisioner").needs(object.provisioner.toLowerCase(), qualifiedName);
    root.at("reclaimPolicy").oneOf(object.reclaimPolicy, ["Delete", "Retain"]);
    root
      .at("volumeBindingMode")
      .oneOf(object.volumeBindingMode, ["Immediate", "WaitForFirstConsumer"]);
    if (!old) return;
    for (const name of ["parameters", "provisioner", "reclaimPolicy"] as const) {
      if (!jsonEqual(object[name], old[name]))
        root.at(name).forbidden(`updates to ${name} are forbidden.`);
    }
    root.allImmutable(object, old, ["volumeBindingMode"]);
  },
};

const attributesClass: Rules<VolumeAttributesClass> = {
  returnsDeletedObject: true,
  prepare(object, old) {
    if (!old) addFinalizer(object, "kubernetes.io/vac-protection");
  },
};

const driverFlags = filling({
  attachRequired: true,
  podInfoOnMount: false,
  storageCapacity: false,
  fsGroupPolicy: "ReadWriteOnceWithFSType",
  requiresRepublish: false,
  seLinuxMount: false,
});

function defaultDriver(spec: CSIDriverSpec): void {
  driverFlags(spec);
  spec.volumeLifecycleModes ??= ["Persistent"];
}

const CSI = { replaceNeedsVersion: true, returnsDeletedObject: true };

const driver: Rules<CSIDriver> = {
  ...CSI,
  // Unlike other kinds, it has no generation until its first change.
  prepare({ metadata, spec }, old) {
    if (old && !jsonEqual(spec, old.spec)) metadata.generation = (old.metadata.generation ?? 0) + 1;
  },
};

export const storage: Group = {
  defaults: {
    PersistentVolumeClaimSpec: filling({ volumeMode: "Filesystem" }),
    PersistentVolumeClaimStatus: filling({ phase: "Pending" }),
    PersistentVolumeSpec: filling({
      persistentVolumeReclaimPolicy: "Retain",
      volumeMode: "Filesystem",
    }),
    PersistentVolumeStatus: filling({ phase: "Pending" }),
    StorageClass: filling({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }),
    CSIDriverSpec: defaultDriver,
  },
  kinds: {
    PersistentVolumeClaim: claim,
    PersistentVolume: volume,
    StorageClass: storageClass,
    VolumeAttributesClass: attributesClass,
    CSIDriver: driver,
    CSINode: CSI,
    CSIStorageCapacity: { replaceNeedsVersion: true },
    VolumeAttachment: { ...CSI, statusIgnores: IGNORES_METADATA },
  },
};
