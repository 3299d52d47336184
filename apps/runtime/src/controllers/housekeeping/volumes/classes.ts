import type { StorageClass } from "@slipway/client/kinds";
import { isDefaultStorageClass } from "../../../conventions/classes.js";

/** The provisioner of the class that a cluster starts with, and the driver of each volume made here. */
export const PROVISIONER = "simulated.slipway.dev";

/** Any other class is left to its own provisioner, which may be what the user is testing. */
export function isProvisionedHere(storageClass: StorageClass): boolean {
  const { provisioner } = storageClass;
  if (provisioner === "kubernetes.io/no-provisioner") return false;
  return provisioner === PROVISIONER || isDefaultStorageClass(storageClass);
}
