// Owners and the objects that they control: finding, adopting, releasing and making them.
import { BiMultimap, matchesSelector, type Selector } from "@slipway/bimultimap";
import {
  type Kind,
  keyOf,
  nameOf,
  type ObjectHead,
  type OwnerReference,
  type Resource,
  type Stored,
} from "@slipway/client";
import { Pod, type PodTemplateSpec } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import {
  confirm,
  create,
  type Live,
  normal,
  patch,
  remove,
  type Step,
  type Write,
  warning,
} from "./actions.js";

export function controllerOf({ metadata }: ObjectHead): OwnerReference | undefined {
  return metadata.ownerReferences?.find((reference) => reference.controller);
}

export function controllerReference({ apiVersion, kind, metadata }: Live): OwnerReference {
  const { name, uid } = metadata;
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/**
 * Requeues an owner whenever one of its children changes, or an orphan that its selector matches.
 * Gives the function that finds both for an owner. Without `selectorOf`, orphans concern nobody.
 */
export function followChildren<Owner extends ObjectHead, Child extends ObjectHead>(
  { cache, enqueue }: SetupContext,
  ownerKind: Kind<Owner, unknown>,
  childKind: Kind<Child, unknown>,
  selectorOf?: (owner: Stored<Owner>) => Selector,
): (owner: Stored<Owner>) => Stored<Child>[] {
  const children = cache(childKind);
  const byController = children.index("controller", (child) => controllerOf(child)?.uid);
  const orphans = new BiMultimap();

  cache(ownerKind).subscribe(({ previous, current }) => {
    // Most changes are to the status, and a new selector is a new generation.
    const { uid, generation } = current?.metadata ?? {};
    if (generation && previous?.metadata.generation === generation && previous.metadata.uid === uid)
      return;
    if (current && selectorOf) orphans.putSelector(nameOf(current), selectorOf(current));
    else if (previous) orphans.deleteSelector(nameOf(previous));
  });
  children.subscribe(({ previous, current }) => {
    const before = previous && controllerOf(previous);
    const after = current && controllerOf(current);
    const { namespace } = (current ?? previous)?.metadata ?? {};
    if (before?.kind === ownerKind.kind && before.uid !== after?.uid)
      enqueue({ namespace, name: before.name });
    if (after?.kind === ownerKind.kind) enqueue({ namespace, name: after.name });
    if (current && !after) {
      const { added, kept } = orphans.put(nameOf(current), current.metadata.labels);
      for (const owner of [...added, ...kept]) enqueue(owner);
    } else if (previous && !before) orphans.delete(nameOf(previous));
  });

  return (owner) => {
    const { namespace } = owner.metadata;
    const owned = byController.get(owner.metadata.uid);
    const matching = (orphans.select(nameOf(owner)) ?? []).flatMap((name) => {
      // The cache shows an adoption before its listeners hear of it.
      const child = children.get(keyOf(name));
      return child && !controllerOf(child) ? child : [];
    });
    return [...owned.filter((child) => child.metadata.namespace === namespace), ...matching];
  };
}

export type Claim<Child> = Readonly<{
  /** Those that the owner controls and that still match. */
  children: Child[];
  /** Adoptions and releases. If there are any, take them alone: each requeues the owner. */
  actions: Step[];
}>;

/** Adopts the orphans that belong to an owner, and releases the children that no longer do. */
export function claim<Child extends Live>(
  [ownerKind, owner]: readonly [Resource, Live],
  [childKind, candidates]: readonly [Resource, readonly Child[]],
  belongs: Selector | ((child: Child) => boolean),
): Claim<Child> {
  const matches = (child: Child): boolean =>
    typeof belongs === "function"
      ? belongs(child)
      : matchesSelector(belongs, child.metadata.labels);
  const children: Child[] = [];
  const writes: Write[] = [];
  const setController = (child: Child, ...reference: OwnerReference[]): void => {
    const others = child.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.metadata.uid);
    const ownerReferences = [...(others ?? []), ...reference];
    writes.push(patch(childKind, child, { metadata: { ownerReferences } }));
  };
  for (const child of candidates) {
    const controller = controllerOf(child);
    if (controller?.uid === owner.metadata.uid) {
      if (matches(child)) children.push(child);
      else setController(child);
    } else if (!controller && !child.metadata.deletionTimestamp && matches(child)) {
      setController(child, controllerReference(owner));
    }
  }
  if (writes.length === 0 || owner.metadata.deletionTimestamp) return { children, actions: [] };
  // An owner that is being deleted has its children orphaned, perhaps before the cache shows why.
  return { children, actions: [confirm(ownerKind, owner), writes] };
}

/** A Pod as its owner would create it, with a name that the server completes. */
export function podFrom(owner: Live, template: PodTemplateSpec | undefined) {
  const { labels, annotations, finalizers } = template?.metadata ?? {};
  const { namespace, name } = owner.metadata;
  const ownerReferences = [controllerReference(owner)];
  const identity = { namespace, generateName: `${name}-`, ownerReferences };
  return { metadata: { ...identity, labels, annotations, finalizers }, spec: template?.spec };
}

export function createPod(owner: Live, pod: Pick<Pod, "metadata" | "spec">): Write {
  return create(Pod, pod, {
    onSuccess: normal(owner, "SuccessfulCreate", "Created pod: {name}"),
    onFailure: warning(owner, "FailedCreate", "Error creating: {error}"),
  });
}

export function deletePod(owner: Live, pod: Live): Write {
  return remove(Pod, pod, {
    onSuccess: normal(owner, "SuccessfulDelete", "Deleted pod: {name}"),
    onFailure: warning(owner, "FailedDelete", "Error deleting: {error}"),
  });
}
