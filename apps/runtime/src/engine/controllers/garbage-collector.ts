import { type OwnerReference, splitApiVersion } from "@slipway/client";
import type { Engine } from "../engine.js";
import type { Change } from "../state/collection.js";
import type { StoredObject } from "../stored-object.js";
import {
  type Controller,
  deleteObjects,
  type Located,
  patchObject,
  removeFinalizer,
} from "./controller.js";
import { FOREGROUND_FINALIZER, isPropagationFinalizer, ORPHAN_FINALIZER } from "./finalizers.js";

/** `waiting` owners are being deleted in the foreground, and wait for their dependents to go. */
type OwnerState = "present" | "absent" | "waiting";

function isFinalizing(object: StoredObject, finalizer: string): boolean {
  return Boolean(object.isDeleting && object.finalizers?.includes(finalizer));
}

function idOf({ storage, object }: Located): string {
  return `${storage}/${object.namespace}/${object.name}`;
}

/** Deletes objects whose owners are gone, and carries out foreground and orphan deletion. */
export class GarbageCollector implements Controller {
  readonly #engine: Engine;
  /** By the owner's uid. */
  readonly #dependents = new Map<string, Set<string>>();
  /** Deleted owners that still have dependents. Their CRD may be gone before those are. */
  readonly #deletedOwners = new Set<string>();
  /** The id of each owner that waits for its dependents, by uid. */
  readonly #finalizing = new Map<string, string>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  *keysFor({ storage, key, previous, current }: Omit<Change, "revision">): Generator<string> {
    const id = `${storage}/${key}`;
    for (const { uid } of previous?.owners ?? []) {
      this.#unlink(uid, id);
      const owner = this.#finalizing.get(uid);
      if (owner) yield owner;
    }
    for (const { uid } of current?.owners ?? []) {
      this.#dependents.set(uid, (this.#dependents.get(uid) ?? new Set()).add(id));
    }

    const { uid } = (current ?? previous) as StoredObject;
    const wasWaiting = this.#finalizing.delete(uid);
    const isWaiting = current?.isDeleting && current.finalizers?.some(isPropagationFinalizer);
    if (isWaiting) this.#finalizing.set(uid, id);
    if (isWaiting || current?.owners) yield id;
    if (!current && this.#dependents.has(uid)) this.#deletedOwners.add(uid);
    if (!current || (isWaiting && !wasWaiting)) yield* this.#dependents.get(uid) ?? [];
  }

  async reconcile(id: string): Promise<void> {
    const located = this.#find(id);
    if (!located) return;
    const { object } = located;
    if (isFinalizing(object, ORPHAN_FINALIZER)) await this.#orphan(located);
    else if (isFinalizing(object, FOREGROUND_FINALIZER)) await this.#finishForeground(located);
    else if (!object.isDeleting) await this.#collect(located);
  }

  async #orphan(owner: Located): Promise<void> {
    for (const dependent of [...this.#dependentsOf(owner)]) {
      const others = dependent.object.owners?.filter(({ uid }) => uid !== owner.object.uid);
      await this.#setOwners(dependent, others ?? []);
    }
    await removeFinalizer(this.#engine, owner, ORPHAN_FINALIZER);
  }

  async #finishForeground(owner: Located): Promise<void> {
    const blocks = ({ uid, blockOwnerDeletion }: OwnerReference): boolean =>
      uid === owner.object.uid && blockOwnerDeletion === true;
    for (const dependent of this.#dependentsOf(owner)) {
      if (idOf(dependent) !== idOf(owner) && dependent.object.owners?.some(blocks)) return;
    }
    await removeFinalizer(this.#engine, owner, FOREGROUND_FINALIZER);
  }

  async #collect(located: Located): Promise<void> {
    const { storage, object } = located;
    const owners = object.owners ?? [];
    const states = owners.map((owner) => this.#stateOf(owner, object));
    const present = owners.filter((_, index) => states[index] === "present");
    if (present.length === owners.length) return;
    if (present.length > 0) return this.#setOwners(located, present);

    const dependents = [...this.#dependentsOf(located)];
    const isForeground = states.includes("waiting") && dependents.length > 0;
    const mayBeCycle =
      isForeground && dependents.some((other) => isFinalizing(other.object, FOREGROUND_FINALIZER));
    if (mayBeCycle && owners.some(({ blockOwnerDeletion }) => blockOwnerDeletion)) {
      // Owners that wait for each other would wait for ever. The write brings this object back.
      const unblocked = owners.map((owner) => ({ ...owner, blockOwnerDeletion: false }));
      return this.#setOwners(located, unblocked);
    }
    const hasOwnPolicy = object.finalizers?.some(isPropagationFinalizer);
    const usualPolicy = hasOwnPolicy ? undefined : "Background";
    await deleteObjects(this.#engine, storage, [object], {
      propagationPolicy: isForeground ? "Foreground" : usualPolicy,
      preconditions: { uid: object.uid, resourceVersion: String(object.revision) },
    });
  }

  /** An owner that cannot be looked up counts as present: doubt never deletes anything. */
  #stateOf({ apiVersion, kind, name, uid }: OwnerReference, dependent: StoredObject): OwnerState {
    if (this.#deletedOwners.has(uid)) return "absent";
    const { catalog, state } = this.#engine;
    const { resource } = catalog.findKind(splitApiVersion(apiVersion).group, kind) ?? {};
    if (!resource || (resource.namespaced && dependent.namespace === "")) return "present";
    const namespace = resource.namespaced ? dependent.namespace : "";
    const owner = state.get(resource.storage, { namespace, name });
    if (owner?.uid !== uid) return "absent";
    return isFinalizing(owner, FOREGROUND_FINALIZER) ? "waiting" : "present";
  }

  #setOwners(located: Located, ownerReferences: OwnerReference[]): Promise<void> {
    return patchObject(this.#engine, located, { metadata: { ownerReferences } });
  }

  *#dependentsOf({ object }: Located): Generator<Located> {
    for (const id of this.#dependents.get(object.uid) ?? []) {
      const dependent = this.#find(id);
      if (dependent) yield dependent;
    }
  }

  #find(id: string): Located | undefined {
    const [storage = "", namespace = "", name = ""] = id.split("/");
    const object = this.#engine.state.get(storage, { namespace, name });
    return object && { storage, object };
  }

  #unlink(ownerUid: string, id: string): void {
    const dependents = this.#dependents.get(ownerUid);
    dependents?.delete(id);
    if (dependents?.size !== 0) return;
    this.#dependents.delete(ownerUid);
    this.#deletedOwners.delete(ownerUid);
  }
}
