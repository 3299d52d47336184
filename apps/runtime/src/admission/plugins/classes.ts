import { amountsOf } from "../../conventions/amounts.js";
import {
  defaultClassName,
  isDefaultIngressClass,
  isDefaultStorageClass,
  storageClassOf,
} from "../../conventions/classes.js";
import type {
  Ingress,
  PersistentVolumeClaim,
  StorageClass,
} from "../../structs/generated/types.js";
import { CREATE, type Plugin, UPDATE } from "./plugin.js";

const STORAGE_CLASSES = "storageclasses.storage.k8s.io";

export const defaultStorageClass: Plugin<PersistentVolumeClaim> = {
  storages: ["persistentvolumeclaims"],
  operations: CREATE,
  reads: STORAGE_CLASSES,
  mutate(claim, { others }) {
    const name = defaultClassName(others(), isDefaultStorageClass);
    if (name && storageClassOf(claim) === undefined) claim.spec.storageClassName = name;
  },
};

export const defaultIngressClass: Plugin<Ingress> = {
  storages: ["ingresses.networking.k8s.io"],
  operations: CREATE,
  reads: "ingressclasses.networking.k8s.io",
  mutate({ metadata, spec }, { others }) {
    const name = defaultClassName(others(), isDefaultIngressClass);
    if (name && metadata.annotations?.["kubernetes.io/ingress.class"] === undefined)
      spec.ingressClassName ??= name;
  },
};

export const claimResize: Plugin<PersistentVolumeClaim> = {
  storages: ["persistentvolumeclaims"],
  operations: UPDATE,
  reads: STORAGE_CLASSES,
  validate(claim, { old = claim, others, refuse }) {
    const size = ({ spec }: PersistentVolumeClaim) =>
      amountsOf(spec.resources.requests).get("storage")?.nano ?? 0n;
    if (size(claim) <= size(old)) return;
    if (old.status.phase !== "Bound")
      throw refuse("Only bound persistent volume claims can be expanded");
    const found = others<StorageClass>().find((it) => it.metadata.name === storageClassOf(old));
    if (found?.allowVolumeExpansion) return;
    throw refuse(
      "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize",
    );
  },
};
