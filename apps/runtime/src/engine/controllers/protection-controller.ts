import type { Engine } from "../engine.js";
import type { Change } from "../state/collection.js";
import { type Controller, removeFinalizer } from "./controller.js";

const FINALIZERS: Readonly<Record<string, string>> = {
  persistentvolumeclaims: "kubernetes.io/pvc-protection",
  persistentvolumes: "kubernetes.io/pv-protection",
};

/**
 * Admission gives volumes and claims a finalizer that holds them while they are in use.
 * Nothing runs here, so none ever is, and without this their namespace could never go.
 */
export class ProtectionController implements Controller {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  keysFor({ storage, key, current }: Omit<Change, "revision">): string[] {
    return current?.isDeleting && Object.hasOwn(FINALIZERS, storage) ? [`${storage}/${key}`] : [];
  }

  async reconcile(id: string): Promise<void> {
    const [storage = "", namespace = "", name = ""] = id.split("/");
    const object = this.#engine.state.get(storage, { namespace, name });
    const finalizer = FINALIZERS[storage] ?? "";
    if (!object?.isDeleting || !object.finalizers?.includes(finalizer)) return;
    await removeFinalizer(this.#engine, { storage, object }, finalizer);
  }
}
