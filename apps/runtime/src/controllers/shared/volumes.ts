// Claims and volumes, and which suits which. The binder and the scheduler must agree on this.
import { fromLabelSelector, matchesSelector } from "@slipway/bimultimap";
import { keyOf, nameOf, type ObjectOf, type Stored } from "@slipway/client";
import type { Node, PersistentVolume, PersistentVolumeClaim, Volume } from "@slipway/client/kinds";
import { quantityOf } from "../../conventions/amounts.js";
import { storageClassOf } from "../../conventions/classes.js";
import { matchesNodeSelector } from "./placement.js";
import type { LivePod } from "./pods.js";

export type LiveClaim = Stored<ObjectOf<typeof PersistentVolumeClaim>>;
export type LiveVolume = Stored<ObjectOf<typeof PersistentVolume>>;

/** On a claim whose volume names it in turn. */
export const BIND_COMPLETED = "pv.kubernetes.io/bind-completed";
/** The binder, not the user, wrote the object's reference to its partner. */
export const BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller";
/** The binder waits for this annotation on a claim whose class is `WaitForFirstConsumer`. */
export const SELECTED_NODE = "volume.kubernetes.io/selected-node";

export function claimKeyOf({ spec: { claimRef } }: LiveVolume): string | undefined {
  return claimRef && keyOf(nameOf({ metadata: claimRef }));
}

export function ephemeralClaimName({ metadata }: LivePod, volume: Volume): string {
  return `${metadata.name}-${volume.name}`;
}

const sizeOf = ({ spec }: LiveVolume) => quantityOf(spec.capacity?.storage ?? "0").nano;

export function isTooSmall(volume: LiveVolume, { spec }: LiveClaim): boolean {
  return sizeOf(volume) < quantityOf(spec.resources?.requests?.storage ?? "0").nano;
}

/** A user reserves a volume by the claim's name alone. The binder adds its uid. */
export function isReservedFor({ spec: { claimRef } }: LiveVolume, { metadata }: LiveClaim) {
  if (claimRef?.name !== metadata.name || claimRef.namespace !== metadata.namespace) return false;
  return !claimRef.uid || claimRef.uid === metadata.uid;
}

/** Why a volume cannot serve a claim, if it cannot. One that is reserved for it may be of any class. */
export function mismatch(volume: LiveVolume, claim: LiveClaim): string | undefined {
  const [{ metadata, spec: has }, { spec: wants }] = [volume, claim];
  const isOtherClass = (storageClassOf(volume) ?? "") !== (storageClassOf(claim) ?? "");
  if (metadata.deletionTimestamp) return `the volume is marked for deletion "${metadata.name}"`;
  if (isTooSmall(volume, claim)) return "requested PV is too small";
  if (isOtherClass && !has.claimRef) return "storageClassName does not match";
  if ((has.volumeAttributesClassName ?? "") !== (wants.volumeAttributesClassName ?? "")) {
    return "volumeAttributesClassName does not match";
  }
  if (has.volumeMode !== wants.volumeMode) return "incompatible volumeMode";
  const hasModes = wants.accessModes?.every((mode) => has.accessModes?.includes(mode));
  return hasModes ? undefined : "incompatible accessMode";
}

/** Of the free volumes that suit, the one that wastes least: fewest access modes, then smallest. */
export function bestFit(claim: LiveClaim, free: readonly LiveVolume[], node: Node | undefined) {
  const selector = fromLabelSelector(claim.spec.selector ?? {});
  const suiting = free.filter(
    (volume) =>
      matchesSelector(selector, volume.metadata.labels) &&
      !mismatch(volume, claim) &&
      (!node || matchesNodeSelector(volume.spec.nodeAffinity?.required, node)),
  );
  const modesOf = ({ spec }: LiveVolume) => spec.accessModes?.length ?? 0;
  return suiting.sort((a, b) => modesOf(a) - modesOf(b) || Number(sizeOf(a) - sizeOf(b)))[0];
}
