// StorageClasses and IngressClasses: which one is named, and which is the default.
type Described = Readonly<{
  metadata: Readonly<{
    name?: string;
    creationTimestamp?: string | null;
    annotations?: Readonly<Record<string, string>>;
  }>;
}>;

/** It came before `spec.storageClassName`, and wins over it. */
export const STORAGE_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";

/** Of a volume or a claim. Undefined if none is named, which "" is not: that asks for no class. */
export function storageClassOf({
  metadata,
  spec,
}: Described & Readonly<{ spec?: { storageClassName?: string } }>): string | undefined {
  return metadata.annotations?.[STORAGE_CLASS_ANNOTATION] ?? spec?.storageClassName;
}

function isMarkedDefault({ metadata }: Described, prefix: string): boolean {
  return metadata.annotations?.[`${prefix}.kubernetes.io/is-default-class`] === "true";
}

export function isDefaultStorageClass(object: Described): boolean {
  return isMarkedDefault(object, "storageclass") || isMarkedDefault(object, "storageclass.beta");
}

export function isDefaultIngressClass(object: Described): boolean {
  return isMarkedDefault(object, "ingressclass");
}

/** The name of the newest class that is marked as the default, and of those the first by name. */
export function defaultClassName(
  classes: readonly Described[],
  isDefault: (object: Described) => boolean,
): string | undefined {
  const createdAt = ({ metadata }: Described) => Date.parse(metadata.creationTimestamp ?? "");
  const byName = (a: Described, b: Described) =>
    (a.metadata.name ?? "") < (b.metadata.name ?? "") ? -1 : 1;
  const marked = classes
    .filter(isDefault)
    .sort((a, b) => createdAt(b) - createdAt(a) || byName(a, b));
  return marked[0]?.metadata.name;
}
