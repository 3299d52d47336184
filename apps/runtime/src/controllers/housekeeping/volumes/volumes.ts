// Keeps a volume's phase, and reclaims it once its claim is gone.
import { nameOf } from "@slipway/client";
import { PersistentVolume, PersistentVolumeClaim } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import {
  type Decision,
  NOTHING_TO_DO,
  patch,
  remove,
  type Step,
  setStatus,
  warning,
} from "../../shared/actions.js";
import { decidingController } from "../../shared/deciding.js";
import {
  BOUND_BY_CONTROLLER,
  claimKeyOf,
  type LiveClaim,
  type LiveVolume,
} from "../../shared/volumes.js";
import { isSimulated, PROVISIONED_BY } from "./provisioning.js";

/** `claim` is the one that now has the name in the volume's `claimRef`. */
function decideVolume(volume: LiveVolume, claim: LiveClaim | undefined): Decision {
  const { metadata, spec } = volume;
  if (!spec.claimRef?.uid) return { actions: enter(volume, "Available") };
  if (claim?.metadata.uid !== spec.claimRef.uid) return { actions: reclaim(volume) };
  if (!claim.spec.volumeName) return NOTHING_TO_DO;
  if (claim.spec.volumeName === metadata.name) return { actions: enter(volume, "Bound") };
  // The claim has taken another volume.
  const isDisposable =
    metadata.annotations?.[PROVISIONED_BY] && spec.persistentVolumeReclaimPolicy === "Delete";
  return { actions: isDisposable ? reclaim(volume) : [unbind(volume)] };
}

function enter(volume: LiveVolume, phase: string, message?: string): Step[] {
  if (volume.status.phase === phase) return [];
  return setStatus(PersistentVolume, volume, { phase, message });
}

/** A reservation that the user made stays, for the next claim of that name. */
function unbind(volume: LiveVolume): Step {
  const claimRef = volume.metadata.annotations?.[BOUND_BY_CONTROLLER] ? null : { uid: null };
  const metadata = { annotations: { [BOUND_BY_CONTROLLER]: null } };
  return patch(PersistentVolume, volume, { metadata, spec: { claimRef } });
}

function reclaim(volume: LiveVolume): Step[] {
  const { metadata, spec, status } = volume;
  if (status.phase === "Failed") return [];
  if (status.phase !== "Released") return enter(volume, "Released");
  if (metadata.deletionTimestamp || spec.persistentVolumeReclaimPolicy === "Retain") return [];

  const fail = (reason: string, message: string) => [
    ...enter(volume, "Failed", message),
    warning(volume, reason, message),
  ];
  if (spec.persistentVolumeReclaimPolicy === "Recycle") {
    if (spec.hostPath || spec.nfs) return [unbind(volume)];
    return fail("VolumeFailedRecycle", "No recycler plugin found for the volume!");
  }
  // Of the built-in plugins only hostPath deletes, and only under /tmp.
  if (isSimulated(volume) || spec.hostPath?.path.startsWith("/tmp/")) {
    return [remove(PersistentVolume, volume)];
  }
  // It is up to its provisioner or driver.
  if (metadata.annotations?.[PROVISIONED_BY] || spec.csi) return [];
  const message = `error getting deleter volume plugin for volume "${metadata.name}": no deletable volume plugin matched`;
  return fail("VolumeFailedDelete", message);
}

export function volumeController(): Controller {
  return decidingController(PersistentVolume, {
    name: "persistentvolume-reclaimer",
    reads: [PersistentVolumeClaim],
    decider({ cache, cluster, enqueue }) {
      const claims = cache(PersistentVolumeClaim);
      const byClaim = cache(PersistentVolume).index("claim", claimKeyOf);
      claims.subscribe(({ key }) => {
        for (const volume of byClaim.get(key)) enqueue(nameOf(volume));
      });
      return async (volume) => {
        const { uid, namespace, name = "" } = volume.spec.claimRef ?? {};
        const cached = claims.get({ namespace, name });
        // A volume must not be deleted because the cache has yet to show its claim.
        const isInDoubt = uid && name && cached?.metadata.uid !== uid;
        const claim = isInDoubt
          ? await cluster.get(PersistentVolumeClaim, { namespace, name })
          : cached;
        return decideVolume(volume, claim);
      };
    },
  });
}
