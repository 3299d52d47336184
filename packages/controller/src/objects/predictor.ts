import { apiVersionOf, type Cluster, type KubeObject, type Resource } from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import type { Schemas } from "@slipway/smd-merge/kubernetes";
import { digestOf } from "../digest.js";
import { definitionOf } from "../kinds/definition.js";
import { type Live, resourceId } from "../resources.js";
import { isInForce } from "./intent.js";

type Merge = (live: KubeObject, intent: KubeObject) => KubeObject;

/** Says whether an apply would change anything, without asking the server. */
export class Predictor {
  readonly #cluster: Cluster;
  readonly #manager: string;
  readonly #merges = new Map<string, Promise<Merge>>();
  /** For a cached object, the digest of the intent that is known to be in force on it. */
  readonly #known = new WeakMap<Live, string>();

  constructor(cluster: Cluster, manager: string) {
    this.#cluster = cluster;
    this.#manager = manager;
  }

  /** `live` is the cache's copy of the reply to an apply of `intent`. */
  remember(live: Live, intent: KubeObject): void {
    this.#known.set(live, digestOf(intent));
  }

  async wouldChange(kind: Resource, live: Live, intent: KubeObject): Promise<boolean> {
    const known = this.#known.get(live);
    if (known !== undefined) return known !== digestOf(intent);
    const merge = await this.#mergeFor(kind);
    try {
      if (!isInForce(live, merge(live, intent), this.#manager)) return true;
    } catch (error) {
      // The intent is invalid, or has a field that is newer than our schemas. The server will know.
      if (error instanceof SlipwayError) return true;
      throw error;
    }
    this.remember(live, intent);
    return false;
  }

  #mergeFor(kind: Resource): Promise<Merge> {
    const id = resourceId(kind);
    const merge = this.#merges.get(id) ?? this.#load(kind);
    this.#merges.set(id, merge);
    merge.catch(() => this.#merges.delete(id));
    return merge;
  }

  /** The merge and its schemas are large, and a first reconcile needs neither. */
  async #load(kind: Resource): Promise<Merge> {
    const { apply } = await import("@slipway/smd-merge/kubernetes");
    const options = { schemas: await this.#schemasOf(kind), manager: this.#manager, force: true };
    return (live, intent) => apply(live, intent, options) as KubeObject;
  }

  async #schemasOf(kind: Resource): Promise<Schemas> {
    const merge = await import("@slipway/smd-merge/kubernetes");
    const definition = definitionOf(kind);
    if (definition) return merge.schemasFromCrd(definition.crd);
    const { builtinSchemas } = await import("@slipway/smd-merge/kubernetes/builtin");
    const apiVersion = apiVersionOf(kind);
    if (builtinSchemas.typeOf(apiVersion, kind.kind)) return builtinSchemas;
    const document = await this.#cluster.openApi(apiVersion);
    const published = document && merge.schemasFromOpenApi(document);
    return published?.typeOf(apiVersion, kind.kind) ? published : merge.deducedSchemas;
  }
}
