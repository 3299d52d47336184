import { type Change, isInScope, type Subscriber } from "../state/collection.js";
import type { State } from "../state/state.js";
import { atRevision, type StoredObject } from "../stored-object.js";
import { needsConversion } from "../task-client.js";
import { chunks } from "./chunks.js";
import { isMetadata, matchesFields } from "./field-selector.js";
import type { Presenter } from "./presenter.js";
import { parseRevision, type Query } from "./query.js";

export type ObjectEvent = Readonly<{
  type: "ADDED" | "MODIFIED" | "DELETED";
  object: StoredObject;
}>;
export type Bookmark = Readonly<{ type: "BOOKMARK"; revision: number; endsInitialEvents: boolean }>;
export type EngineEvent = ObjectEvent | Bookmark;

export type WatchStart = Readonly<{
  resourceVersion?: string;
  /** By default, the current objects come first only if no version is given. */
  sendInitialEvents?: boolean;
}>;

/** Past either of these a watcher is closed. It can resume from the last event that it read. */
const MAX_BACKLOG_EVENTS = 20_000;
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;

/** A change whose labels are known to matter. `before` or `after` is absent if it is out of scope. */
type Transition = Readonly<{ revision: number; before?: StoredObject; after?: StoredObject }>;

function bytesOf(item: Transition | Bookmark): number {
  return "type" in item ? 0 : ((item.after ?? item.before)?.json.length ?? 0);
}

let watchCount = 0;

/** One watcher's events, in commit order and never merged. Read them once, then `end` it. */
export class Watch implements Subscriber {
  readonly namespace: string;
  /** Tells this watch from the others in the label index. */
  readonly name = String(++watchCount);
  onEnd: (() => void) | undefined;
  readonly #state: State;
  readonly #presenter: Presenter;
  readonly #query: Query;
  readonly #nameTerms: Query["fields"];
  readonly #unsubscribe: () => void;
  #backlog: (Transition | Bookmark)[] = [];
  #backlogEvents = 0;
  #backlogBytes = 0;
  /** While there are any, events stay queued. */
  readonly #holders = new Set<object>();
  #hasEnded = false;
  #failure: Error | undefined;
  #wake = (): void => {};

  /** Throws `Expired` if the start is older than the kept history. */
  constructor(state: State, presenter: Presenter, query: Query, start: WatchStart) {
    this.namespace = query.namespace;
    this.#state = state;
    this.#presenter = presenter;
    this.#query = query;
    this.#nameTerms = query.fields.filter(({ field }) => isMetadata(field));

    const { storage } = query.endpoint.resource;
    const collection = state.collection(storage);
    const from = parseRevision(start.resourceVersion, state.revision);
    // What is queued here is in memory already, so it does not count against the watcher.
    if (start.sendInitialEvents ?? from === 0) {
      for (const after of collection.select(query)) {
        this.#backlog.push({ revision: after.revision, after });
      }
    } else if (from !== 0) {
      for (const { revision, previous, current } of state.history.since(storage, from)) {
        const before = isInScope(previous, query) ? previous : undefined;
        const after = isInScope(current, query) ? current : undefined;
        if (before || after) this.#backlog.push({ revision, before, after });
      }
    }
    this.#unsubscribe = collection.subscribe(this, query.labels);
  }

  notify(
    { revision, previous, current }: Change,
    matchedBefore: boolean,
    matchesNow: boolean,
  ): void {
    const object = (current ?? previous) as StoredObject;
    if (!matchesFields(object, this.#nameTerms)) return;
    const before = matchedBefore ? previous : undefined;
    this.#backlog.push({ revision, before, after: matchesNow ? current : undefined });
    this.#backlogBytes += object.json.length;
    if (++this.#backlogEvents > MAX_BACKLOG_EVENTS || this.#backlogBytes > MAX_BACKLOG_BYTES) {
      this.#backlog = [];
      this.end();
    }
    this.#wake();
  }

  /** Queues a promise that nothing up to the current revision is missing before it. */
  bookmark({ endsInitialEvents = false } = {}): void {
    if (this.#hasEnded) return;
    this.#backlog.push({ type: "BOOKMARK", revision: this.#state.revision, endsInitialEvents });
    this.#wake();
  }

  /** Takes no more changes. Those already queued are still delivered. */
  end(): void {
    this.#hasEnded = true;
    this.#unsubscribe();
    this.onEnd?.();
    this.#wake();
  }

  /** Ends it as a broken connection would: what is queued is lost. Its reader gets the error, if any. */
  cutOff(failure?: Error): void {
    this.#backlog = [];
    this.#failure = failure;
    this.end();
  }

  /** Keeps events back until each holder has released it. If it ends first, they are lost. */
  hold(holder: object): void {
    this.#holders.add(holder);
  }

  release(holder: object): void {
    if (this.#holders.delete(holder)) this.#wake();
  }

  /** The revision of the oldest event that is being held back. */
  get waitingSince(): number | undefined {
    return this.#holders.size > 0 && !this.#hasEnded ? this.#backlog[0]?.revision : undefined;
  }

  /** The events in the endpoint's version, as many at a time as are waiting. */
  async *batches(): AsyncGenerator<EngineEvent[]> {
    for (;;) {
      if (this.#failure) throw this.#failure;
      if (this.#backlog.length === 0 || this.#holders.size > 0) {
        if (this.#hasEnded) return;
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
        continue;
      }
      const waiting = this.#backlog;
      this.#backlog = [];
      this.#backlogEvents = 0;
      this.#backlogBytes = 0;
      for (const chunk of chunks(waiting, bytesOf)) {
        const events: EngineEvent[] = [];
        for (const item of chunk) {
          const event = "type" in item ? item : await this.#eventFor(item);
          if (event) events.push(event);
        }
        if (events.length > 0) yield events;
      }
    }
  }

  async #eventFor({ revision, before, after }: Transition): Promise<ObjectEvent | undefined> {
    const current = await this.#selected(after);
    const hasOwnFields = this.#query.fields.length > this.#nameTerms.length;
    const previous = current && !hasOwnFields ? before : await this.#selected(before);
    if (current) return { type: previous ? "MODIFIED" : "ADDED", object: current };
    // An object that is gone, or has left the selection, shows its last state at the new revision.
    return previous && { type: "DELETED", object: atRevision(previous, previous.json, revision) };
  }

  async #selected(stored: StoredObject | undefined): Promise<StoredObject | undefined> {
    if (!stored) return undefined;
    const { endpoint, fields } = this.#query;
    const isAsStored = !needsConversion(stored, endpoint);
    const object = isAsStored ? stored : await this.#presenter.convertOne(endpoint, stored);
    return matchesFields(object, fields) ? object : undefined;
  }
}
