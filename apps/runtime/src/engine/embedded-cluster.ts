import {
  type ApplyOptions,
  apiVersionOf,
  type CallOptions,
  type Cluster,
  type DeleteCollectionOptions,
  type DeleteOptions,
  type Discovery,
  hasReason,
  type Kind,
  type ListOptions,
  type LogOptions,
  type ObjectHead,
  type ObjectList,
  type ObjectName,
  type ObjectRef,
  type PageOptions,
  type Patch,
  type Resource,
  type Stored,
  type WatchEvent,
  type WatchOptions,
  type WriteOptions,
} from "@slipway/client";
import { Pod } from "@slipway/client/kinds";
import type { JsonObject } from "@slipway/core";
import { badRequest, methodNotAllowed, notServed, SUCCESS } from "../conventions/api-errors.js";
import { ADMIN, type RequestInfo, type User } from "../conventions/request-info.js";
import type { Endpoint } from "./catalog.js";
import type { Engine } from "./engine.js";
import { ask, questionOf } from "./questions.js";
import { podLog } from "./read/pod-log.js";
import { selectedName } from "./read/selected-name.js";
import type { StoredObject } from "./stored-object.js";
import { findSubresource, subresourceRow } from "./subresources.js";
import type { EditAction, EditRequest, Subresource } from "./write/request.js";

const PAGE_SIZE = 500;
const API_VERBS = { create: "create", replace: "update", patch: "patch", apply: "patch" };

const parse = <T extends ObjectHead>({ json }: StoredObject): Stored<T> => JSON.parse(json);

/** The engine as a `Cluster`, with no socket in between. */
export class EmbeddedCluster implements Cluster {
  readonly namespace = "default";
  readonly #engine: Engine;
  readonly #user: User;

  constructor(engine: Engine, user: User = ADMIN) {
    this.#user = user;
    this.#engine = engine;
  }

  async discover(options?: CallOptions): Promise<Discovery> {
    await begin(options);
    const { catalog } = this.#engine;
    const endpoints = catalog.apiVersions().flatMap((version) => catalog.endpointsOf(version));
    return { resources: endpoints.map(({ resource }) => resource), failures: new Map() };
  }

  async openApi(apiVersion: string, options?: CallOptions): Promise<JsonObject | undefined> {
    await begin(options);
    const document = await this.#engine.openApi(apiVersion);
    return document && JSON.parse(document);
  }

  async get<T extends ObjectHead>(kind: Kind<T, unknown>, name: ObjectRef, options?: CallOptions) {
    const endpoint = await this.#endpoint(kind, this.#about("get", kind, name), options);
    const present = (stored: StoredObject) => this.#present(kind, endpoint, stored);
    return this.#engine.get(endpoint, this.#resolve(kind, name)).then(present, (error) => {
      if (hasReason(error, "NotFound")) return undefined;
      throw error;
    });
  }

  async list<T extends ObjectHead>(kind: Kind<T, unknown>, options: ListOptions = {}) {
    const { items, revision } = await this.#engine.list(
      await this.#endpoint(kind, this.#aboutMany("list", kind, options), options),
      selectionOf(kind, options),
    );
    return { items: items.map(parse<T>), resourceVersion: String(revision) };
  }

  async *pages<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    options: PageOptions = {},
  ): AsyncGenerator<ObjectList<T>> {
    const { limit = PAGE_SIZE } = options;
    let token: string | undefined;
    do {
      const endpoint = await this.#endpoint(kind, this.#aboutMany("list", kind, options), options);
      const page = await this.#engine.list(endpoint, {
        ...selectionOf(kind, options),
        limit,
        continue: token,
      });
      yield { items: page.items.map(parse<T>), resourceVersion: String(page.revision) };
      token = page.continue;
    } while (token);
  }

  async *watch<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    options: WatchOptions = {},
  ): AsyncGenerator<WatchEvent<T>> {
    const { signal, resourceVersion } = options;
    const selection = { ...selectionOf(kind, options), resourceVersion };
    const endpoint = await this.#endpoint(kind, this.#aboutMany("watch", kind, options), options);
    const watch = this.#engine.watch(endpoint, selection);
    const end = (): void => watch.end();
    signal?.addEventListener("abort", end);
    try {
      signal?.throwIfAborted();
      for await (const events of watch.batches()) {
        for (const event of events) {
          signal?.throwIfAborted();
          if (event.type !== "BOOKMARK") yield { type: event.type, object: parse<T>(event.object) };
        }
      }
      signal?.throwIfAborted();
    } finally {
      signal?.removeEventListener("abort", end);
      end();
    }
  }

  /** Without Nodes, no Pod has printed anything. */
  async logs(pod: ObjectRef, options: LogOptions = {}): Promise<string> {
    const info = this.#about("get", Pod, pod, "log");
    const endpoint = await this.#endpoint(Pod, info, options);
    const stored = await this.#engine.get(endpoint, this.#resolve(Pod, pod));
    return this.#engine.hooks.hasKubelets ? podLog(stored, options, this.#engine.clock.now()) : "";
  }

  async create<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    input: unknown,
    options?: WriteOptions,
  ) {
    const { name, object } = complete(kind, input);
    const info = this.#about("create", kind, { ...name, name: kind.parent ? name.name : "" });
    const question = questionOf(info, kind.version);
    if (question) {
      await begin(options);
      this.#engine.hooks.access.authorize(info);
      const input = { body: JSON.stringify(object), encoding: "json" } as const;
      return (await ask(this.#engine, question, info, input)) as unknown as Stored<T>;
    }
    const action = { verb: "create", encoding: "json" } as const;
    return this.#edit(kind, kind.parent ? name : { ...name, name: "" }, action, object, options);
  }

  async replace<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    input: unknown,
    options?: WriteOptions,
  ) {
    const { name, object } = complete(kind, input);
    return this.#edit(kind, name, { verb: "replace", encoding: "json" }, object, options);
  }

  async apply<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    input: unknown,
    options?: ApplyOptions,
  ) {
    const { name, object } = complete(kind, input);
    return this.#edit(kind, name, { verb: "apply", force: options?.force }, object, options);
  }

  patch<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    name: ObjectRef,
    patch: Patch,
    options?: WriteOptions,
  ) {
    return this.#edit(kind, name, { verb: "patch", type: patch.type }, patch.body, options);
  }

  async delete(kind: Resource, name: ObjectRef, options: DeleteOptions = {}): Promise<void> {
    if (kind.parent) throw methodNotAllowed();
    const request = { ...deletion(options), ...this.#resolve(kind, name) };
    const endpoint = await this.#endpoint(kind, this.#about("delete", kind, name), options);
    await this.#engine.write(endpoint, request, {
      user: this.#user,
      signal: options.signal,
    });
  }

  async deleteCollection(kind: Resource, options: DeleteCollectionOptions = {}): Promise<void> {
    const endpoint = await this.#endpoint(
      kind,
      this.#about("deletecollection", kind, { namespace: options.namespace, name: "" }),
      options,
    );
    if (!endpoint.resource.verbs.includes("deletecollection")) throw methodNotAllowed();
    const { namespace } = this.#resolve(kind, { namespace: options.namespace, name: "" });
    if (kind.namespaced && namespace === "") throw badRequest("a namespace is required");
    const { items } = await this.#engine.list(
      endpoint,
      selectionOf(kind, { ...options, namespace }),
    );
    await this.#engine.deleteAll(endpoint, items, deletion(options), {
      user: this.#user,
      signal: options.signal,
    });
  }

  async #edit<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    name: ObjectRef,
    action: EditAction,
    content: unknown,
    options: WriteOptions = {},
  ): Promise<Stored<T>> {
    const { fieldManager: manager = "slipway-client", dryRun, signal, onWarning } = options;
    const info = this.#about(API_VERBS[action.verb], kind, name, options.subresource);
    const endpoint = await this.#endpoint(kind, info, options);
    if (endpoint.resource.warning) onWarning?.(endpoint.resource.warning);
    const request: EditRequest = {
      ...action,
      ...this.#resolve(kind, name),
      body: JSON.stringify(content),
      manager,
      dryRun,
      subresource: subresourceOf(
        endpoint,
        kind.parent ? kind.plural : options.subresource,
        info.verb,
      ),
      fieldValidation: "Strict",
    };
    const writeOptions = { user: this.#user, signal, onWarning };
    if (request.subresource && action.verb === "create") {
      await this.#engine.act(endpoint, request, writeOptions);
      return { ...SUCCESS, metadata: {}, code: 201 } as unknown as Stored<T>;
    }
    const { object } = await this.#engine.write(endpoint, request, writeOptions);
    return this.#present(kind, endpoint, object);
  }

  async #present<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    endpoint: Endpoint,
    stored: StoredObject,
  ): Promise<Stored<T>> {
    return JSON.parse(
      kind.parent ? await this.#engine.presenter.scale(endpoint, stored) : stored.json,
    );
  }

  #about(verb: string, kind: Resource, ref: ObjectRef, subresource = ""): RequestInfo {
    const { group, plural: resource } = kind.parent ?? kind;
    const { namespace, name } = this.#resolve(kind, ref);
    const isNamespace = group === "" && resource === "namespaces";
    return {
      user: this.#user,
      verb,
      group,
      resource,
      subresource: kind.parent ? kind.plural : subresource,
      namespace: isNamespace ? name : namespace,
      name,
    };
  }

  #aboutMany(
    verb: string,
    kind: Resource,
    { namespace = "", fieldSelector }: ListOptions,
  ): RequestInfo {
    const info = this.#about(verb, kind, { namespace, name: "" });
    return { ...info, name: selectedName(fieldSelector) };
  }

  async #endpoint(resource: Resource, info: RequestInfo, options?: CallOptions): Promise<Endpoint> {
    await begin(options);
    this.#engine.hooks.access.authorize(info);
    const endpoint = this.#engine.catalog.find(resource.parent ?? resource);
    if (!endpoint) throw notServed();
    if (resource.parent) subresourceOf(endpoint, resource.plural, info.verb);
    return endpoint;
  }

  #resolve({ namespaced }: Resource, ref: ObjectRef): ObjectName {
    const { namespace = this.namespace, name } = typeof ref === "string" ? { name: ref } : ref;
    return { namespace: namespaced ? namespace : "", name };
  }
}

/** A call here has one attempt. */
async function begin({ beforeAttempt, signal }: CallOptions = {}): Promise<void> {
  await beforeAttempt?.();
  signal?.throwIfAborted();
}

/** The object as it is sent, and its name. */
function complete(resource: Resource, input: unknown) {
  const object = input as Partial<ObjectHead>;
  const { apiVersion = apiVersionOf(resource), kind = resource.kind, metadata } = object;
  const name = { namespace: metadata?.namespace, name: metadata?.name ?? "" };
  return { name, object: { ...object, apiVersion, kind } };
}

function deletion(options: DeleteOptions) {
  const { dryRun, propagation = "Background", gracePeriodSeconds, preconditions } = options;
  const parameters = {
    dryRun: dryRun ? ["All"] : [],
    propagationPolicy: propagation,
    gracePeriodSeconds,
    preconditions,
  };
  return { verb: "delete", encoding: "json", body: "", parameters } as const;
}

function subresourceOf(
  { resource }: Endpoint,
  name: string | undefined,
  verb: string,
): Subresource | undefined {
  if (name === undefined) return undefined;
  const served = findSubresource(resource, name);
  if (!served) throw notServed();
  if (!subresourceRow(served)?.verbs.includes(verb)) throw methodNotAllowed();
  return served;
}

/** The engine would also take paging and a version from the options, were they there. */
function selectionOf(kind: Resource, { namespace, labelSelector, fieldSelector }: ListOptions) {
  if (kind.parent) throw badRequest(`${kind.plural} is a subresource: name an object`);
  return { namespace: kind.namespaced ? namespace : "", labelSelector, fieldSelector };
}
