import {
  type ApplyOptions,
  apiVersionOf,
  type CallOptions,
  type Cluster,
  ConnectionError,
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
import { ask, questionOf } from "./actions/questions.js";
import type { Endpoint } from "./catalog.js";
import type { Engine } from "./engine.js";
import { codeOf, type Fate, type Interceptor } from "./interceptor.js";
import type { Page, Paging } from "./read/list.js";
import { podLog } from "./read/pod-log.js";
import { selectedName } from "./read/selected-name.js";
import type { Watch } from "./read/watch.js";
import type { StoredObject } from "./stored-object.js";
import { findSubresource, subresourceRow } from "./subresources.js";
import type { EditAction, EditRequest, Subresource } from "./write/write-request.js";

const PAGE_SIZE = 500;
const API_VERBS = { create: "create", replace: "update", patch: "patch", apply: "patch" };

type Caller = Readonly<{
  user?: User;
  namespace?: string;
  interceptor?: Interceptor;
  /** By default the caller gets each object whole, and for itself. */
  parse?: (stored: StoredObject) => ObjectHead;
}>;

/** The engine as a `Cluster`, with no socket in between. */
export class EmbeddedCluster implements Cluster {
  readonly namespace: string;
  readonly #engine: Engine;
  readonly #user: User;
  readonly #interceptor: Interceptor | undefined;
  readonly #parse: <T extends ObjectHead>(stored: StoredObject) => Stored<T>;

  constructor(engine: Engine, caller: Caller = {}) {
    const { user = ADMIN, namespace = "default", interceptor } = caller;
    const { parse = ({ json }: StoredObject) => JSON.parse(json) } = caller;
    this.#parse = parse;
    this.namespace = namespace;
    this.#engine = engine;
    this.#user = user;
    this.#interceptor = interceptor;
  }

  async discover(options?: CallOptions): Promise<Discovery> {
    await begin(options);
    const { catalog } = this.#engine;
    const endpoints = catalog.apiVersions().flatMap((version) => catalog.endpointsOf(version));
    return { resources: endpoints.map(({ resource }) => resource), failures: new Map() };
  }

  async openApi(apiVersion: string, options?: CallOptions): Promise<JsonObject | undefined> {
    await begin(options);
    const document = await this.#engine.activity.during(() => this.#engine.openApi(apiVersion));
    return document && JSON.parse(document);
  }

  async get<T extends ObjectHead>(kind: Kind<T, unknown>, name: ObjectRef, options?: CallOptions) {
    const info = this.#about("get", kind, name);
    const reply = this.#call(info, options, async () => {
      const endpoint = this.#endpoint(kind, info);
      const stored = await this.#engine.get(endpoint, this.#resolve(kind, name));
      return [200, await this.#present(kind, endpoint, stored)];
    });
    return reply.catch((error) => {
      // A kind that is not served is not found either, but that error names no object.
      if (hasReason(error, "NotFound") && error.failure.details?.name !== undefined)
        return undefined;
      throw error;
    });
  }

  async list<T extends ObjectHead>(kind: Kind<T, unknown>, options: ListOptions = {}) {
    const { items, revision } = await this.#page(kind, options, {});
    return { items: items.map(this.#parse<T>), resourceVersion: String(revision) };
  }

  async *pages<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    options: PageOptions = {},
  ): AsyncGenerator<ObjectList<T>> {
    const { limit = PAGE_SIZE } = options;
    let token: string | undefined;
    do {
      const page = await this.#page(kind, options, { limit, continue: token });
      yield { items: page.items.map(this.#parse<T>), resourceVersion: String(page.revision) };
      token = page.continue;
    } while (token);
  }

  async *watch<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    options: WatchOptions = {},
  ): AsyncGenerator<WatchEvent<T>> {
    const { signal, resourceVersion } = options;
    const selection = { ...selectionOf(kind, options), resourceVersion };
    const info = this.#aboutMany("watch", kind, options);
    let opened: Watch | undefined;
    const end = (): void => opened?.end();
    signal?.addEventListener("abort", end);
    try {
      const watch = await this.#call(info, options, async () => {
        opened = this.#engine.watch(this.#endpoint(kind, info), selection);
        this.#interceptor?.watching(info, opened);
        return [200, opened];
      });
      signal?.throwIfAborted();
      for await (const events of watch.batches()) {
        for (const event of events) {
          signal?.throwIfAborted();
          if (event.type !== "BOOKMARK")
            yield { type: event.type, object: this.#parse<T>(event.object) };
        }
      }
      signal?.throwIfAborted();
    } finally {
      signal?.removeEventListener("abort", end);
      end();
    }
  }

  /** Without Nodes, no Pod has printed anything. */
  logs(pod: ObjectRef, options: LogOptions = {}): Promise<string> {
    const info = this.#about("get", Pod, pod, "log");
    const { hooks, clock } = this.#engine;
    return this.#call(info, options, async () => {
      const stored = await this.#engine.get(this.#endpoint(Pod, info), this.#resolve(Pod, pod));
      return [200, hooks.hasKubelets ? podLog(stored, options, clock.now()) : ""];
    });
  }

  async create<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    input: unknown,
    options?: WriteOptions,
  ) {
    const { name, object } = complete(kind, input);
    const info = this.#about("create", kind, name);
    const question = questionOf(info, kind.version);
    if (!question)
      return this.#edit(kind, name, { verb: "create", encoding: "json" }, object, options);
    return this.#call(info, options, async () => {
      const asked = { body: JSON.stringify(object), encoding: "json" } as const;
      return [201, (await ask(this.#engine, question, info, asked)) as unknown as Stored<T>];
    });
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
    const info = this.#about("delete", kind, name);
    const request = { ...deletion(options), ...this.#resolve(kind, name) };
    const writing = { user: this.#user, signal: options.signal };
    await this.#call(info, options, async () => {
      return [200, await this.#engine.write(this.#endpoint(kind, info), request, writing)];
    });
  }

  async deleteCollection(kind: Resource, options: DeleteCollectionOptions = {}): Promise<void> {
    const scope = this.#resolve(kind, { namespace: options.namespace, name: "" });
    const info = this.#about("deletecollection", kind, scope);
    const writing = { user: this.#user, signal: options.signal };
    await this.#call(info, options, async () => {
      const endpoint = this.#endpoint(kind, info);
      if (!endpoint.resource.verbs.includes("deletecollection")) throw methodNotAllowed();
      if (kind.namespaced && scope.namespace === "") throw badRequest("a namespace is required");
      const selection = selectionOf(kind, { ...options, namespace: scope.namespace });
      const { items } = await this.#engine.list(endpoint, selection);
      return [200, await this.#engine.deleteAll(endpoint, items, deletion(options), writing)];
    });
  }

  #page(kind: Resource, options: ListOptions, paging: Paging): Promise<Page> {
    const info = this.#aboutMany("list", kind, options);
    return this.#call(info, options, async () => {
      const query = { ...selectionOf(kind, options), ...paging };
      return [200, await this.#engine.list(this.#endpoint(kind, info), query)];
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
    const body = JSON.stringify(content);
    return this.#call(info, options, async () => {
      const endpoint = this.#endpoint(kind, info);
      if (endpoint.resource.warning) onWarning?.(endpoint.resource.warning);
      const request: EditRequest = {
        ...action,
        ...this.#resolve(kind, name),
        name: asInPath(info).name,
        body,
        manager,
        dryRun,
        subresource: subresourceOf(endpoint, info.subresource || undefined, info.verb),
        fieldValidation: "Strict",
        isSerialized: true,
      };
      const writing = { user: this.#user, signal, onWarning };
      if (request.subresource && action.verb === "create") {
        await this.#engine.act(endpoint, request, writing);
        return [201, { ...SUCCESS, metadata: {}, code: 201 } as unknown as Stored<T>];
      }
      const { object, isCreated } = await this.#engine.write(endpoint, request, writing);
      return [isCreated ? 201 : 200, await this.#present(kind, endpoint, object)];
    });
  }

  /** Authorises a request, and serves it. `serve` gives the status code and the reply. */
  async #call<Reply>(
    info: RequestInfo,
    options: CallOptions | undefined,
    serve: () => Promise<readonly [number, Reply]>,
  ): Promise<Reply> {
    const interceptor = this.#interceptor;
    await begin(options);
    let fate: Fate | undefined;
    let code = 0;
    try {
      this.#engine.hooks.access.authorize(asInPath(info));
      if (interceptor) fate = await interceptor.before(info, options?.signal);
      const served = await this.#engine.activity.during(serve);
      code = served[0];
      return served[1];
    } catch (error) {
      code = codeOf(error);
      throw error;
    } finally {
      if (interceptor) await conclude(interceptor, info, code, fate);
    }
  }

  async #present<T extends ObjectHead>(
    kind: Kind<T, unknown>,
    endpoint: Endpoint,
    stored: StoredObject,
  ): Promise<Stored<T>> {
    if (!kind.parent) return this.#parse<T>(stored);
    return JSON.parse(await this.#engine.presenter.scale(endpoint, stored));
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

  #endpoint(resource: Resource, info: RequestInfo): Endpoint {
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

/** A create has its name in its body, where RBAC does not look. */
function asInPath(info: RequestInfo): RequestInfo {
  return info.verb === "create" && !info.subresource ? { ...info, name: "" } : info;
}

async function conclude(interceptor: Interceptor, info: RequestInfo, code: number, fate?: Fate) {
  await interceptor.after(info, code);
  if (fate === "lose-reply") throw new ConnectionError("UNREACHABLE", "The reply was lost.");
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
