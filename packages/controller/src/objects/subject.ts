import { type Cluster, hasReason, type Kind, nameOf } from "@slipway/client";
import { type JsonObject, jsonEqual } from "@slipway/core";
import type { Informer } from "../cache/informer.js";
import type { Live } from "../resources.js";
import { statusOf } from "./status.js";

/** These writes record work that is done, so a lost race is no reason to do that work again. */
const ATTEMPTS = 4;

type SubjectOptions = Readonly<{
  cluster: Cluster;
  kind: Kind;
  informer: Pick<Informer<Live>, "get">;
  manager: string;
}>;

/** The object under reconcile, and the controller's own writes to it. */
export class Subject {
  readonly #options: SubjectOptions;
  #object: Live;

  constructor(object: Live, options: SubjectOptions) {
    this.#object = object;
    this.#options = options;
  }

  /** As the reconcile found it, with our own writes but nobody else's. */
  get object(): Live {
    return this.#object;
  }

  /** False if the object is gone. If it has changed, the reconcile must begin again. */
  async addFinalizer(name: string): Promise<boolean> {
    const { finalizers = [] } = this.#object.metadata;
    try {
      this.#object = await this.#patchFinalizers(this.#object, [...finalizers, name]);
      return true;
    } catch (error) {
      if (hasReason(error, "Conflict", "NotFound") && !(await this.#refresh())) return false;
      throw error;
    }
  }

  async removeFinalizer(name: string): Promise<void> {
    await this.#update((live) => {
      const { finalizers = [] } = live.metadata;
      const others = finalizers.filter((finalizer) => finalizer !== name);
      return finalizers.includes(name) ? this.#patchFinalizers(live, others) : undefined;
    });
  }

  /** Whether there was anything to write. */
  writeStatus(statusFor: (live: Live) => JsonObject): Promise<boolean> {
    const { cluster, kind, manager: fieldManager } = this.#options;
    return this.#update((live) => {
      const status = statusFor(live);
      if (jsonEqual(status, statusOf(live))) return undefined;
      const { managedFields, ...metadata } = live.metadata;
      const options = { fieldManager, subresource: "status" } as const;
      return cluster.replace(kind, { ...live, metadata, status }, options);
    });
  }

  #patchFinalizers(live: Live, finalizers: readonly string[]): Promise<Live> {
    const { cluster, kind, manager: fieldManager } = this.#options;
    const body = { metadata: { resourceVersion: live.metadata.resourceVersion, finalizers } };
    return cluster.patch(kind, nameOf(live), { type: "merge", body }, { fieldManager });
  }

  /** Makes a conditional write to the latest version, and again if that was not the latest. */
  async #update(write: (live: Live) => Promise<Live> | undefined): Promise<boolean> {
    let live = this.#options.informer.get(nameOf(this.#object)) ?? (await this.#refresh());
    for (let attempt = 1; live?.metadata.uid === this.#object.metadata.uid; attempt++) {
      try {
        const written = await write(live);
        const isOursAlone = live.metadata.resourceVersion === this.#object.metadata.resourceVersion;
        if (written && isOursAlone) this.#object = written;
        return written !== undefined;
      } catch (error) {
        if (!hasReason(error, "Conflict", "NotFound")) throw error;
        live = await this.#refresh();
        if (live && (attempt === ATTEMPTS || hasReason(error, "NotFound"))) throw error;
      }
    }
    return false;
  }

  async #refresh(): Promise<Live | undefined> {
    const live = await this.#options.cluster.get(this.#options.kind, nameOf(this.#object));
    return live?.metadata.uid === this.#object.metadata.uid ? live : undefined;
  }
}
