// The claims of one ordinal. Their owner decides their fate: the garbage collector does the rest.
import type { OwnerReference } from "@slipway/client";
import { PersistentVolumeClaim } from "@slipway/client/kinds";
import { jsonEqual } from "@slipway/core";
import {
  type Action,
  create,
  type Live,
  normal,
  patch,
  type Write,
  warning,
} from "../../shared/actions.js";
import { controllerReference } from "../../shared/children.js";
import type { LivePod } from "../../shared/pods.js";
import type { LiveClaim } from "../../shared/volumes.js";
import { claimPrefix, isInRange, type LiveStatefulSet, podEvents, podName } from "./identity.js";

export type ClaimLookup = (name: string) => LiveClaim | undefined;

export class Claims {
  readonly #set: LiveStatefulSet;
  readonly #ordinal: number;
  readonly #slots;

  constructor(set: LiveStatefulSet, ordinal: number, claimNamed: ClaimLookup) {
    this.#set = set;
    this.#ordinal = ordinal;
    this.#slots = (set.spec.volumeClaimTemplates ?? []).map((template) => {
      const name = `${claimPrefix(set, template.metadata.name)}-${ordinal}`;
      return { template, name, claim: claimNamed(name) };
    });
  }

  /** If a claim is on its way out, a new Pod must wait for it to go. This is what to say meanwhile. */
  get obstacle(): Action[] | undefined {
    const set = this.#set;
    const deleted = this.#stored.find(({ metadata }) => metadata.deletionTimestamp);
    if (deleted) {
      const { onFailure } = podEvents(set, "Create", this.#ordinal);
      const error = `pvc ${deleted.metadata.name} is being deleted`;
      return [{ ...onFailure, message: onFailure.message.replace("{error}", error) }];
    }
    if (set.spec.persistentVolumeClaimRetentionPolicy?.whenScaled !== "Delete") return undefined;
    const owners = this.#stored.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    const formerPod = podName(set, this.#ordinal);
    return owners.some(({ kind, name }) => kind === "Pod" && name === formerPod) ? [] : undefined;
  }

  createMissing(): Write[] {
    const set = this.#set;
    const pod = `Pod ${podName(set, this.#ordinal)} in StatefulSet ${set.metadata.name}`;
    return this.#slots.flatMap(({ template, name, claim }) => {
      if (claim) return [];
      const metadata = {
        ...template.metadata,
        name,
        namespace: set.metadata.namespace,
        labels: { ...template.metadata.labels, ...set.spec.selector.matchLabels },
        ownerReferences: [...(template.metadata.ownerReferences ?? []), ...this.#owners(undefined)],
      };
      const failure = `create Claim ${name} for ${pod} failed error: {error}`;
      const events = {
        onSuccess: normal(set, "SuccessfulCreate", `create Claim ${name} ${pod} success`),
        onFailure: warning(set, "FailedCreate", failure),
      };
      return create(PersistentVolumeClaim, { metadata, spec: template.spec }, events);
    });
  }

  /** Gives each claim the owner that the retention policy calls for, unless another controls it. */
  applyRetention(pod: LivePod): Write[] {
    const set = this.#set;
    return this.#stored.flatMap((claim) => {
      const references = claim.metadata.ownerReferences ?? [];
      const others = references.filter(
        ({ uid }) => ![set, pod].some((it) => it.metadata.uid === uid),
      );
      // It belongs to an earlier set or Pod of the same name, and goes with that.
      if (others.some((other) => isNamed(set, other) || isNamed(pod, other))) return [];

      const wanted = this.#owners(pod);
      const isContested = wanted.length > 0 && others.some(({ controller }) => controller);
      const ours = references.filter((reference) => !others.includes(reference));
      const next = isContested ? [] : wanted;
      if (jsonEqual(ours, next)) return [];
      const conflict = `PersistentVolumeClaim {name} has a conflicting OwnerReference that acts as a managing controller, the retention policy is ignored for this claim`;
      const onSuccess = isContested ? warning(set, "ConflictingController", conflict) : undefined;
      const metadata = { ownerReferences: [...others, ...next] };
      return patch(PersistentVolumeClaim, claim, { metadata }, { onSuccess });
    });
  }

  get #stored(): LiveClaim[] {
    return this.#slots.flatMap(({ claim }) => claim ?? []);
  }

  #owners(pod: LivePod | undefined): OwnerReference[] {
    const set = this.#set;
    const { whenScaled, whenDeleted } = set.spec.persistentVolumeClaimRetentionPolicy ?? {};
    const goesWithPod = pod && whenScaled === "Delete" && !isInRange(set, this.#ordinal);
    if (goesWithPod) return [controllerReference(pod)];
    return whenDeleted === "Delete" ? [controllerReference(set)] : [];
  }
}

function isNamed({ kind, metadata }: Live, reference: OwnerReference): boolean {
  return reference.kind === kind && reference.name === metadata.name;
}
