import { timestamp } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { CRD_STORAGE } from "../catalog.js";
import type { Engine } from "../engine.js";
import type { Change } from "../state/collection.js";
import type { CrdOutline, StoredObject } from "../stored-object.js";
import { type Controller, deleteObjects, patchObject, removeFinalizer } from "./controller.js";
import { statusFor } from "./crd-names.js";
import { CRD_FINALIZER } from "./finalizers.js";

const groupOf = (crdName: string): string => crdName.slice(crdName.indexOf(".") + 1);

/**
 * Establishes CRDs, and deletes their objects before they go. Its keys are API groups, so that two
 * CRDs can never be granted one name at the same time.
 */
export class CrdController implements Controller {
  readonly #engine: Engine;
  readonly #terminating = new Set<string>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  keysFor({ storage, previous, current }: Omit<Change, "revision">): string[] {
    if (storage !== CRD_STORAGE) return this.#terminating.has(storage) ? [groupOf(storage)] : [];
    const { name } = (current ?? previous) as StoredObject;
    if (current?.isDeleting) this.#terminating.add(name);
    else this.#terminating.delete(name);
    return [groupOf(name)];
  }

  async reconcile(group: string): Promise<void> {
    const crds = this.#engine.state.collection(CRD_STORAGE).all();
    const members = crds.filter(({ name }) => groupOf(name) === group);
    members.sort((a, b) => a.revision - b.revision);
    const outlines = members.map(({ outline }) => outline as CrdOutline);
    const now = timestamp(this.#engine.clock.now());

    const writes = members.map((crd, index) => {
      if (crd.isDeleting) return this.#empty(crd);
      const outline = crd.outline as CrdOutline;
      const status = statusFor(outline, outlines.toSpliced(index, 1), now);
      outlines[index] = { ...outline, status };
      return jsonEqual(status, outline.status) ? undefined : this.#setStatus(crd, status);
    });
    const failed = (await Promise.allSettled(writes)).find(({ status }) => status === "rejected");
    if (failed?.status === "rejected") throw failed.reason;
  }

  #setStatus(crd: StoredObject, status: CrdOutline["status"]): Promise<void> {
    // A merge patch must name what it drops.
    const dropped = { singular: null, listKind: null, shortNames: null, categories: null };
    const patch = { status: { ...status, acceptedNames: { ...dropped, ...status.acceptedNames } } };
    const options = { manager: "kube-apiserver", subresource: "status" } as const;
    return patchObject(this.#engine, { storage: CRD_STORAGE, object: crd }, patch, options);
  }

  async #empty(crd: StoredObject): Promise<void> {
    const engine = this.#engine;
    if (!crd.finalizers?.includes(CRD_FINALIZER)) return;
    // A CRD named like a built-in resource was never served, and those objects are not its own.
    if (engine.catalog.forStorage(crd.name)?.crd) {
      const objects = engine.state.collection(crd.name);
      const standing = objects.all().filter(({ isDeleting }) => !isDeleting);
      await deleteObjects(engine, crd.name, standing, {});
      if (objects.size > 0) return;
    }
    await removeFinalizer(engine, { storage: CRD_STORAGE, object: crd }, CRD_FINALIZER);
  }
}
