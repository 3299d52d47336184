import type { KubeObject } from "@slipway/client";
import type {
  Ingress,
  PersistentVolumeClaim,
  StorageClass,
} from "../../structs/generated/types.js";
import { amountsOf } from "../amounts.js";
import { CREATE, type Plugin, UPDATE } from "./plugin.js";

const STORAGE_CLASSES = "storageclasses.storage.k8s.io";

export function storageClassOf({ metadata, spec }: PersistentVolumeClaim): string | undefined {
  return metadata.annotations?.["volume.beta.kubernetes.io/storage-class"] ?? spec.storageClassName;
}

/** The newest that is marked as the default. The classes come sorted by name, which breaks a tie. */
function defaultAmong(classes: KubeObject[], ...prefixes: string[]): string | undefined {
  const isMarked = ({ metadata }: KubeObject) =>
    prefixes.some(
      (prefix) => metadata.annotations?.[`${prefix}.kubernetes.io/is-default-class`] === "true",
    );
  const createdAt = ({ metadata }: KubeObject) => Date.parse(metadata.creationTimestamp ?? "");
  return classes.filter(isMarked).sort((a, b) => createdAt(b) - createdAt(a))[0]?.metadata.name;
}

export const defaultStorageClass: Plugin<PersistentVolumeClaim> = {
  storages: ["persistentvolumeclaims"],
  operations: CREATE,
  reads: STORAGE_CLASSES,
  mutate(claim, { others }) {
    const name = defaultAmong(others(), "storageclass", "storageclass.beta");
    if (name && storageClassOf(claim) === undefined) claim.spec.storageClassName = name;
  },
};

export const defaultIngressClass: Plugin<Ingress> = {
  storages: ["ingresses.networking.k8s.io"],
  operations: CREATE,
  reads: "ingressclasses.networking.k8s.io",
  mutate({ metadata, spec }, { others }) {
    const name = defaultAmong(others(), "ingressclass");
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
