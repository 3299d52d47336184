import {
  type CallOptions,
  type Cluster,
  conditionOf,
  type KubeObject,
  nameOf,
} from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import { jsonEqual, sleep } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { CapacityError } from "../errors.js";
import { CAPACITY_CRDS, CRD_REVISION, type Crd, REVISION_ANNOTATION } from "./crds.js";
import { FIELD_MANAGER } from "./kinds.js";

const ESTABLISH_POLL_MS = 100;

/** Whether a stored CRD differs from ours, and was not put there by a newer Slipway. */
export function isOutdated(stored: KubeObject, ours: Crd): boolean {
  const revision = Number(stored.metadata.annotations?.[REVISION_ANNOTATION]);
  if (revision > CRD_REVISION || stored.metadata.deletionTimestamp) return false;
  return !jsonEqual(valueAt(stored, "spec", "versions") ?? null, ours.spec.versions);
}

export function applyCrd(cluster: Cluster, crd: Crd, options?: CallOptions): Promise<KubeObject> {
  return cluster.apply(CustomResourceDefinition, crd, {
    ...options,
    fieldManager: FIELD_MANAGER,
    force: true,
  });
}

/** Creates or updates the CRDs, and waits until they are served. */
export async function installCrds(cluster: Cluster, options: CallOptions = {}): Promise<void> {
  for (const crd of CAPACITY_CRDS) {
    const name = nameOf(crd);
    let stored: KubeObject | undefined = await cluster.get(CustomResourceDefinition, name, options);
    if (!stored || isOutdated(stored, crd)) stored = await applyCrd(cluster, crd, options);
    while (stored && conditionOf(stored, "Established")?.status !== "True") {
      const names = conditionOf(stored, "NamesAccepted");
      if (names?.status === "False") {
        throw new CapacityError("CRDS_MISSING", `${name.name} is not served: ${names.message}.`);
      }
      await sleep(ESTABLISH_POLL_MS, options);
      stored = await cluster.get(CustomResourceDefinition, name, options);
    }
  }
}
