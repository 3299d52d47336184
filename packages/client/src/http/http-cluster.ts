import type { JsonObject } from "@slipway/core";
import { ApiError, hasReason } from "../api-error.js";
import type {
  ApplyOptions,
  CallOptions,
  DeleteCollectionOptions,
  DeleteOptions,
  Discovery,
  ListOptions,
  LogOptions,
  ObjectList,
  ObjectRef,
  PageOptions,
  Patch,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from "../cluster.js";
import type { ConnectOptions, RemoteCluster } from "../connect.js";
import type { Connection } from "../connection.js";
import { Pod } from "../generated/kinds.js";
import type { Kind } from "../kind.js";
import type { ObjectHead, ObjectName, Stored } from "../object.js";
import { apiVersionOf, type Resource } from "../resource.js";
import { discover, isServed } from "./discovery.js";
import { apiPath, collectionPath, objectPath, scopedPath } from "./paths.js";
import { readLines } from "./responses.js";
import { type Call, Transport } from "./transport.js";

const PAGE_SIZE = 500;
const PATCH_TYPES = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
};

type ListReply<T> = {
  items: T[] | null;
  metadata: { resourceVersion?: string; continue?: string };
};

/** A real cluster, or `slipway serve`, over HTTP. */
export class HttpCluster implements RemoteCluster {
  readonly context: string;
  readonly server: URL;
  readonly namespace: string;
  readonly #transport: Transport;
  readonly #watchSeconds: number;

  constructor(connection: Connection, options: ConnectOptions) {
    this.context = connection.name;
    this.server = new URL(connection.server);
    this.namespace = connection.namespace;
    this.#transport = new Transport(connection, options);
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

  async get<T extends ObjectHead>(kind: Kind<T, unknown>, name: ObjectRef, options?: CallOptions) {
    const address = this.#resolve(name);
    const call = { ...options, path: objectPath(kind, address) };
    return this.#transport.json<Stored<T>>(call).catch(async (error) => {
      if (!hasReason(error, "NotFound")) throw error;
      // A 404 that names no object may be about the resource, and then says nothing of what is stored.
      const namesObject =
        error.failure.details?.name || error.message.includes(`"${address.name}"`);
      if (namesObject || (await isServed(this.#transport, kind, options))) return undefined;
      throw error;
    });
  }

  async list<T extends ObjectHead>(kind: Kind<T, unknown>, options: ListOptions = {}) {
    return joinPages(this.pages(kind, options)).catch((error) => {
      // The snapshot ran out between two pages. One big page cannot.
      if (hasReason(error, "Expired")) return joinPages(this.pages(kind, { ...options, limit: 0 }));
      throw error;
    });
  }

  async *pages<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    options: PageOptions = {},
  ): AsyncGenerator<ObjectList<T>> {
    const { namespace, labelSelector, fieldSelector, limit = PAGE_SIZE } = options;
    const path = collectionPath(kind, namespace);
    const type = { apiVersion: apiVersionOf(kind), kind: kind.kind };
    let token: string | undefined;
    do {
      const query = { labelSelector, fieldSelector, limit: limit || undefined, continue: token };
      const page: ListReply<Stored<T>> = await this.#transport.json({ ...options, path, query });
      const items = (page.items ?? []).map((item) => ({ ...type, ...item }));
      yield { items, resourceVersion: page.metadata.resourceVersion ?? "" };
      token = page.metadata.continue;
    } while (token);
  }

  async *watch<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    options: WatchOptions = {},
  ): AsyncGenerator<WatchEvent<T>> {
    const { namespace, labelSelector, fieldSelector } = options;
    let { resourceVersion } = options;
    if (resourceVersion === undefined) {
      // A server on an older etcd refuses to send the current objects as part of a watch.
      const current = await this.list(kind, options);
      for (const object of current.items) yield { type: "ADDED", object };
      resourceVersion = current.resourceVersion;
    }
    const timeoutSeconds = this.#watchSeconds;
    const selection = { labelSelector, fieldSelector, resourceVersion };
    const query = { watch: true, allowWatchBookmarks: true, timeoutSeconds, ...selection };
    const call = { ...options, path: collectionPath(kind, namespace), query };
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

  async logs(pod: ObjectRef, options: LogOptions = {}): Promise<string> {
    const { container, previous, tailLines, limitBytes, sinceSeconds, timestamps } = options;
    const query = { container, previous, tailLines, limitBytes, sinceSeconds, timestamps };
    const path = `${objectPath(Pod, this.#resolve(pod))}/log`;
    // A kubelet that is out of reach may stay so, and a log is not worth the wait.
    return this.#transport.text({
      ...options,
      path,
      query,
      accept: "*/*",
      waitsForBackends: false,
    });
  }

  async create<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    input: unknown,
    options?: WriteOptions,
  ) {
    const { name, value } = this.#complete(kind, input);
    const path = kind.parent ? objectPath(kind, name) : scopedPath(kind, name.namespace);
    return this.#write<T>({ method: "POST", path, body: jsonBody(value) }, options);
  }

  async replace<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    input: unknown,
    options?: WriteOptions,
  ) {
    const { name, value } = this.#complete(kind, input);
    const path = objectPath(kind, name);
    return this.#write<T>({ method: "PUT", path, body: jsonBody(value) }, options);
  }

  async apply<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    input: unknown,
    options?: ApplyOptions,
  ) {
    const { name, value } = this.#complete(kind, input);
    const body = applyBody(value);
    const query = { force: options?.force };
    return this.#write<T>({ method: "PATCH", path: objectPath(kind, name), body, query }, options);
  }

  async patch<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    name: ObjectRef,
    patch: Patch,
    options?: WriteOptions,
  ) {
    const path = objectPath(kind, this.#resolve(name));
    const body = jsonBody(patch.body, PATCH_TYPES[patch.type]);
    return this.#write<T>({ method: "PATCH", path, body }, options);
  }

  async delete(kind: Resource, name: ObjectRef, options: DeleteOptions = {}): Promise<void> {
    await this.#delete({ path: objectPath(kind, this.#resolve(name)) }, options);
  }

  async deleteCollection(kind: Resource, options: DeleteCollectionOptions = {}): Promise<void> {
    const { namespace = this.namespace, labelSelector, fieldSelector } = options;
    const query = { labelSelector, fieldSelector };
    await this.#delete({ path: scopedPath(kind, namespace), query }, options);
  }

  close(): void {
    this.#transport.close();
  }

  #resolve(ref: ObjectRef): ObjectName {
    if (typeof ref === "string") return { namespace: this.namespace, name: ref };
    return { namespace: ref.namespace ?? this.namespace, name: ref.name };
  }

  /** The object as it is sent, and where to. */
  #complete(kind: Resource, input: unknown): { name: ObjectName; value: object } {
    const object = input as Partial<ObjectHead>;
    const { namespace, name = "" } = object.metadata ?? {};
    const { apiVersion = apiVersionOf(kind), kind: kindName = kind.kind } = object;
    const value = { ...object, apiVersion, kind: kindName };
    return { name: this.#resolve({ namespace, name }), value };
  }

  #write<T extends ObjectHead>(call: Call, options: WriteOptions = {}): Promise<Stored<T>> {
    const { fieldManager = "slipway-client", dryRun, subresource } = options;
    const path = subresource ? `${call.path}/${subresource}` : call.path;
    const query = {
      fieldManager,
      fieldValidation: "Strict",
      ...call.query,
      dryRun: dryRun ? "All" : "",
    };
    return this.#transport.json({ ...options, ...call, path, query });
  }

  async #delete(call: Call, options: DeleteOptions): Promise<void> {
    const { dryRun, propagation = "Background", gracePeriodSeconds, preconditions } = options;
    const value = {
      propagationPolicy: propagation,
      gracePeriodSeconds,
      preconditions,
      dryRun: dryRun ? ["All"] : undefined,
    };
    const body = jsonBody(value);
    await this.#transport.json({ ...options, ...call, method: "DELETE", body });
  }
}

function jsonBody(value: unknown, type = "application/json") {
  return { type, text: JSON.stringify(value) };
}

/** The server reads an apply as YAML, which refuses or folds some characters that JSON leaves raw. */
function applyBody(value: unknown) {
  const escaped = (raw: string) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const text = JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
  return { type: "application/apply-patch+yaml", text };
}

async function joinPages<T extends ObjectHead>(
  pages: AsyncIterable<ObjectList<T>>,
): Promise<ObjectList<T>> {
  const all: ObjectList<T>[] = [];
  for await (const page of pages) all.push(page);
  const resourceVersion = all.at(-1)?.resourceVersion ?? "";
  return { items: all.flatMap(({ items }) => items), resourceVersion };
}
