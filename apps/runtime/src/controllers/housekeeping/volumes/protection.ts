// Lets a deleted claim go once no Pod uses it, and a deleted volume once it is not bound.
import { keyOf, nameOf, type Resource } from "@slipway/client";
import { PersistentVolume, PersistentVolumeClaim, Pod } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import { type Decision, type Live, NOTHING_TO_DO, patch } from "../../shared/actions.js";
import { decidingController } from "../../shared/deciding.js";
import type { LivePod } from "../../shared/pods.js";
import { ephemeralClaimName } from "../../shared/volumes.js";

/** The keys of the claims that a Pod holds, which it does from when it has a Node. */
function claimsInUse(pod: LivePod): string[] {
  const { metadata, spec } = pod;
  // A Pod that is deleted in the foreground waits for its own claims, so they cannot wait for it.
  const hasShutDown = metadata.deletionGracePeriodSeconds === 0;
  const volumes = spec.nodeName ? (spec.volumes ?? []) : [];
  return volumes.flatMap((volume) => {
    const own = volume.ephemeral && !hasShutDown ? ephemeralClaimName(pod, volume) : undefined;
    const name = volume.persistentVolumeClaim?.claimName ?? own;
    return name ? keyOf({ ...nameOf(pod), name }) : [];
  });
}

function release(kind: Resource, object: Live, finalizer: string): Decision {
  const { finalizers: all = [] } = object.metadata;
  if (!all.includes(finalizer)) return NOTHING_TO_DO;
  const finalizers = all.filter((it) => it !== finalizer);
  return { actions: [patch(kind, object, { metadata: { finalizers } })] };
}

export function claimProtectionController(): Controller {
  return decidingController(PersistentVolumeClaim, {
    name: "pvc-protection-controller",
    reads: [Pod],
    decider({ cache, enqueue }) {
      const users = cache(Pod).index("claim", claimsInUse);
      cache(Pod).subscribe(({ previous }) => {
        for (const key of previous ? claimsInUse(previous) : []) enqueue(key);
      });
      return (claim) =>
        claim.metadata.deletionTimestamp && users.get(keyOf(nameOf(claim))).length === 0
          ? release(PersistentVolumeClaim, claim, "kubernetes.io/pvc-protection")
          : NOTHING_TO_DO;
    },
  });
}

export function volumeProtectionController(): Controller {
  return decidingController(PersistentVolume, {
    name: "pv-protection-controller",
    decider: () => (volume) =>
      volume.metadata.deletionTimestamp && volume.status.phase !== "Bound"
        ? release(PersistentVolume, volume, "kubernetes.io/pv-protection")
        : NOTHING_TO_DO,
  });
}
