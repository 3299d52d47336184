import { EVERYTHING } from "@slipway/bimultimap";
import { type KubeObject, timestamp } from "@slipway/client";
import { Pod } from "@slipway/client/kinds";
import { jsonEqual, messageOf } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { CRD_STORAGE, NAMESPACE_STORAGE } from "../catalog.js";
import type { Engine } from "../engine.js";
import type { Change } from "../state/collection.js";
import type { StoredObject } from "../stored-object.js";
import { type Controller, deleteObjects, patchObject } from "./controller.js";
import { NAMESPACE_FINALIZER } from "./finalizers.js";
import { deletionConditions } from "./namespace-conditions.js";
import { NamespaceContents } from "./namespace-contents.js";

/** Empties a namespace that is being deleted, and then lets it go. */
export class NamespaceCollector implements Controller {
  readonly #engine: Engine;
  /** Of each terminating namespace, from its first reconcile on. */
  readonly #contents = new Map<string, NamespaceContents>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  keysFor({ storage, previous, current }: Omit<Change, "revision">): string[] {
    const { namespace, name } = (current ?? previous) as StoredObject;
    if (storage === NAMESPACE_STORAGE) {
      if (current?.isDeleting) return [name];
      this.#contents.delete(name);
      return [];
    }
    if (storage === CRD_STORAGE) {
      // Objects count only while their CRD is served, so each namespace is counted afresh.
      const terminating = [...this.#contents.keys()];
      this.#contents.clear();
      return terminating;
    }
    const contents = this.#contents.get(namespace);
    if (!contents || !this.#engine.catalog.forStorage(storage)) return [];
    if (previous) contents.remove(storage, previous);
    if (current) contents.add(storage, current);
    const isSame = previous && current && jsonEqual(previous.finalizers, current.finalizers);
    return isSame ? [] : [namespace];
  }

  async reconcile(name: string): Promise<void> {
    const engine = this.#engine;
    const stored = engine.state.get(NAMESPACE_STORAGE, { namespace: "", name });
    if (!stored?.isDeleting) return;
    const contents = this.#contentsOf(name);
    const errors = await this.#deleteContents(contents);

    const located = { storage: NAMESPACE_STORAGE, object: stored };
    const namespace: KubeObject = JSON.parse(stored.json);
    const now = timestamp(engine.clock.now());
    const conditions = deletionConditions(namespace, contents, errors.map(messageOf), now);
    if (!jsonEqual(conditions, valueAt(namespace, "status", "conditions"))) {
      // This write brings the namespace back for another reconcile.
      return patchObject(engine, located, { status: { conditions } }, { subresource: "status" });
    }
    if (errors.length > 0) throw errors[0];
    if (contents.resources.size > 0) return;

    const finalizers = (valueAt(namespace, "spec", "finalizers") ?? []) as string[];
    if (finalizers.length > 0 && !finalizers.includes(NAMESPACE_FINALIZER)) return;
    const spec = {
      finalizers: finalizers.filter((finalizer) => finalizer !== NAMESPACE_FINALIZER),
    };
    await patchObject(engine, located, { spec }, { subresource: "finalize" });
  }

  /** Pods go first, so that none runs on without its NetworkPolicy. Gives what went wrong. */
  async #deleteContents(contents: NamespaceContents): Promise<unknown[]> {
    const errors: unknown[] = [];
    const deleteAll = (storage: string) =>
      deleteObjects(this.#engine, storage, contents.standing(storage), {
        propagationPolicy: "Background",
      }).catch((error) => errors.push(error));
    await deleteAll(Pod.plural);
    if (contents.resources.get(Pod.plural) > 0) return errors;
    const storages = Array.from(contents.resources, ([storage]) => storage);
    for (const storage of storages.sort()) await deleteAll(storage);
    return errors;
  }

  #contentsOf(namespace: string): NamespaceContents {
    const known = this.#contents.get(namespace);
    if (known) return known;
    const { state, catalog } = this.#engine;
    const contents = new NamespaceContents();
    for (const storage of state.storages().filter((it) => catalog.forStorage(it))) {
      for (const object of state.collection(storage).select({ namespace, labels: EVERYTHING })) {
        contents.add(storage, object);
      }
    }
    this.#contents.set(namespace, contents);
    return contents;
  }
}
