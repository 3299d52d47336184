// Creates the claim of each generic ephemeral volume. It belongs to the Pod, and so goes with it.
import { keyOf, nameOf } from "@slipway/client";
import { PersistentVolumeClaim, Pod } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import {
  type Action,
  create,
  type Decision,
  NOTHING_TO_DO,
  warning,
} from "../../shared/actions.js";
import { controllerOf, controllerReference } from "../../shared/children.js";
import { decidingByKey } from "../../shared/deciding.js";
import type { LivePod } from "../../shared/pods.js";
import { ephemeralClaimName, type LiveClaim } from "../../shared/volumes.js";

function decideEphemeral(
  pod: LivePod,
  claimNamed: (name: string) => LiveClaim | undefined,
): Decision {
  const { namespace, name: podName, uid, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp) return NOTHING_TO_DO;
  const actions = (pod.spec.volumes ?? []).flatMap((volume): Action[] => {
    const template = volume.ephemeral?.volumeClaimTemplate;
    if (!template) return [];
    const name = ephemeralClaimName(pod, volume);
    const failure = (why: string) =>
      warning(pod, "FailedBinding", `ephemeral volume ${volume.name}: ${why}`);
    const claim = claimNamed(name);
    if (claim) {
      const why = `PVC ${namespace}/${name} was not created for pod ${namespace}/${podName} (pod is not owner)`;
      return controllerOf(claim)?.uid === uid ? [] : [failure(why)];
    }
    const { labels, annotations } = template.metadata ?? {};
    const ownerReferences = [controllerReference(pod)];
    const metadata = { namespace, name, labels, annotations, ownerReferences };
    const onFailure = failure(`create PVC ${name}: {error}`);
    return [create(PersistentVolumeClaim, { metadata, spec: template.spec }, { onFailure })];
  });
  return { actions };
}

function ephemeralClaimKeys(pod: LivePod): string[] {
  const volumes = pod.spec.volumes?.filter(({ ephemeral }) => ephemeral) ?? [];
  return volumes.map((it) => keyOf({ ...nameOf(pod), name: ephemeralClaimName(pod, it) }));
}

export function ephemeralVolumeController(): Controller {
  return decidingByKey({
    name: "ephemeral-volume-controller",
    reads: [Pod, PersistentVolumeClaim],
    decider({ cache, enqueue }) {
      const [pods, claims] = [cache(Pod), cache(PersistentVolumeClaim)];
      const byClaim = pods.index("claim", ephemeralClaimKeys);
      pods.subscribe(({ key, previous, current }) => {
        const isNew = current && current.metadata.uid !== previous?.metadata.uid;
        if (isNew && ephemeralClaimKeys(current).length > 0) enqueue(key);
      });
      claims.subscribe(({ key, current }) => {
        if (!current) for (const pod of byClaim.get(key)) enqueue(nameOf(pod));
      });
      return (key) => {
        const pod = pods.get(key);
        if (!pod) return NOTHING_TO_DO;
        return decideEphemeral(pod, (name) => claims.get({ ...nameOf(pod), name }));
      };
    },
  });
}
