import type { JsonObject } from "@slipway/core";
import { hasReason, notServed } from "../cluster/api-error.js";
import type {
  ApplyOptions,
  CallOptions,
  Cluster,
  DeleteOptions,
  Discovery,
  ListOptions,
  ObjectList,
  Patch,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from "../cluster/cluster.js";
import { type KubeObject, nameOf, type ObjectName } from "../cluster/object.js";
import type { Resource } from "../cluster/resource.js";
import type { Endpoint } from "./catalog.js";
import type { Engine } from "./engine.js";
import type { StoredObject } from "./stored-object.js";
import type { EditAction, EditRequest } from "./write/request.js";

const parse = ({ json }: StoredObject): KubeObject => JSON.parse(json);

/** The engine as a `Cluster`, with no socket in between. */
export class EmbeddedCluster implements Cluster {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async discover({ signal }: CallOptions = {}): Promise<Discovery> {
    signal?.throwIfAborted();
    const { catalog } = this.#engine;
    const endpoints = catalog.apiVersions().flatMap((version) => catalog.endpointsOf(version));
    return { resources: endpoints.map(({ resource }) => resource), failures: new Map() };
  }

  async openApi(apiVersion: string, { signal }: CallOptions = {}): Promise<JsonObject | undefined> {
    signal?.throwIfAborted();
    const document = await this.#engine.openApi(apiVersion);
    return document && JSON.parse(document);
  }

  async get(resource: Resource, name: ObjectName, options?: CallOptions) {
    const endpoint = this.#endpoint(resource, options);
    return this.#engine.get(endpoint, addressOf(resource, name)).then(parse, (error) => {
      if (hasReason(error, "NotFound")) return undefined;
      throw error;
    });
  }

  async list(resource: Resource, options: ListOptions = {}): Promise<ObjectList> {
    const { items, revision } = await this.#engine.list(this.#endpoint(resource, options), options);
    return { items: items.map(parse), resourceVersion: String(revision) };
  }

  async *watch(resource: Resource, options: WatchOptions): AsyncGenerator<WatchEvent> {
    const { signal } = options;
    const watch = this.#engine.watch(this.#endpoint(resource, options), options);
    const end = (): void => watch.end();
    signal?.addEventListener("abort", end);
    try {
      for await (const events of watch.batches()) {
        for (const event of events) {
          signal?.throwIfAborted();
          if (event.type !== "BOOKMARK") yield { type: event.type, object: parse(event.object) };
        }
      }
      signal?.throwIfAborted();
    } finally {
      signal?.removeEventListener("abort", end);
      end();
    }
  }

  create(resource: Resource, object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    const name = { ...nameOf(object), name: "" };
    return this.#edit(resource, name, { verb: "create", encoding: "json" }, object, options);
  }

  replace(resource: Resource, object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    const verb = { verb: "replace", encoding: "json" } as const;
    return this.#edit(resource, nameOf(object), verb, object, options);
  }

  apply(resource: Resource, object: KubeObject, options: ApplyOptions): Promise<KubeObject> {
    const verb = { verb: "apply", force: options.force } as const;
    return this.#edit(resource, nameOf(object), verb, object, options);
  }

  patch(resource: Resource, name: ObjectName, patch: Patch, options: WriteOptions) {
    return this.#edit(resource, name, { verb: "patch", type: patch.type }, patch.body, options);
  }

  async delete(resource: Resource, name: ObjectName, options: DeleteOptions = {}): Promise<void> {
    const { dryRun, propagation = "Background", preconditions, signal } = options;
    const parameters = {
      dryRun: dryRun ? ["All"] : [],
      propagationPolicy: propagation,
      preconditions,
    };
    await this.#engine.write(
      this.#endpoint(resource, options),
      { verb: "delete", ...addressOf(resource, name), encoding: "json", body: "", parameters },
      { signal },
    );
  }

  async #edit(
    resource: Resource,
    name: ObjectName,
    verb: EditAction,
    content: unknown,
    options: WriteOptions,
  ): Promise<KubeObject> {
    const { fieldManager: manager, dryRun, subresource, signal, onWarning } = options;
    const endpoint = this.#endpoint(resource, options);
    if (subresource && !endpoint.resource.hasStatus) throw notServed();
    if (endpoint.resource.warning) onWarning?.(endpoint.resource.warning);
    const request: EditRequest = {
      ...verb,
      ...addressOf(resource, name),
      body: JSON.stringify(content),
      manager,
      dryRun,
      subresource,
      fieldValidation: "Strict",
    };
    return parse((await this.#engine.write(endpoint, request, { signal, onWarning })).object);
  }

  #endpoint(resource: Resource, { signal }: CallOptions = {}): Endpoint {
    signal?.throwIfAborted();
    const endpoint = this.#engine.catalog.find(resource);
    if (!endpoint) throw notServed();
    return endpoint;
  }
}

function addressOf({ namespaced }: Resource, { namespace, name }: ObjectName): ObjectName {
  return { namespace: namespaced ? namespace : "", name };
}
