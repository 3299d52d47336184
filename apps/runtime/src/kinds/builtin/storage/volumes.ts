import { posix } from "node:path";
import { timestamp } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import type {
  CSIPersistentVolumeSource,
  PersistentVolume,
  PersistentVolumeSpec,
} from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { dnsLabel, dnsSubdomain, noBacksteps } from "../../../validation/names.js";
import { validateNodeSelector } from "../pod/spec/scheduling.js";
import { assign, filling, type Group, protectInUse, type Rules } from "../rules.js";
import { VOLUME_MODES, validateAccessModes, validateSize } from "./claims.js";
import { validateDriverName, validateHostPath, validateNfs } from "./sources.js";

/** Of two sources, the later in this order is the one reported. */
const SOURCES = [
  "hostPath",
  "gcePersistentDisk",
  "awsElasticBlockStore",
  "glusterfs",
  "flocker",
  "nfs",
  "rbd",
  "quobyte",
  "cephfs",
  "iscsi",
  "cinder",
  "fc",
  "flexVolume",
  "azureFile",
  "vsphereVolume",
  "photonPersistentDisk",
  "portworxVolume",
  "azureDisk",
  "scaleIO",
  "local",
  "storageos",
  "csi",
] as const;
const CSI_SECRETS = [
  "controllerPublishSecretRef",
  "controllerExpandSecretRef",
  "nodePublishSecretRef",
  "nodeExpandSecretRef",
] as const;
const MOUNT_OPTIONS = "volume.beta.kubernetes.io/mount-options";
const INLINE = "in the context of inline volumes";

/** What holds for a PersistentVolume, and for the inline one of a VolumeAttachment too. */
function validateShared(spec: PersistentVolumeSpec, hasNodeAffinity: boolean, field: Field): void {
  field.at("accessModes").present(spec.accessModes);
  validateAccessModes(spec, field);
  const source = field.firstOf(spec, SOURCES, "volume type");
  if (source === "hostPath") field.ifSet(source, spec.hostPath, validateHostPath);
  if (source === "nfs") field.ifSet(source, spec.nfs, validateNfs);
  if (source === "csi") field.ifSet(source, spec.csi, validateCsi);
  if (source === "local") {
    field.at("local.path").needs(spec.local?.path, noBacksteps);
    if (!hasNodeAffinity) field.at("nodeAffinity").required("Local volume requires node affinity");
  }
  if (
    spec.hostPath &&
    posix.normalize(spec.hostPath.path) === "/" &&
    spec.persistentVolumeReclaimPolicy === "Recycle"
  ) {
    field
      .at("persistentVolumeReclaimPolicy")
      .forbidden("may not be 'recycle' for a hostPath mount of '/'");
  }
}

function validateCsi(csi: CSIPersistentVolumeSource, field: Field): void {
  validateDriverName(csi.driver, field.at("driver"));
  field.at("volumeHandle").present(csi.volumeHandle);
  for (const name of CSI_SECRETS) {
    field.ifSet(name, csi[name], (secret, place) => {
      place.at("name").needs(secret.name, dnsSubdomain);
      place.at("namespace").needs(secret.namespace, dnsLabel);
    });
  }
}

export function validateInlineVolume(spec: PersistentVolumeSpec, field: Field): void {
  validateShared(spec, false, field);
  field.forbidsAll(
    spec,
    ["claimRef", "capacity", "nodeAffinity", "storageClassName"],
    `may not be specified ${INLINE}`,
  );
  if (!spec.csi) field.at("csi").required(`has to be specified ${INLINE}`);
  if ((spec.persistentVolumeReclaimPolicy ?? "Retain") !== "Retain") {
    field.at("persistentVolumeReclaimPolicy").forbidden(`may only be Retain ${INLINE}`);
  }
  if ((spec.volumeMode ?? "Filesystem") !== "Filesystem") {
    field.at("volumeMode").forbidden(`may not specify volumeMode other than Filesystem ${INLINE}`);
  }
}

function validateSpec(spec: PersistentVolumeSpec, field: Field): void {
  const { capacity = {}, nodeAffinity } = spec;
  validateShared(spec, nodeAffinity !== undefined, field);
  if (!spec.capacity) field.at("capacity").required();
  if (Object.keys(capacity).join() !== "storage")
    field.at("capacity").notSupported(spec.capacity, ["storage"]);
  for (const [name, size] of Object.entries(capacity))
    validateSize(size, field.at("capacity").item(name));
  field
    .at("persistentVolumeReclaimPolicy")
    .oneOf(spec.persistentVolumeReclaimPolicy, ["Delete", "Recycle", "Retain"]);
  if (nodeAffinity?.required)
    validateNodeSelector(nodeAffinity.required, field.at("nodeAffinity.required"));
  else if (nodeAffinity)
    field.at("nodeAffinity.required").required("must specify required node constraints");
  field.at("storageClassName").follows(spec.storageClassName, dnsSubdomain);
  field.at("volumeMode").oneOf(spec.volumeMode, VOLUME_MODES);
  field.ifSet("volumeAttributesClassName", spec.volumeAttributesClassName, (name, place) => {
    place.needs(name, dnsSubdomain, "an empty string is disallowed");
    if (!spec.csi)
      field.at("csi").required("has to be specified when using volumeAttributesClassName");
  });
}

function validateChange(spec: PersistentVolumeSpec, old: PersistentVolumeSpec, root: Field): void {
  // A secret for expansion may be added later.
  const { controllerExpandSecretRef: _, ...withoutSecret } = spec.csi ?? {
    driver: "",
    volumeHandle: "",
  };
  const compared =
    spec.csi && !old.csi?.controllerExpandSecretRef ? { ...spec, csi: withoutSecret } : spec;
  if (SOURCES.some((name) => !jsonEqual(compared[name], old[name]))) {
    root
      .at("spec.persistentvolumesource")
      .forbidden("spec.persistentvolumesource is immutable after creation");
  }
  root.allImmutable(spec, old, old.nodeAffinity ? ["volumeMode", "nodeAffinity"] : ["volumeMode"]);
  if (old.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined) {
    root
      .at("spec.volumeAttributesClassName")
      .forbidden("update from non-nil value to nil is forbidden");
  }
}

const volume: Rules<PersistentVolume> = {
  returnsDeletedObject: true,
  prepare(object, old, context) {
    if (old) return;
    object.status.lastPhaseTransitionTime = timestamp(context.now);
    protectInUse(object, "kubernetes.io/pv-protection", context);
  },
  prepareStatus({ status }, { status: old }, { now }) {
    const given = status.lastPhaseTransitionTime ?? old.lastPhaseTransitionTime;
    const isStale = status.phase !== old.phase && given === old.lastPhaseTransitionTime;
    assign(status, "lastPhaseTransitionTime", isStale ? timestamp(now) : given);
  },
  validate(object, root, old) {
    const { spec } = object;
    validateSpec(spec, root.at("spec"));
    if (spec.hostPath && object.metadata.annotations?.[MOUNT_OPTIONS]) {
      root
        .at(`metadata.annotations.${MOUNT_OPTIONS}`)
        .forbidden("may not specify mount options for this volume type");
    }
    if (old) validateChange(spec, old.spec, root);
  },
};

const volumeDefaults = filling({
  persistentVolumeReclaimPolicy: "Retain",
  volumeMode: "Filesystem",
});

export const volumes: Group = {
  defaults: {
    PersistentVolume: ({ spec }) => volumeDefaults(spec),
    PersistentVolumeStatus: filling({ phase: "Pending" }),
  },
  kinds: { PersistentVolume: volume },
};
