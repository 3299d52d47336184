import { randomUUID } from "node:crypto";
import { hasReason, type ObjectName } from "@slipway/client";
import { type Clock, systemClock } from "@slipway/core";
import { methodNotAllowed, notFound } from "../conventions/api-errors.js";
import { inParallel } from "../pool/in-parallel.js";
import type { Pool } from "../pool/pool.js";
import type { Store } from "../store/store.js";
import { Activity } from "./activity.js";
import { Catalog, CRD_STORAGE, type Endpoint } from "./catalog.js";
import type { Hooks } from "./hooks.js";
import { listPage, type Page, type Paging } from "./read/list.js";
import { Presenter } from "./read/presenter.js";
import { compileQuery, type Selection } from "./read/query.js";
import { Watch, type WatchStart } from "./read/watch.js";
import { State, type StateObserver } from "./state/state.js";
import type { StoredObject } from "./stored-object.js";
import { type EngineTasks, engineTasks } from "./task-client.js";
import type { UidSource } from "./write/uids.js";
import type { DeleteRequest, EditRequest, WriteRequest } from "./write/write-request.js";
import { type WriteOptions, Writer, type Written } from "./write/writer.js";

type EngineOptions = Readonly<{
  store: Store;
  pool: Pool;
  clock?: Clock;
  newUid?: UidSource;
  observer?: StateObserver;
  /** Called once, when the state and the catalog are ready. */
  hooksFor(engine: Engine): Hooks;
}>;

/** The Kubernetes API over JSON text. Objects are decoded, merged and validated in the pool. */
export class Engine {
  readonly state: State;
  readonly catalog = new Catalog();
  readonly presenter: Presenter;
  readonly tasks: EngineTasks;
  readonly clock: Clock;
  readonly newUid: UidSource;
  readonly hooks: Hooks;
  /** The writes, conversions and calls in the process that are under way. */
  readonly activity = new Activity();
  readonly #writer: Writer;

  /** Takes over the store, and closes it if it cannot be loaded. */
  static async open({
    store,
    pool,
    clock = systemClock,
    newUid = () => randomUUID(),
    observer,
    hooksFor,
  }: EngineOptions): Promise<Engine> {
    const state = await State.load(store, observer).catch(async (error) => {
      await store.close();
      throw error;
    });
    return new Engine(state, engineTasks(pool), { clock, newUid, hooksFor });
  }

  private constructor(
    state: State,
    tasks: EngineTasks,
    { clock, newUid, hooksFor }: Required<Pick<EngineOptions, "clock" | "newUid" | "hooksFor">>,
  ) {
    this.state = state;
    this.tasks = tasks;
    this.clock = clock;
    this.newUid = newUid;
    for (const crd of state.collection(CRD_STORAGE).all()) this.catalog.define(crd.name, crd);
    state.onChange(({ storage, previous, current }) => {
      if (storage !== CRD_STORAGE) return;
      const { name } = (current ?? previous) as StoredObject;
      if (this.catalog.define(name, current)) state.collection(name).endSubscriptions();
    });
    this.hooks = hooksFor(this);
    this.presenter = new Presenter(tasks, clock, this.hooks.converterFor, this.activity);
    this.#writer = new Writer(this);
  }

  async get(endpoint: Endpoint, name: ObjectName): Promise<StoredObject> {
    const stored = this.state.get(endpoint.resource.storage, name);
    if (!stored) throw notFound(endpoint.resource, name.name);
    return this.presenter.convertOne(endpoint, stored);
  }

  async list(endpoint: Endpoint, options: Selection & Paging): Promise<Page> {
    return listPage(this.state, this.presenter, compileQuery(endpoint, options), options);
  }

  watch(endpoint: Endpoint, options: Selection & WatchStart): Watch {
    return new Watch(this.state, this.presenter, compileQuery(endpoint, options), options);
  }

  /** Resolves once the write is durable, with the object in the endpoint's version. */
  async write(
    endpoint: Endpoint,
    request: WriteRequest,
    options: WriteOptions = {},
  ): Promise<Written> {
    const written = await this.activity.during(() =>
      this.#writer.write(endpoint, request, options),
    );
    if (written.repliesWithStatus) return written;
    return { ...written, object: await this.presenter.convertOne(endpoint, written.object) };
  }

  /** Serves a create on a subresource: a binding or an eviction. */
  async act(endpoint: Endpoint, request: EditRequest, options: WriteOptions = {}): Promise<void> {
    const body = await this.#writer.reviewActionBody(endpoint, request, options);
    const { namespace, name, dryRun, subresource } = request;
    if (subresource === "binding") {
      await this.write(
        endpoint,
        { verb: "bind", namespace, name, dryRun, body },
        { isAdmitted: true },
      );
    } else if (subresource === "eviction") {
      const { evict } = await import("./actions/evict.js");
      await evict({ engine: this, endpoint, request }, JSON.parse(body));
    } else {
      throw methodNotAllowed();
    }
  }

  /** Deletes each of the objects that is still there. */
  async deleteAll(
    endpoint: Endpoint,
    names: readonly ObjectName[],
    request: Omit<DeleteRequest, keyof ObjectName>,
    options: WriteOptions = {},
  ): Promise<void> {
    await inParallel(names, async ({ namespace, name }) => {
      try {
        await this.#writer.write(endpoint, { ...request, namespace, name }, options);
      } catch (error) {
        if (!hasReason(error, "NotFound")) throw error;
      }
    });
  }

  /** The OpenAPI v3 document of a served API version, as JSON text. */
  async openApi(apiVersion: string): Promise<string | undefined> {
    const endpoints = this.catalog.endpointsOf(apiVersion);
    if (endpoints.length === 0) return undefined;
    const crds = endpoints.flatMap(({ crd }) => (crd ? [crd.bytes] : []));
    const bytes = crds.reduce((sum, { length }) => sum + length, 0);
    return this.tasks("openApi", { apiVersion, crds }, bytes);
  }

  endWatches(): void {
    for (const storage of this.state.storages()) this.state.collection(storage).endSubscriptions();
  }

  /** Refuses further writes, and waits for those that are being committed. */
  async close(): Promise<void> {
    this.endWatches();
    await this.state.close();
  }
}
