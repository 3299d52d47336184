import { isDefaultStorageClass, storageClassOf } from "../conventions/classes.js";
import type * as Api from "../structs/generated/types.js";
import {
  AGE,
  boolean,
  integer,
  type Layouts,
  layout,
  NAME,
  redefine,
  text,
  UNSET,
  wide,
} from "./cells.js";

type Stored = Api.PersistentVolume | Api.PersistentVolumeClaim;

const ABBREVIATIONS = {
  ReadWriteOnce: "RWO",
  ReadOnlyMany: "ROX",
  ReadWriteMany: "RWX",
  ReadWriteOncePod: "RWOP",
};

function modesText(modes: string[] = []): string {
  const present = Object.entries(ABBREVIATIONS).filter(([mode]) => modes.includes(mode));
  return present.map(([, abbreviation]) => abbreviation).join(",");
}

const STATUS = text<Stored>("Status", ({ metadata, status }) =>
  metadata.deletionTimestamp ? "Terminating" : (status.phase ?? ""),
);
const CLASSES = [
  text<Stored>("StorageClass", (object) => storageClassOf(object) ?? ""),
  text<Stored>("VolumeAttributesClass", ({ spec }) => spec.volumeAttributesClassName ?? UNSET),
];
const VOLUME_MODE = wide<Stored>("VolumeMode", ({ spec }) => spec.volumeMode ?? UNSET);

function className(object: Api.StorageClass): string {
  return `${object.metadata.name}${isDefaultStorageClass(object) ? " (default)" : ""}`;
}

export const STORAGE_LAYOUTS: Layouts = {
  PersistentVolume: layout<Api.PersistentVolume>(
    NAME,
    text("Capacity", ({ spec }) => spec.capacity?.storage ?? "0"),
    text("Access Modes", ({ spec }) => modesText(spec.accessModes)),
    text("Reclaim Policy", ({ spec }) => spec.persistentVolumeReclaimPolicy ?? ""),
    STATUS,
    text("Claim", ({ spec: { claimRef } }) =>
      claimRef ? `${claimRef.namespace ?? ""}/${claimRef.name ?? ""}` : "",
    ),
    ...CLASSES,
    text("Reason", ({ status }) => status.reason ?? ""),
    AGE,
    VOLUME_MODE,
  ),
  PersistentVolumeClaim: layout<Api.PersistentVolumeClaim>(
    NAME,
    STATUS,
    text("Volume", ({ spec }) => spec.volumeName ?? ""),
    text("Capacity", ({ spec, status }) =>
      spec.volumeName ? (status.capacity?.storage ?? "0") : "",
    ),
    text("Access Modes", ({ spec, status }) =>
      spec.volumeName ? modesText(status.accessModes) : "",
    ),
    ...CLASSES,
    AGE,
    VOLUME_MODE,
  ),
  StorageClass: layout<Api.StorageClass>(
    redefine(text("Name", className), NAME.definition),
    text("Provisioner", ({ provisioner }) => provisioner),
    text("ReclaimPolicy", ({ reclaimPolicy }) => reclaimPolicy ?? ""),
    text("VolumeBindingMode", ({ volumeBindingMode }) => volumeBindingMode ?? ""),
    text("AllowVolumeExpansion", ({ allowVolumeExpansion }) => allowVolumeExpansion ?? false),
    AGE,
  ),
  VolumeAttributesClass: layout<Api.VolumeAttributesClass>(
    NAME,
    text("DriverName", ({ driverName }) => driverName),
    AGE,
  ),
  CSINode: layout<Api.CSINode>(
    NAME,
    integer("Drivers", ({ spec }) => spec.drivers?.length ?? 0),
    AGE,
  ),
  CSIDriver: layout<Api.CSIDriver>(
    NAME,
    boolean("AttachRequired", ({ spec }) => spec.attachRequired ?? true),
    boolean("PodInfoOnMount", ({ spec }) => spec.podInfoOnMount ?? false),
    boolean("StorageCapacity", ({ spec }) => spec.storageCapacity ?? false),
    text(
      "TokenRequests",
      ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join(",") ?? UNSET,
    ),
    boolean("RequiresRepublish", ({ spec }) => spec.requiresRepublish ?? false),
    text("Modes", ({ spec }) => spec.volumeLifecycleModes?.join(",") ?? ""),
    AGE,
  ),
};
