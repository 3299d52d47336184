import { type Clock, type JsonObject, systemClock } from "@slipway/core";
import { ApiError, badRequest, hasReason } from "../cluster/api-error.js";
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
import { apiPath, apiVersionOf, type Resource } from "../cluster/resource.js";
import type { Connection } from "./connection.js";
import { discover } from "./discovery.js";
import { readLines } from "./responses.js";
import { Transport } from "./transport.js";

const PAGE_SIZE = 500;
const JSON_TYPE = "application/json";
const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
};

export type RemoteOptions = Readonly<{
  clock?: Clock;
  /** The server is asked to end each watch after this long, so a longer silence is a dead line. */
  watchSeconds?: number;
}>;

type ListReply = {
  items: KubeObject[] | null;
  metadata: { resourceVersion?: string; continue?: string };
};

/** A real cluster, or `slipway serve`, over HTTP. */
export class RemoteCluster implements Cluster {
  readonly #transport: Transport;
  readonly #watchSeconds: number;

  constructor(connection: Connection, options: RemoteOptions = {}) {
    this.#transport = new Transport(connection, options.clock ?? systemClock);
    this.#watchSeconds = options.watchSeconds ?? 30;
  }

  discover(options: CallOptions = {}): Promise<Discovery> {
    return discover(this.#transport, options);
  }

  openApi(apiVersion: string, options?: CallOptions): Promise<JsonObject | undefined> {
    const call = { ...options, path: `/openapi/v3${apiPath(apiVersion)}`, waitsForBackends: false };
    return this.#transport.json<JsonObject>(call).catch((error) => {
      if (hasReason(error, "NotFound", "ServiceUnavailable")) return undefined;
      throw error;
    });
  }

  async get(resource: Resource, name: ObjectName, options?: CallOptions) {
    const call = { ...options, path: objectPath(resource, name) };
    return this.#transport.json<KubeObject>(call).catch((error) => {
      // A 404 that names no object is about the resource, and says nothing of what is stored.
      if (hasReason(error, "NotFound") && error.failure.details?.name) return undefined;
      throw error;
    });
  }

  async list(resource: Resource, options: ListOptions = {}): Promise<ObjectList> {
    return this.#listPages(resource, options, PAGE_SIZE).catch((error) => {
      // The snapshot ran out between two pages. One big page cannot.
      if (hasReason(error, "Expired")) return this.#listPages(resource, options, undefined);
      throw error;
    });
  }

  async *watch(resource: Resource, options: WatchOptions): AsyncGenerator<WatchEvent> {
    const { namespace, labelSelector, fieldSelector, resourceVersion } = options;
    const timeoutSeconds = this.#watchSeconds;
    const selection = { labelSelector, fieldSelector, resourceVersion };
    const query = { watch: true, allowWatchBookmarks: true, timeoutSeconds, ...selection };
    const call = { ...options, path: collectionPath(resource, namespace), query };
    const response = await this.#transport.stream(call, timeoutSeconds * 1200);
    try {
      for await (const line of readLines(response)) {
        const event = JSON.parse(line);
        if (event.type === "ERROR") throw new ApiError(event.object);
        yield event;
      }
    } catch (error) {
      throw this.#transport.explain(error, options);
    } finally {
      response.destroy();
    }
  }

  async create(resource: Resource, object: KubeObject, options: WriteOptions): Promise<KubeObject> {
    const path = collectionPath(resource, namespaceOf(resource, nameOf(object)));
    return this.#write("POST", path, { type: JSON_TYPE, value: object }, options);
  }

  async replace(
    resource: Resource,
    object: KubeObject,
    options: WriteOptions,
  ): Promise<KubeObject> {
    const path = objectPath(resource, nameOf(object));
    return this.#write("PUT", path, { type: JSON_TYPE, value: object }, options);
  }

  async apply(resource: Resource, object: KubeObject, options: ApplyOptions): Promise<KubeObject> {
    const body = { type: "application/apply-patch+yaml", value: object };
    return this.#write("PATCH", objectPath(resource, nameOf(object)), body, options, options.force);
  }

  async patch(resource: Resource, name: ObjectName, patch: Patch, options: WriteOptions) {
    const body = { type: PATCH_TYPES[patch.type], value: patch.body };
    return this.#write("PATCH", objectPath(resource, name), body, options);
  }

  async delete(resource: Resource, name: ObjectName, options: DeleteOptions = {}): Promise<void> {
    const { dryRun, propagation: propagationPolicy = "Background", preconditions } = options;
    const value = { propagationPolicy, preconditions, dryRun: dryRun ? ["All"] : undefined };
    const body = { type: JSON_TYPE, value };
    await this.#transport.json({
      ...options,
      method: "DELETE",
      path: objectPath(resource, name),
      body,
    });
  }

  /** Drops the connections, so that the process can exit. */
  close(): void {
    this.#transport.close();
  }

  #write(
    method: string,
    path: string,
    body: { type: string; value: unknown },
    options: WriteOptions,
    force?: boolean,
  ): Promise<KubeObject> {
    const { fieldManager, dryRun, subresource } = options;
    const query = { fieldManager, fieldValidation: "Strict", force, dryRun: dryRun ? "All" : "" };
    const fullPath = subresource ? `${path}/${subresource}` : path;
    return this.#transport.json({ ...options, method, path: fullPath, query, body });
  }

  async #listPages(resource: Resource, options: ListOptions, limit: number | undefined) {
    const { namespace, labelSelector, fieldSelector } = options;
    const path = collectionPath(resource, namespace);
    const type = { apiVersion: apiVersionOf(resource), kind: resource.kind };
    const items: KubeObject[] = [];
    for (let token: string | undefined; ; ) {
      const query = { labelSelector, fieldSelector, limit, continue: token };
      const page: ListReply = await this.#transport.json({ ...options, path, query });
      for (const item of page.items ?? [])
        items.push({ ...type, ...(item as object) } as KubeObject);
      token = page.metadata.continue;
      if (!token) return { items, resourceVersion: page.metadata.resourceVersion ?? "" };
    }
  }
}

/** An empty name would turn the deletion of one object into that of all of them. */
function segment(what: string, text: string): string {
  if (text === "" || text === "." || text === ".." || /[/%]/.test(text)) {
    throw badRequest(`invalid ${what} ${JSON.stringify(text)}: it cannot be part of a path`);
  }
  return encodeURIComponent(text);
}

function namespaceOf({ namespaced }: Resource, { namespace }: ObjectName): string {
  if (namespaced && namespace === "") throw badRequest("a namespace is required");
  return namespace;
}

function collectionPath(resource: Resource, namespace = ""): string {
  const isScoped = resource.namespaced && namespace !== "";
  const scope = isScoped ? `/namespaces/${segment("namespace", namespace)}` : "";
  return `${apiPath(apiVersionOf(resource))}${scope}/${segment("resource", resource.plural)}`;
}

function objectPath(resource: Resource, name: ObjectName): string {
  return `${collectionPath(resource, namespaceOf(resource, name))}/${segment("name", name.name)}`;
}
