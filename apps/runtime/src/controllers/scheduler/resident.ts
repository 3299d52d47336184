import { keyOf, nameOf, type ObjectName } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { controllerOf } from "../shared/children.js";
import type { LivePod } from "../shared/pods.js";
import { type Demand, demandOf, hasPendingResize } from "../shared/room.js";
import { ephemeralClaimName } from "../shared/volumes.js";
import { type Terms, termsOf } from "./terms.js";

/** At most one of the two is set, and the other is "". */
export type Seat = Readonly<{
  /** Where the Pod is bound, or assumed to be while its Binding is on the way. */
  nodeName: string;
  /** Where room is kept for it, while victims leave or volumes are made. */
  nominatedNodeName: string;
}>;

export const NO_SEAT: Seat = { nodeName: "", nominatedNodeName: "" };

/** A Pod that is on a Node or waits for one, with what the scheduler reads from it. */
export type Resident = ObjectName &
  Seat &
  Readonly<{
    key: string;
    priority: number;
    demand: Demand;
    terms: Terms;
    /** The names of its PersistentVolumeClaims. */
    claims: readonly string[];
    ownerUid: string | undefined;
    isTerminating: boolean;
  }> & {
    /** The latest version, which may differ from the first in nothing that `isAsBefore` reads. */
    pod: LivePod;
  };

export function residentOf(pod: LivePod, { nodeName, nominatedNodeName }: Seat): Resident {
  const { namespace, name } = nameOf(pod);
  const claims = (pod.spec.volumes ?? []).flatMap((volume) =>
    volume.ephemeral
      ? ephemeralClaimName(pod, volume)
      : (volume.persistentVolumeClaim?.claimName ?? []),
  );
  return {
    namespace,
    name,
    key: keyOf({ namespace, name }),
    nodeName,
    nominatedNodeName,
    priority: pod.spec.priority ?? 0,
    demand: demandOf(pod),
    terms: termsOf(pod),
    claims,
    ownerUid: controllerOf(pod)?.uid,
    isTerminating: pod.metadata.deletionTimestamp !== undefined,
    pod,
  };
}

/** Whether two versions of a Pod are the same to the scheduler. */
export function isAsBefore(before: LivePod, after: LivePod): boolean {
  return (
    before.metadata.uid === after.metadata.uid &&
    before.metadata.generation === after.metadata.generation &&
    before.metadata.deletionTimestamp === after.metadata.deletionTimestamp &&
    hasPendingResize(before) === hasPendingResize(after) &&
    jsonEqual(before.metadata.labels, after.metadata.labels)
  );
}
