// Makes volumes, which hold nothing, for the claims that no existing one suits.
import { PersistentVolume, PersistentVolumeClaim, type StorageClass } from "@slipway/client/kinds";
import { type Action, create, normal, patch, warning } from "../../shared/actions.js";
import type { LiveClaim, LiveVolume } from "../../shared/volumes.js";
import { isProvisionedHere, PROVISIONER } from "./classes.js";

export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
const ASKED_OF = "volume.kubernetes.io/storage-provisioner";

export function isSimulated({ spec }: LiveVolume): boolean {
  return spec.csi?.driver === PROVISIONER;
}

export function referenceTo({ apiVersion, kind, metadata }: LiveClaim) {
  const { namespace, name, uid, resourceVersion } = metadata;
  return { apiVersion, kind, namespace, name, uid, resourceVersion };
}

export function provision(claim: LiveClaim, storageClass: StorageClass): Action {
  const { provisioner } = storageClass;
  if (provisioner.startsWith("kubernetes.io/") && !isProvisionedHere(storageClass)) {
    const message = `no volume plugin matched name: ${provisioner}`;
    return warning(claim, "ProvisioningFailed", message);
  }
  // This annotation is what an external provisioner waits for.
  if (claim.metadata.annotations?.[ASKED_OF] !== provisioner) {
    const beta = "volume.beta.kubernetes.io/storage-provisioner";
    const annotations = { [ASKED_OF]: provisioner, [beta]: provisioner };
    return patch(PersistentVolumeClaim, claim, { metadata: { annotations } });
  }
  if (!isProvisionedHere(storageClass)) {
    const message = `Waiting for a volume to be created either by the external provisioner '${provisioner}' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.`;
    return normal(claim, "ExternalProvisioning", message);
  }
  if (claim.spec.selector) {
    const message = `failed to provision volume with StorageClass "${storageClass.metadata.name}": claim Selector is not supported`;
    return warning(claim, "ProvisioningFailed", message);
  }
  const onSuccess = normal(
    claim,
    "ProvisioningSucceeded",
    "Successfully provisioned volume {name}",
  );
  return create(PersistentVolume, volumeFor(claim, storageClass), { onSuccess });
}

/** Its name comes from the claim's uid, so no restart can make a second. */
function volumeFor(claim: LiveClaim, storageClass: StorageClass) {
  const { provisioner, reclaimPolicy, mountOptions, allowedTopologies } = storageClass;
  const { accessModes, volumeMode, volumeAttributesClassName, resources } = claim.spec;
  const name = `pvc-${claim.metadata.uid}`;
  const nodeSelectorTerms = allowedTopologies?.map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: matchLabelExpressions.map((it) => ({ ...it, operator: "In" })),
  }));
  return {
    metadata: { name, annotations: { [PROVISIONED_BY]: provisioner } },
    spec: {
      claimRef: referenceTo(claim),
      capacity: { storage: resources?.requests?.storage },
      accessModes,
      volumeMode,
      volumeAttributesClassName: volumeAttributesClassName || undefined,
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: reclaimPolicy,
      mountOptions,
      nodeAffinity: nodeSelectorTerms && { required: { nodeSelectorTerms } },
      csi: { driver: PROVISIONER, volumeHandle: name },
    },
  };
}
