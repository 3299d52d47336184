import { randomUUID } from "node:crypto";
import { ApiError, keyOf } from "@slipway/client";
import type { Clock } from "@slipway/core";
import { alreadyExists, conflict, invalid, notServed } from "../../conventions/api-errors.js";
import { DEFAULT_SETTINGS } from "../../conventions/api-settings.js";
import { SYSTEM, type User } from "../../conventions/request-info.js";
import { type Catalog, CRD_STORAGE, type Endpoint, NAMESPACE_STORAGE } from "../catalog.js";
import type { Hooks, Review, WriteCall } from "../hooks.js";
import { KeyLocks } from "../state/key-locks.js";
import type { State } from "../state/state.js";
import { atRevision, type StoredObject } from "../stored-object.js";
import { type EngineTasks, kindRef, needsConversion } from "../task-client.js";
import type { UidSource } from "./uids.js";
import { converting } from "./webhook-conversion.js";
import type { Decision, EditRequest, Obstacle, WriteRequest, WriteTask } from "./write-request.js";

export type Written = Readonly<{
  /** As stored. For an object that is now gone, its last state. */
  object: StoredObject;
  isCreated: boolean;
  repliesWithStatus: boolean;
}>;

export type WriteOptions = Readonly<{
  /** Already authorised for the request's verb. By default the engine itself. */
  user?: User;
  /** The write is a step of a request that admission has already seen. */
  isAdmitted?: boolean;
  signal?: AbortSignal;
  onWarning?: (text: string) => void;
}>;

/** Writes that wait for a webhook hold no lock, so one may lose to each of its rivals in turn. */
const MAX_ATTEMPTS = 128;

type WriterParts = Readonly<{
  state: State;
  catalog: Catalog;
  tasks: EngineTasks;
  clock: Clock;
  newUid: UidSource;
  hooks: Hooks;
}>;

/** The main thread's half of a write: it locks, asks a worker, checks again and commits. */
export class Writer {
  readonly #locks = new KeyLocks();
  readonly #state: State;
  readonly #catalog: Catalog;
  readonly #tasks: EngineTasks;
  readonly #clock: Clock;
  readonly #newUid: UidSource;
  readonly #hooks: Hooks;

  constructor({ state, catalog, tasks, clock, newUid, hooks }: WriterParts) {
    this.#newUid = newUid;
    this.#hooks = hooks;
    this.#state = state;
    this.#catalog = catalog;
    this.#tasks = tasks;
    this.#clock = clock;
  }

  /** The signal can stop a write only while it waits for its turn. */
  write(endpoint: Endpoint, request: WriteRequest, options: WriteOptions): Promise<Written> {
    const call = { endpoint, request, user: options.user ?? SYSTEM };
    const work = () => this.#attempts(call, options);
    // A create has no name to lock until a worker has read it. `#isStale` catches its races.
    if (request.verb === "create") return work();
    const callsOut = !options.isAdmitted && this.#hooks.admission.callsOut(call);
    if (callsOut || this.#hooks.converterFor(endpoint)) return work();
    return this.#locks.run(`${endpoint.resource.storage}/${keyOf(request)}`, work);
  }

  /** What is created on a subresource, as JSON text, once it is decoded and admitted. */
  async reviewActionBody(
    endpoint: Endpoint,
    request: EditRequest,
    options: WriteOptions,
  ): Promise<string> {
    const call = { endpoint, request, user: options.user ?? SYSTEM };
    const task = this.#task(call, undefined, this.#obstacle(endpoint, request.namespace));
    const outcome = await this.#decider(call, undefined)(task, request.body.length);
    for (const warning of outcome.warnings) options.onWarning?.(warning);
    if ("failure" in outcome) throw new ApiError(outcome.failure);
    return outcome.actionBody as string;
  }

  async #attempts(
    { endpoint: requested, request, user }: WriteCall,
    { signal, onWarning, isAdmitted }: WriteOptions,
  ): Promise<Written> {
    const state = this.#state;
    const { storage } = requested.resource;
    let taken: string[] | undefined;
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      signal?.throwIfAborted();
      if (state.failure) throw state.failure;
      if (attempt > 1) await state.settled();
      const endpoint = this.#current(requested);
      const live = request.verb === "create" ? undefined : state.get(storage, request);
      const obstacle = live ? undefined : this.#obstacle(endpoint, request.namespace);
      const call = { endpoint, request, user };
      if (!live && request.verb === "apply" && !request.subresource) this.#authorizeCreate(call);
      const bytes = request.body.length + (live?.json.length ?? 0);
      const task = this.#task(call, live, obstacle, taken);
      const outcome = await this.#decider(call, live, isAdmitted)(task, bytes);
      if (this.#isStale(endpoint, request, live, obstacle)) continue;

      if (!("failure" in outcome) && outcome.draft) {
        if (!live && request.verb === "replace") this.#authorizeCreate(call);
        const current = atRevision(outcome.draft.header, outcome.draft.json, 0);
        this.#hooks.admission.checkCommit(call, { previous: live, current });
      }
      const clash = "failure" in outcome ? undefined : this.#clash(endpoint, outcome, live, taken);
      if (clash === "name") continue;
      if (clash === "claim") {
        taken = state.claims();
        continue;
      }
      for (const warning of outcome.warnings) onWarning?.(warning);
      if ("failure" in outcome) throw new ApiError(outcome.failure);
      return this.#commit(call, outcome, live);
    }
    throw conflict(requested.resource, request.name, "the write kept meeting others; try again");
  }

  #task(
    { endpoint, request, user }: WriteCall,
    live: StoredObject | undefined,
    obstacle: Obstacle | undefined,
    taken?: string[],
  ): WriteTask {
    const { settings } = this.#hooks;
    return {
      kind: kindRef(endpoint),
      request,
      live: live?.json,
      needsConversion: live !== undefined && needsConversion(live, endpoint),
      obstacle,
      settings: settings === DEFAULT_SETTINGS ? undefined : settings,
      now: this.#clock.now(),
      uid: live ? randomUUID() : this.#newUid(endpoint.resource.storage, request),
      user: live ? undefined : user,
      taken,
    };
  }

  /** One plain task, unless admission or a conversion webhook has a part in the write. */
  #decider(call: WriteCall, live: StoredObject | undefined, isAdmitted = false): Review["decide"] {
    const { endpoint } = call;
    const tasks = this.#tasks;
    const plain: Review["decide"] = (task, bytes) => tasks("write", task, bytes);
    const decide = isAdmitted ? plain : (this.#hooks.admission.review(call)?.decide ?? plain);
    const convert = this.#hooks.converterFor(endpoint);
    return convert ? converting(decide, { convert, endpoint, live, tasks }) : decide;
  }

  /** The right to patch or update does not include the right to create that way. */
  #authorizeCreate({ endpoint, request: { namespace, name }, user }: WriteCall): void {
    const { group, plural: resource } = endpoint.resource;
    this.#hooks.access.authorize({
      user,
      verb: "create",
      group,
      resource,
      subresource: "",
      namespace,
      name,
    });
  }

  /** The endpoint under the CRD as it is now. */
  #current(endpoint: Endpoint): Endpoint {
    if (!endpoint.crd) return endpoint;
    const stored = this.#catalog.forStorage(endpoint.resource.storage);
    const current = stored?.crd === endpoint.crd ? endpoint : this.#catalog.find(endpoint.resource);
    if (!current) throw notServed();
    return current;
  }

  #crdOf({ resource }: Endpoint): StoredObject | undefined {
    return this.#state.latest(CRD_STORAGE, { namespace: "", name: resource.storage });
  }

  #obstacle(endpoint: Endpoint, namespace: string): Obstacle | undefined {
    if (endpoint.crd && this.#crdOf(endpoint)?.isDeleting) return "crd-terminating";
    if (!endpoint.resource.namespaced || !this.#hooks.settings.plugins.NamespaceLifecycle)
      return undefined;
    const found = this.#state.latest(NAMESPACE_STORAGE, { namespace: "", name: namespace });
    if (!found) return "namespace-missing";
    return found.isDeleting ? "namespace-terminating" : undefined;
  }

  /** Whether anything that the worker was told has changed, or is about to. */
  #isStale(
    endpoint: Endpoint,
    request: WriteRequest,
    live: StoredObject | undefined,
    obstacle: Obstacle | undefined,
  ): boolean {
    const { resource, crd } = endpoint;
    if (crd && this.#crdOf(endpoint)?.outline?.hash !== crd.hash) return true;
    if (!live && this.#obstacle(endpoint, request.namespace) !== obstacle) return true;
    return request.verb !== "create" && this.#state.latest(resource.storage, request) !== live;
  }

  /** Says whether a generated name or an allocated address collided. Throws if the user asked for what is taken. */
  #clash(
    { resource }: Endpoint,
    { draft, hasGeneratedName }: Decision,
    live: StoredObject | undefined,
    taken: string[] | undefined,
  ): "name" | "claim" | undefined {
    if (!draft) return undefined;
    const { header, claims } = draft;
    const held = claims.find(({ id }) => (this.#state.holderOf(id) ?? header.uid) !== header.uid);
    if (held && taken?.includes(held.id)) throw invalid(resource, header.name, [held.ifTaken]);
    if (held) return "claim";

    const existing = live ? undefined : this.#state.latest(resource.storage, header);
    if (!existing) return undefined;
    if (hasGeneratedName) return "name";
    const prefix = existing.isDeleting ? "object is being deleted: " : "";
    throw alreadyExists(resource, header.name, prefix);
  }

  async #commit(
    call: WriteCall,
    { action, draft, dryRun, repliesWithStatus = false, statedRevision = 0 }: Decision,
    live: StoredObject | undefined,
  ): Promise<Written> {
    const state = this.#state;
    const { storage } = call.endpoint.resource;
    const isPut = !dryRun && (action === "put" || action === "put-then-remove");
    const revision = isPut ? state.nextRevision : (live?.revision ?? statedRevision);
    let object = draft ? atRevision(draft.header, draft.json, revision) : (live as StoredObject);
    let committed = isPut ? state.append(storage, object, object) : undefined;
    if (!dryRun && action !== "put" && action !== "none") {
      if (action !== "finalize") object = atRevision(object, object.json, state.nextRevision);
      // Both changes are in one batch, so they share one promise.
      committed = state.append(storage, object, undefined);
    }
    const transition = { previous: live, current: action === "put" ? object : undefined };
    const followUp = committed && this.#hooks.admission.committing(call, transition);
    await committed;
    if (followUp) await followUp;
    return { object, isCreated: !live, repliesWithStatus };
  }
}
