// What a Pod's claims ask of its Node.
import type { StorageClass } from "@slipway/client/kinds";
import { getOwn } from "@slipway/core";
import { storageClassOf } from "../../conventions/classes.js";
import { controllerOf } from "../shared/children.js";
import { matchesNodeSelector } from "../shared/placement.js";
import {
  BIND_COMPLETED,
  bestFit,
  type LiveClaim,
  type LiveVolume,
  SELECTED_NODE,
} from "../shared/volumes.js";
import { type Filter, mismatch } from "./filters.js";
import type { Fleet, Host } from "./fleet.js";
import type { Resident } from "./resident.js";

const IN_USE = mismatch(
  "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod",
);
const VOLUME_GONE = mismatch(
  "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
);
const OUT_OF_REACH = mismatch("node(s) didn't match PersistentVolume's node affinity");
const NO_VOLUME = mismatch("node(s) didn't find available persistent volumes to bind");

export type Storage = Readonly<{
  claim(namespace: string, name: string): LiveClaim | undefined;
  volume(name: string): LiveVolume | undefined;
  storageClass(name: string): StorageClass | undefined;
  /** The volumes that name the claim. */
  reservedVolumes(claim: LiveClaim): readonly LiveVolume[];
  /** The volumes of a class that name no claim. */
  freeVolumes(className: string): readonly LiveVolume[];
}>;

type VolumeNeeds = Readonly<{
  filters: readonly Filter[];
  /** The claims that are bound only once a Node is chosen. */
  unbound: readonly LiveClaim[];
}>;

/** Gives the reason instead, if no Node could do. */
export function volumeNeeds(
  resident: Resident,
  fleet: Fleet,
  storage: Storage,
): VolumeNeeds | string {
  const filters: Filter[] = [];
  const unbound: LiveClaim[] = [];
  for (const name of resident.claims) {
    const claim = usableClaim(resident, name, storage);
    if (typeof claim === "string") return claim;
    const { metadata, spec } = claim;
    const isExclusive = spec.accessModes?.includes("ReadWriteOncePod");
    if (isExclusive && fleet.isClaimInUse(`${resident.namespace}/${name}`))
      filters.push(() => IN_USE);

    if (spec.volumeName && metadata.annotations?.[BIND_COMPLETED]) {
      filters.push(reaching(storage.volume(spec.volumeName)));
      continue;
    }
    const storageClass = storage.storageClass(storageClassOf(claim) ?? "");
    if (spec.volumeName || storageClass?.volumeBindingMode !== "WaitForFirstConsumer") {
      return "pod has unbound immediate PersistentVolumeClaims";
    }
    filters.push(({ host }) =>
      canServe(host, claim, storageClass, storage) ? undefined : NO_VOLUME,
    );
    unbound.push(claim);
  }
  return { filters, unbound };
}

function usableClaim(resident: Resident, name: string, storage: Storage): LiveClaim | string {
  const { namespace, key, pod } = resident;
  const claim = storage.claim(namespace, name);
  const isNamed = pod.spec.volumes?.some((it) => it.persistentVolumeClaim?.claimName === name);
  const title = `persistentvolumeclaim "${name}"`;
  if (!claim) {
    return isNamed
      ? `${title} not found`
      : `waiting for ephemeral volume controller to create the ${title}`;
  }
  if (claim.status.phase === "Lost") {
    return `${title} bound to non-existent persistentvolume "${claim.spec.volumeName}"`;
  }
  if (claim.metadata.deletionTimestamp) return `${title} is being deleted`;
  if (!isNamed && controllerOf(claim)?.uid !== pod.metadata.uid) {
    return `PVC ${namespace}/${name} was not created for pod ${key} (pod is not owner)`;
  }
  return claim;
}

function reaching(volume: LiveVolume | undefined): Filter {
  if (!volume) return () => VOLUME_GONE;
  const required = volume.spec.nodeAffinity?.required;
  return ({ host }) => (matchesNodeSelector(required, host.node) ? undefined : OUT_OF_REACH);
}

/** Whether the claim could get a volume there: one that exists, or a new one. */
function canServe(
  { name, node }: Host,
  claim: LiveClaim,
  { metadata, provisioner, allowedTopologies }: StorageClass,
  storage: Storage,
): boolean {
  const provisions = provisioner !== "kubernetes.io/no-provisioner";
  const selected = claim.metadata.annotations?.[SELECTED_NODE];
  // A provisioner may already be at work for the Node that was chosen.
  if (selected && provisions) return selected === name;
  const { labels = {} } = node.metadata;
  const isAllowed =
    allowedTopologies?.some(({ matchLabelExpressions = [] }) =>
      matchLabelExpressions.every(({ key, values }) => values.includes(getOwn(labels, key) ?? "")),
    ) ?? true;
  if (provisions && isAllowed) return true;
  const volumes = [...storage.reservedVolumes(claim), ...storage.freeVolumes(metadata.name ?? "")];
  return bestFit(claim, volumes, node) !== undefined;
}
