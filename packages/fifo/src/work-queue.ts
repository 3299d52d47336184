import { type Clock, SlipwayError, systemClock } from "@slipway/core";
import { type BackoffOptions, createBackoff } from "./backoff.js";
import { type Linked, LinkedList } from "./linked-list.js";
import { checkRange } from "./options.js";
import { Waiters, type WaitOptions } from "./waiters.js";

export type WorkQueueOptions = Readonly<{
  /** The most keys that may be queued, delayed or in work at once. Unbounded by default. */
  maxKeys?: number;
  backoff?: BackoffOptions;
  clock?: Clock;
}>;

/** `again` is in work and added since. `idle` is held only for the sake of its delayed add. */
type State = "idle" | "queued" | "working" | "again";

interface Entry<Key> extends Linked<Entry<Key>> {
  readonly key: Key;
  state: State;
  delay: Readonly<{ dueAt: number; cancel: () => void }> | undefined;
}

/**
 * A queue of keys for controllers. A key is queued at most once and is never in work twice at once.
 * Keys are compared as a `Map` compares them.
 */
export class WorkQueue<Key extends NonNullable<unknown> = string> {
  readonly #entries = new Map<Key, Entry<Key>>();
  readonly #queued = new LinkedList<Entry<Key>>();
  readonly #failures = new Map<Key, number>();
  readonly #takers = new Waiters<Key | undefined>();
  readonly #drainers = new Waiters<void>();
  #inWork = 0;
  /** How many entries are in the state `again`. */
  #comingBack = 0;
  #isShutDown = false;

  readonly #maxKeys: number;
  readonly #backoff: (earlierFailures: number) => number;
  readonly #clock: Clock;

  constructor({ maxKeys = Infinity, backoff, clock = systemClock }: WorkQueueOptions = {}) {
    this.#maxKeys = checkRange("maxKeys", maxKeys, 1);
    this.#backoff = createBackoff(backoff);
    this.#clock = clock;
  }

  /** The number of keys that can be taken now. */
  get size(): number {
    return this.#queued.size;
  }

  /** The number of keys that are taken and not yet done. */
  get inWork(): number {
    return this.#inWork;
  }

  get isShutDown(): boolean {
    return this.#isShutDown;
  }

  /** Queues a key, or, if it is in work, has it queued once it is done. Ignored after shutdown. */
  add(key: Key): void {
    if (!this.#isShutDown) this.#request(this.#admit(key));
  }

  /** Adds a key after a delay. A key has one delayed add at most: the earliest. */
  addAfter(key: Key, delayMs: number): void {
    checkRange("delayMs", delayMs, -Infinity);
    if (this.#isShutDown) return;
    const entry = this.#admit(key);
    if (delayMs <= 0) {
      this.#request(entry);
      return;
    }
    const dueAt = this.#clock.now() + delayMs;
    if (entry.delay && entry.delay.dueAt <= dueAt) return;
    entry.delay?.cancel();
    const cancel = this.#clock.setTimer(delayMs, () => {
      entry.delay = undefined;
      this.#request(entry);
    });
    entry.delay = { dueAt, cancel };
  }

  /** Counts a failure and adds the key after its backoff, which it returns in ms. */
  retry(key: Key): number {
    const failures = this.failures(key);
    const delayMs = this.#backoff(failures);
    this.addAfter(key, delayMs);
    this.#failures.set(key, failures + 1);
    return delayMs;
  }

  /** How often the key was retried since it was last forgotten. */
  failures(key: Key): number {
    return this.#failures.get(key) ?? 0;
  }

  /** Resets the key's backoff. Call it on success, or on giving up. */
  forget(key: Key): void {
    this.#failures.delete(key);
  }

  /** Withdraws every add of the key, delayed or not, and forgets it. Work in hand goes on. */
  cancel(key: Key): void {
    this.forget(key);
    const entry = this.#entries.get(key);
    if (!entry) return;
    if (entry.state === "queued") {
      this.#queued.remove(entry);
      entry.state = "idle";
    } else if (entry.state === "again") {
      this.#comingBack--;
      entry.state = "working";
    }
    this.#dropDelay(entry);
    this.#windDown();
  }

  /** Takes the front key, if there is one. The caller must call `done` with it. */
  tryTake(): Key | undefined {
    const entry = this.#queued.first;
    if (!entry) return undefined;
    this.#queued.remove(entry);
    entry.state = "working";
    this.#inWork++;
    return entry.key;
  }

  /** Like `tryTake`, but waits. Gives undefined once the queue is shut down and has run dry. */
  take(options?: WaitOptions): Promise<Key | undefined> {
    const signal = options?.signal;
    if (signal?.aborted) return Promise.reject(signal.reason);
    if (this.size > 0 || this.#hasRunDry()) return Promise.resolve(this.tryTake());
    return this.#takers.wait(signal);
  }

  /** Ends the work on a key. */
  done(key: Key): void {
    const entry = this.#entries.get(key);
    if (entry?.state !== "working" && entry?.state !== "again") {
      const message = `Cannot finish ${String(key)}: it is not in work. Call done once for each take.`;
      throw new SlipwayError("NOT_IN_WORK", message);
    }
    this.#inWork--;
    const comesBack = entry.state === "again";
    entry.state = "idle";
    if (comesBack) {
      this.#comingBack--;
      this.#request(entry);
    } else if (!entry.delay) {
      this.#entries.delete(key);
    }
    this.#windDown();
  }

  /** Takes keys for a `for await` loop. A key is done when the loop's body ends, however it ends. */
  async *consume(options?: WaitOptions): AsyncGenerator<Key, void, void> {
    for (let key = await this.take(options); key !== undefined; key = await this.take(options)) {
      try {
        yield key;
      } finally {
        this.done(key);
      }
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<Key, void, void> {
    return this.consume();
  }

  /** Ignores adds from now on and drops the delayed ones. Keys added so far are still handed out. */
  shutDown(): void {
    this.#isShutDown = true;
    for (const entry of this.#entries.values()) this.#dropDelay(entry);
    this.#windDown();
  }

  /** Shuts down, and waits until the workers have finished every key. */
  async drain({ signal }: WaitOptions = {}): Promise<void> {
    this.shutDown();
    signal?.throwIfAborted();
    if (this.#entries.size > 0) await this.#drainers.wait(signal);
  }

  #admit(key: Key): Entry<Key> {
    const known = this.#entries.get(key);
    if (known) return known;
    if (this.#entries.size >= this.#maxKeys) {
      const message = `Cannot add ${String(key)}: the queue holds its limit of ${this.#maxKeys} keys. Add it later, or raise maxKeys.`;
      throw new SlipwayError("QUEUE_FULL", message);
    }
    const entry: Entry<Key> = {
      key,
      state: "idle",
      delay: undefined,
      previous: undefined,
      next: undefined,
    };
    this.#entries.set(key, entry);
    return entry;
  }

  #request(entry: Entry<Key>): void {
    if (entry.state === "working") {
      entry.state = "again";
      this.#comingBack++;
    } else if (entry.state === "idle" && this.#takers.isEmpty) {
      entry.state = "queued";
      this.#queued.push(entry);
    } else if (entry.state === "idle") {
      entry.state = "working";
      this.#inWork++;
      this.#takers.serveFirst(entry.key);
    }
  }

  #dropDelay(entry: Entry<Key>): void {
    entry.delay?.cancel();
    entry.delay = undefined;
    if (entry.state === "idle") this.#entries.delete(entry.key);
  }

  #hasRunDry(): boolean {
    return this.#isShutDown && this.size === 0 && this.#comingBack === 0;
  }

  #windDown(): void {
    if (!this.#hasRunDry()) return;
    this.#takers.serveAll(undefined);
    if (this.#entries.size === 0) this.#drainers.serveAll();
  }
}
