import { keyOf, type ObjectName } from "@slipway/client";
import { messageOf } from "@slipway/core";
import { internalError } from "../../conventions/api-errors.js";
import { nextTurn } from "../../conventions/real-time.js";
import type { RowChange, Store } from "../../store/store.js";
import type { StoredObject } from "../stored-object.js";
import { type Change, Collection } from "./collection.js";
import { History } from "./history.js";

export interface StateObserver {
  onCommit?(elapsedMs: number): void;
  /** Called once. From then on writes are refused, and reads go on. */
  onCommitFailure?(error: unknown): void;
}

type Batch = { changes: Change[]; done: Promise<void>; settle(error?: Error): void };

function createBatch(): Batch {
  let settle: Batch["settle"] = () => {};
  const done = new Promise<void>((resolve, reject) => {
    settle = (error) => (error ? reject(error) : resolve());
  });
  return { changes: [], done, settle };
}

function toRow({ storage, key, current }: Change): RowChange {
  if (!current) return { collection: storage, key };
  const { json, ...header } = current;
  return { collection: storage, key, header: JSON.stringify(header), json };
}

/**
 * Every object, and the one order in which they change. Writes that arrive during a commit share
 * the next one. Readers see a write only once it is durable; `latest` lets writers look ahead.
 */
export class State {
  readonly history: History;
  readonly #store: Store;
  readonly #observer: StateObserver;
  readonly #collections: Map<string, Collection>;
  readonly #listeners = new Set<(change: Change) => void>();
  /** The last uncommitted change to each `storage/key`. */
  readonly #pending = new Map<string, Change>();
  /** The uid that holds each cluster IP and node port, uncommitted writes included. */
  readonly #claims = new Map<string, string>();
  readonly #commitWaiters: { resolve(): void; reject(error: Error): void }[] = [];
  #revision: number;
  #lastAssigned: number;
  #filling: Batch | undefined;
  #lastBatch: Promise<void> = Promise.resolve();
  #failure: Error | undefined;

  static async load(store: Store, observer: StateObserver = {}): Promise<State> {
    const collections = new Map<string, Collection>();
    const revision = await store.load(({ collection: storage, key, header, json }) => {
      const collection = collections.get(storage) ?? new Collection();
      collections.set(storage, collection);
      collection.restore(key, { ...JSON.parse(header), json });
    });
    // Revision 0 means "any" to clients, so even an empty state is past it.
    return new State(store, observer, collections, Math.max(revision, 1));
  }

  private constructor(
    store: Store,
    observer: StateObserver,
    collections: Map<string, Collection>,
    revision: number,
  ) {
    this.#store = store;
    this.#observer = observer;
    this.#collections = collections;
    this.#revision = revision;
    this.#lastAssigned = revision;
    this.history = new History(revision);
    for (const collection of collections.values()) {
      for (const object of collection.all()) this.#moveClaims(undefined, object);
    }
  }

  /** Of the last committed change. */
  get revision(): number {
    return this.#revision;
  }

  /** What the next `append` must carry. */
  get nextRevision(): number {
    return this.#lastAssigned + 1;
  }

  get isCommitting(): boolean {
    return this.#pending.size > 0;
  }

  /** Why writes are refused, if they are. */
  get failure(): Error | undefined {
    return this.#failure;
  }

  storages(): string[] {
    return [...this.#collections.keys()];
  }

  collection(storage: string): Collection {
    let collection = this.#collections.get(storage);
    if (!collection) {
      collection = new Collection();
      this.#collections.set(storage, collection);
    }
    return collection;
  }

  get(storage: string, name: ObjectName): StoredObject | undefined {
    return this.#collections.get(storage)?.get(keyOf(name));
  }

  /** The object as it will be once the writes under way are committed. */
  latest(storage: string, name: ObjectName): StoredObject | undefined {
    const change = this.#pending.get(`${storage}/${keyOf(name)}`);
    return change ? change.current : this.get(storage, name);
  }

  /** A namespace's objects as they will be once the writes under way are committed. */
  latestIn(storage: string, namespace: string): StoredObject[] {
    const committed = this.#collections.get(storage)?.inNamespace(namespace) ?? [];
    const objects = committed.filter((it) => !this.#pending.has(`${storage}/${keyOf(it)}`));
    for (const change of this.#pending.values()) {
      const { current } = change;
      if (change.storage === storage && current?.namespace === namespace) objects.push(current);
    }
    return objects;
  }

  /** The uid of the object that holds a claim. */
  holderOf(claim: string): string | undefined {
    return this.#claims.get(claim);
  }

  claims(): string[] {
    return [...this.#claims.keys()];
  }

  /** The listener runs after each commit, before its writers go on. */
  onChange(listener: (change: Change) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Stores an object, or removes it if there is none. Resolves once that is durable. */
  append(storage: string, name: ObjectName, current: StoredObject | undefined): Promise<void> {
    if (this.#failure) return Promise.reject(this.#failure);
    const key = keyOf(name);
    const previous = this.latest(storage, name);
    const change = { storage, key, revision: ++this.#lastAssigned, previous, current };
    this.#pending.set(`${storage}/${key}`, change);
    this.#moveClaims(previous, current);
    if (!this.#filling) {
      const batch = createBatch();
      this.#filling = batch;
      this.#lastBatch = this.#lastBatch.then(() => this.#commit(batch));
    }
    this.#filling.changes.push(change);
    return this.#filling.done;
  }

  /** Resolves after the next commit. Rejects once there can be none. */
  nextCommit(): Promise<void> {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => this.#commitWaiters.push({ resolve, reject }));
  }

  /** Resolves once every write appended so far is committed or has failed. */
  settled(): Promise<void> {
    return this.#lastBatch;
  }

  async close(): Promise<void> {
    this.#refuseWrites("the control plane has stopped");
    await this.settled();
    await this.#store.close();
  }

  async #commit({ changes, settle }: Batch): Promise<void> {
    // The rest of a batch of results is being handled right now, and can share this commit.
    await nextTurn();
    this.#filling = undefined;
    const first = changes[0]?.revision ?? 0;
    // After a failed commit, this one would leave a gap.
    if (first !== this.#revision + 1) return settle(this.#failure);
    const startedAt = performance.now();
    try {
      await this.#store.commit(changes.map(toRow), first + changes.length - 1);
    } catch (error) {
      this.#refuseWrites(messageOf(error));
      this.#pending.clear();
      this.#observer.onCommitFailure?.(error);
      return settle(this.#failure);
    }
    this.#observer.onCommit?.(performance.now() - startedAt);
    for (const change of changes) this.#publish(change);
    settle();
    for (const { resolve } of this.#commitWaiters.splice(0)) resolve();
  }

  #refuseWrites(why: string): void {
    this.#failure = internalError(why);
    for (const { reject } of this.#commitWaiters.splice(0)) reject(this.#failure);
  }

  #publish(change: Change): void {
    const id = `${change.storage}/${change.key}`;
    if (this.#pending.get(id) === change) this.#pending.delete(id);
    this.#revision = change.revision;
    this.history.add(change);
    this.collection(change.storage).publish(change);
    for (const listener of this.#listeners) listener(change);
  }

  #moveClaims(previous: StoredObject | undefined, current: StoredObject | undefined): void {
    for (const claim of previous?.claims ?? []) this.#claims.delete(claim);
    if (!current?.claims) return;
    for (const claim of current.claims) this.#claims.set(claim, current.uid);
  }
}
