import { randomUUID } from "node:crypto";
import {
  apiVersionOf,
  type CallOptions,
  type Cluster,
  hasReason,
  type KubeObject,
  type Resource,
} from "@slipway/client";
import { CustomResourceDefinition } from "@slipway/client/kinds";
import type { JsonObject } from "@slipway/core";
import { qualified } from "../../conventions/resources.js";
import { builtinResources } from "../../kinds/catalog.js";
import { sharedBytes } from "../../pool/shared-bytes.js";
import type { SchemaSource } from "../merge/model.js";

const BUILTIN = new Set(builtinResources.map((it) => `${apiVersionOf(it)} ${it.kind}`));

export function isBuiltin(resource: Resource): boolean {
  return BUILTIN.has(`${apiVersionOf(resource)} ${resource.kind}`);
}

/** Turns a refusal that only means "you cannot have this" into undefined. */
export function unlessDenied(error: unknown): undefined {
  if (hasReason(error, "Forbidden", "NotFound")) return undefined;
  throw error;
}

/** Finds the best description of each kind that the user may read. */
export class SchemaSources {
  readonly #cluster: Cluster;
  readonly #calls: CallOptions;
  readonly #crds = new Map<string, Promise<KubeObject | undefined>>();
  readonly #sources = new Map<string, Promise<SchemaSource | undefined>>();

  constructor(cluster: Cluster, calls: CallOptions) {
    this.#cluster = cluster;
    this.#calls = calls;
  }

  /** A CRD as this run leaves it, or would. */
  learn(crd: KubeObject): void {
    this.#crds.set(crd.metadata.name ?? "", Promise.resolve(crd));
  }

  crdOf({ plural, group }: Resource): Promise<KubeObject | undefined> {
    const name = qualified(plural, group);
    const crd =
      this.#crds.get(name) ??
      this.#cluster
        .get(CustomResourceDefinition, { namespace: "", name }, this.#calls)
        .catch(unlessDenied);
    this.#crds.set(name, crd);
    return crd;
  }

  /** Undefined for a built-in kind, which workers know, and for one that nothing describes. */
  async of(resource: Resource): Promise<SchemaSource | undefined> {
    if (isBuiltin(resource)) return undefined;
    const key = `${apiVersionOf(resource)} ${resource.kind}`;
    if (!this.#sources.has(key)) this.#sources.set(key, this.#find(resource));
    return this.#sources.get(key);
  }

  async #find(resource: Resource): Promise<SchemaSource | undefined> {
    const crd = await this.crdOf(resource);
    if (crd) return share("crd", crd);
    const asked = this.#cluster.openApi(apiVersionOf(resource), this.#calls);
    const document = await asked.catch(unlessDenied);
    return document && share("openapi", document);
  }
}

function share(format: SchemaSource["format"], document: JsonObject): SchemaSource {
  return { format, key: randomUUID(), bytes: sharedBytes(JSON.stringify(document)) };
}
