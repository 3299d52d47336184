import type { StorageClass } from "@slipway/client/kinds";

/** The provisioner of the class that a cluster starts with, and the driver of each volume made here. */
export const PROVISIONER = "simulated.slipway.dev";

function isDefault({ metadata: { annotations } }: StorageClass): boolean {
  return ["storageclass", "storageclass.beta"].some(
    (prefix) => annotations?.[`${prefix}.kubernetes.io/is-default-class`] === "true",
  );
}

/** The newest that is marked so, and of those the first by name. */
export function defaultClass(classes: readonly StorageClass[]): StorageClass | undefined {
  const createdAt = ({ metadata }: StorageClass) => Date.parse(metadata.creationTimestamp ?? "");
  const nameOf = ({ metadata }: StorageClass) => metadata.name ?? "";
  const marked = classes.filter(isDefault);
  return marked.sort((a, b) => createdAt(b) - createdAt(a) || (nameOf(a) < nameOf(b) ? -1 : 1))[0];
}

/** Any other class is left to its own provisioner, which may be what the user is testing. */
export function isProvisionedHere(storageClass: StorageClass): boolean {
  const { provisioner } = storageClass;
  if (provisioner === "kubernetes.io/no-provisioner") return false;
  return provisioner === PROVISIONER || isDefault(storageClass);
}
