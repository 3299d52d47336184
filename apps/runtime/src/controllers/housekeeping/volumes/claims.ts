// Binds a claim in steps, each of which requeues it: the volume names the claim, the claim names
// the volume, and then both say `Bound`. The first write is conditional, which settles any race.
import { keyOf, nameOf } from "@slipway/client";
import { Node, PersistentVolume, PersistentVolumeClaim, StorageClass } from "@slipway/client/kinds";
import type { Controller } from "@slipway/controller";
import {
  defaultClassName,
  isDefaultStorageClass,
  storageClassOf,
} from "../../../conventions/classes.js";
import {
  type Decision,
  NOTHING_TO_DO,
  normal,
  patch,
  type Step,
  setStatus,
  warning,
} from "../../shared/actions.js";
import { decidingController } from "../../shared/deciding.js";
import {
  BIND_COMPLETED,
  BOUND_BY_CONTROLLER,
  bestFit,
  claimKeyOf,
  isReservedFor,
  isTooSmall,
  type LiveClaim,
  type LiveVolume,
  mismatch,
  SELECTED_NODE,
} from "../../shared/volumes.js";
import { isSimulated, provision, referenceTo } from "./provisioning.js";

type ClaimFacts = Readonly<{
  /** The volume that the claim names. */
  named: LiveVolume | undefined;
  /** The volumes that name the claim. */
  reserved: readonly LiveVolume[];
  /** The volumes of its class that name no claim. */
  free(): readonly LiveVolume[];
  classes: readonly StorageClass[];
  /** Where the scheduler has put its first consumer. */
  selectedNode: Node | undefined;
}>;

function decideClaim(claim: LiveClaim, facts: ClaimFacts): Decision {
  const { metadata, spec } = claim;
  if (metadata.annotations?.[BIND_COMPLETED]) return { actions: keepBound(claim, facts.named) };
  if (metadata.deletionTimestamp) return NOTHING_TO_DO;
  return { actions: spec.volumeName ? bindNamed(claim, facts.named) : findVolume(claim, facts) };
}

function findVolume(claim: LiveClaim, facts: ClaimFacts): Step[] {
  const { classes, selectedNode } = facts;
  const className = storageClassOf(claim);
  const storageClass = classes.find(({ metadata }) => metadata.name === className);
  const isWaiting = storageClass?.volumeBindingMode === "WaitForFirstConsumer" && !selectedNode;
  const volume =
    facts.reserved.find((it) => isReservedFor(it, claim) && !mismatch(it, claim)) ??
    (isWaiting ? undefined : bestFit(claim, facts.free(), selectedNode));
  if (volume) return bind(claim, volume);

  if (isWaiting) {
    const message = "waiting for first consumer to be created before binding";
    return [normal(claim, "WaitForFirstConsumer", message)];
  }
  if (storageClass) return [provision(claim, storageClass)];
  if (className) {
    const message = `storageclass.storage.k8s.io "${className}" not found`;
    return [warning(claim, "ProvisioningFailed", message)];
  }
  // The claim is older than the default class.
  const storageClassName =
    className === undefined && defaultClassName(classes, isDefaultStorageClass);
  if (storageClassName)
    return [patch(PersistentVolumeClaim, claim, { spec: { storageClassName } })];
  const message = "no persistent volumes available for this claim and no storage class is set";
  return [normal(claim, "FailedBinding", message)];
}

function bindNamed(claim: LiveClaim, volume: LiveVolume | undefined): Step[] {
  if (!volume) return [];
  if (isReservedFor(volume, claim)) return bind(claim, volume);
  const { name } = volume.metadata;
  if (volume.spec.claimRef) {
    return [
      warning(claim, "FailedBinding", `volume "${name}" already bound to a different claim.`),
    ];
  }
  const why = mismatch(volume, claim);
  if (!why) return bind(claim, volume);
  return [warning(claim, "VolumeMismatch", `Cannot bind to requested volume "${name}": ${why}`)];
}

function keepBound(claim: LiveClaim, volume: LiveVolume | undefined): Step[] {
  if (!volume) {
    const what = claim.spec.volumeName ? "its" : "reference to";
    const message = `Bound claim has lost ${what} PersistentVolume. Data on the volume is lost!`;
    return lose(claim, "ClaimLost", message);
  }
  if (!volume.spec.claimRef || isReservedFor(volume, claim)) return bind(claim, volume);
  const message = "Two claims are bound to the same volume, this one is bound incorrectly";
  return lose(claim, "ClaimMisbound", message);
}

function lose(claim: LiveClaim, reason: string, message: string): Step[] {
  if (claim.status.phase === "Lost") return [];
  const status = { phase: "Lost", conditions: claim.status.conditions };
  return [setStatus(PersistentVolumeClaim, claim, status), warning(claim, reason, message)];
}

/** The next step, if any is left. */
function bind(claim: LiveClaim, volume: LiveVolume): Step[] {
  const byController = { [BOUND_BY_CONTROLLER]: "yes" };
  const { claimRef, accessModes, capacity, volumeAttributesClassName } = volume.spec;
  if (!claimRef?.uid) {
    const metadata = claimRef ? {} : { annotations: byController };
    return [patch(PersistentVolume, volume, { metadata, spec: { claimRef: referenceTo(claim) } })];
  }
  if (!claim.metadata.annotations?.[BIND_COMPLETED]) {
    const annotations = { [BIND_COMPLETED]: "yes", ...(!claim.spec.volumeName && byController) };
    const spec = { volumeName: volume.metadata.name };
    return [patch(PersistentVolumeClaim, claim, { metadata: { annotations }, spec })];
  }
  if (volume.status.phase !== "Bound") return [];
  if (isSimulated(volume) && isTooSmall(volume, claim)) {
    const storage = claim.spec.resources?.requests?.storage;
    return [patch(PersistentVolume, volume, { spec: { capacity: { storage } } })];
  }
  // Once it is bound, the status of a claim on any other volume is up to that volume's driver.
  if (claim.status.phase === "Bound" && !isSimulated(volume)) return [];
  const offered = {
    accessModes,
    capacity,
    currentVolumeAttributesClassName: volumeAttributesClassName,
  };
  return setStatus(PersistentVolumeClaim, claim, { ...claim.status, phase: "Bound", ...offered });
}

export function claimController(): Controller {
  return decidingController(PersistentVolumeClaim, {
    name: "persistentvolume-controller",
    reads: [PersistentVolume, StorageClass, Node],
    decider({ cache, enqueue }) {
      const [claims, volumes] = [cache(PersistentVolumeClaim), cache(PersistentVolume)];
      const classes = cache(StorageClass);
      // Under "" are the claims that have no volume yet.
      const claimsByVolume = claims.index("volume", ({ spec }) => spec.volumeName ?? "");
      const volumesByClaim = volumes.index("claim", claimKeyOf);
      const freeByClass = volumes.index("free", (volume) =>
        volume.spec.claimRef ? undefined : (storageClassOf(volume) ?? ""),
      );
      const requeueClaimsOf = (volumeName: string): void => {
        for (const claim of claimsByVolume.get(volumeName)) enqueue(nameOf(claim));
      };

      classes.subscribe(() => requeueClaimsOf(""));
      volumes.subscribe(({ previous, current }) => {
        const volume = (current ?? previous) as LiveVolume;
        requeueClaimsOf(volume.metadata.name);
        const claimKey = claimKeyOf(volume);
        if (claimKey) enqueue(claimKey);
        else requeueClaimsOf("");
      });

      return (claim) =>
        decideClaim(claim, {
          named: volumes.get(claim.spec.volumeName ?? ""),
          reserved: volumesByClaim.get(keyOf(nameOf(claim))),
          free: () => freeByClass.get(storageClassOf(claim) ?? ""),
          classes: [...classes.values()],
          selectedNode: cache(Node).get(claim.metadata.annotations?.[SELECTED_NODE] ?? ""),
        });
    },
  });
}
