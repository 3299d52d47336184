import { EVERYTHING } from "@slipway/bimultimap";
import { type Condition, conditionOf, type KubeObject, timestamp } from "@slipway/client";
import { valueAt } from "../../conventions/value-at.js";
import { NAMESPACE_STORAGE } from "../catalog.js";
import type { Engine } from "../engine.js";
import { NAMESPACE_FINALIZER } from "../finalizers.js";
import type { Change } from "../state/collection.js";
import type { StoredObject } from "../stored-object.js";
import { type Controller, deleteObjects, patchObject } from "./controller.js";

type Content = [storage: string, objects: StoredObject[]][];

/** Empties a namespace that is being deleted, and then lets it go. */
export class NamespaceCollector implements Controller {
  readonly #engine: Engine;
  readonly #terminating = new Set<string>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  keysFor({ storage, previous, current }: Omit<Change, "revision">): string[] {
    const { namespace, name } = (current ?? previous) as StoredObject;
    if (storage !== NAMESPACE_STORAGE) return this.#terminating.has(namespace) ? [namespace] : [];
    if (current?.isDeleting) this.#terminating.add(name);
    else this.#terminating.delete(name);
    return current?.isDeleting ? [name] : [];
  }

  async reconcile(name: string): Promise<void> {
    const engine = this.#engine;
    const stored = engine.state.get(NAMESPACE_STORAGE, { namespace: "", name });
    if (!stored?.isDeleting) return;
    for (const [storage, objects] of this.#contentOf(name)) {
      const standing = objects.filter(({ isDeleting }) => !isDeleting);
      await deleteObjects(engine, storage, standing, { propagationPolicy: "Background" });
    }

    const located = { storage: NAMESPACE_STORAGE, object: stored };
    const namespace: KubeObject = JSON.parse(stored.json);
    const content = this.#contentOf(name);
    if (content.length > 0) {
      const conditions = remainderConditions(content, timestamp(engine.clock.now()));
      const isNew = ({ type, message }: Condition) =>
        conditionOf(namespace, type)?.message !== message;
      if (!conditions.some(isNew)) return;
      return patchObject(engine, located, { status: { conditions } }, { subresource: "status" });
    }
    const finalizers = (valueAt(namespace, "spec", "finalizers") ?? []) as string[];
    if (finalizers.length > 0 && !finalizers.includes(NAMESPACE_FINALIZER)) return;
    const spec = {
      finalizers: finalizers.filter((finalizer) => finalizer !== NAMESPACE_FINALIZER),
    };
    await patchObject(engine, located, { spec }, { subresource: "finalize" });
  }

  #contentOf(namespace: string): Content {
    const { state, catalog } = this.#engine;
    const storages = state.storages().filter((storage) => catalog.forStorage(storage));
    const content: Content = storages.sort().map((storage) => {
      return [storage, [...state.collection(storage).select({ namespace, labels: EVERYTHING })]];
    });
    return content.filter(([, objects]) => objects.length > 0);
  }
}

/** What people read to learn why a namespace is stuck, in Kubernetes' words. */
function remainderConditions(content: Content, lastTransitionTime: string): Condition[] {
  const resources = content.map(([storage, { length }]) => {
    return `${storage.includes(".") ? storage : `${storage}.`} has ${length} resource instances`;
  });
  const holds = new Map<string, number>();
  for (const finalizer of content.flatMap(([, objects]) =>
    objects.flatMap((object) => object.finalizers ?? []),
  )) {
    holds.set(finalizer, (holds.get(finalizer) ?? 0) + 1);
  }
  const finalizers = [...holds].map(([name, count]) => `${name} in ${count} resource instances`);
  const remaining: Condition = {
    type: "NamespaceContentRemaining",
    status: "True",
    lastTransitionTime,
    reason: "SomeResourcesRemain",
    message: `Some resources are remaining: ${resources.join(", ")}`,
  };
  const held: Condition = {
    type: "NamespaceFinalizersRemaining",
    status: "True",
    lastTransitionTime,
    reason: "SomeFinalizersRemain",
    message: `Some content in the namespace has finalizers remaining: ${finalizers.sort().join(", ")}`,
  };
  return finalizers.length > 0 ? [remaining, held] : [remaining];
}
