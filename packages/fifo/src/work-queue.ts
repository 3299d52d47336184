import { type Clock, checkOptions, SlipwayError, systemClock } from "@slipway/core";
import { type BackoffOptions, createBackoff } from "./backoff.js";
import { KeyQueue } from "./key-queue.js";
import { checkRange, identify, type KeyOptions } from "./options.js";
import { liveSignal, Waiters, type WaitOptions } from "./waiters.js";

export type WorkQueueOptions = Readonly<{
  /** The most keys that may be queued, delayed or in work at once. Unbounded by default. */
  maxKeys?: number;
  backoff?: BackoffOptions;
  clock?: Clock;
}>;

type Delay = Readonly<{ dueAt: number; cancel: () => void }>;

/** What `idOf` gives for a key, or else the key itself. */
type Id = unknown;

/**
 * A queue of keys for controllers. A key is queued at most once and is never in work twice at once.
 * Keys are compared as a `Map` compares them, unless `idOf` is given.
 */
export class WorkQueue<Key extends NonNullable<unknown> = string> {
  // A key that the queue holds is in exactly one of the first three.
  readonly #queued = new KeyQueue<Id>();
  readonly #working = new Set<Id>();
  readonly #onlyDelayed = new Set<Id>();
  /** Keys in work that were added since they were taken. */
  readonly #comingBack = new Set<Id>();
  readonly #delays = new Map<Id, Delay>();
  readonly #failures = new Map<Id, number>();
  /** With `idOf`: for each id that is held, the key that was added last. */
  readonly #keys = new Map<Id, Key>();
  readonly #takers = new Waiters<Key | undefined>();
  readonly #drainers = new Waiters<void>();
  #isShutDown = false;

  readonly #idOf: KeyOptions<Key>["idOf"];
  readonly #maxKeys: number;
  readonly #backoff: (earlierFailures: number) => number;
  readonly #clock: Clock;

  constructor(options: WorkQueueOptions & KeyOptions<Key> = {}) {
    checkOptions(options, { idOf: "function", clock: "clock" });
    const { idOf, maxKeys = Infinity, backoff, clock = systemClock } = options;
    this.#idOf = idOf;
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
    return this.#working.size;
  }

  get isShutDown(): boolean {
    return this.#isShutDown;
  }

  /** Queues a key, or, if it is in work, has it queued once it is done. Ignored after shutdown. */
  add(key: Key): void {
    if (this.#isShutDown) return;
    this.#request(this.#admit(key));
  }

  /** Adds a key after a delay. A key has one delayed add at most: the earliest. */
  addAfter(key: Key, delayMs: number): void {
    checkRange("delayMs", delayMs, -Infinity);
    if (delayMs <= 0 || this.#isShutDown) {
      this.add(key);
      return;
    }
    const id = this.#admit(key);
    const dueAt = this.#clock.now() + delayMs;
    const earlier = this.#delays.get(id);
    if (earlier && earlier.dueAt <= dueAt) return;
    earlier?.cancel();
    const cancel = this.#clock.setTimer(delayMs, () => {
      this.#delays.delete(id);
      this.#request(id);
    });
    this.#delays.set(id, { dueAt, cancel });
    if (!this.#queued.has(id) && !this.#working.has(id)) this.#onlyDelayed.add(id);
  }

  /** Counts a failure and adds the key after its backoff, which it returns in ms. */
  retry(key: Key): number {
    const failures = this.failures(key);
    const delayMs = this.#backoff(failures);
    this.addAfter(key, delayMs);
    this.#failures.set(identify(key, this.#idOf), failures + 1);
    return delayMs;
  }

  /** How often the key was retried since it was last forgotten. */
  failures(key: Key): number {
    return this.#failures.get(identify(key, this.#idOf)) ?? 0;
  }

  /** Resets the key's backoff. Call it on success, or on giving up. */
  forget(key: Key): void {
    this.#failures.delete(identify(key, this.#idOf));
  }

  /** Withdraws every add of the key, delayed or not, and forgets it. Work in hand goes on. */
  cancel(key: Key): void {
    const id = identify(key, this.#idOf);
    this.#failures.delete(id);
    this.#queued.delete(id);
    this.#comingBack.delete(id);
    this.#dropDelay(id);
    this.#windDown();
  }

  /** Takes the front key, if there is one. The caller must call `done` with it. */
  tryTake(): Key | undefined {
    const id = this.#queued.shift();
    return id === undefined ? undefined : this.#handOut(id);
  }

  /** Like `tryTake`, but waits. Gives undefined once the queue is shut down and has run dry. */
  take(options?: WaitOptions): Promise<Key | undefined> {
    // An async function would cost each waiter two more turns.
    try {
      const signal = liveSignal(options);
      if (this.size > 0 || this.#hasRunDry()) return Promise.resolve(this.tryTake());
      return this.#takers.wait(signal);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Ends the work on a key. */
  done(key: Key): void {
    const id = identify(key, this.#idOf);
    if (!this.#working.delete(id)) {
      const message = `Cannot finish ${String(id)}: it is not in work. Call done once for each take.`;
      throw new SlipwayError("NOT_IN_WORK", message);
    }
    if (this.#comingBack.delete(id)) this.#request(id);
    else if (this.#delays.has(id)) this.#onlyDelayed.add(id);
    else this.#dropKeyIfIdle(id);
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
    for (const id of this.#delays.keys()) this.#dropDelay(id);
    this.#windDown();
  }

  /** Shuts down, and waits until the workers have finished every key. */
  async drain(options?: WaitOptions): Promise<void> {
    this.shutDown();
    const signal = liveSignal(options);
    if (this.#held > 0) await this.#drainers.wait(signal);
  }

  get #held(): number {
    return this.#queued.size + this.#working.size + this.#onlyDelayed.size;
  }

  #admit(key: Key): Id {
    if (key === undefined || key === null) {
      // To a worker, it would look like the end of the queue.
      throw new SlipwayError("INVALID_ARGUMENT", `A key must not be ${key}.`);
    }
    const id = identify(key, this.#idOf);
    if (this.#maxKeys !== Infinity && this.#held >= this.#maxKeys && !this.#holds(id)) {
      const message = `Cannot add ${String(id)}: the queue holds its limit of ${this.#maxKeys} keys. Add it later, or raise maxKeys.`;
      throw new SlipwayError("QUEUE_FULL", message);
    }
    if (this.#idOf) this.#keys.set(id, key);
    return id;
  }

  #request(id: Id): void {
    if (this.#onlyDelayed.size > 0) this.#onlyDelayed.delete(id);
    if (this.#working.size > 0 && this.#working.has(id)) {
      this.#comingBack.add(id);
    } else if (this.#takers.isEmpty) {
      this.#queued.push(id);
    } else {
      this.#takers.serveFirst(this.#handOut(id));
    }
  }

  #dropDelay(id: Id): void {
    this.#delays.get(id)?.cancel();
    this.#delays.delete(id);
    this.#onlyDelayed.delete(id);
    this.#dropKeyIfIdle(id);
  }

  #handOut(id: Id): Key {
    this.#working.add(id);
    return (this.#idOf ? this.#keys.get(id) : id) as Key;
  }

  #holds(id: Id): boolean {
    return this.#queued.has(id) || this.#working.has(id) || this.#onlyDelayed.has(id);
  }

  #dropKeyIfIdle(id: Id): void {
    if (this.#idOf && !this.#holds(id)) this.#keys.delete(id);
  }

  #hasRunDry(): boolean {
    return this.#isShutDown && this.size === 0 && this.#comingBack.size === 0;
  }

  #windDown(): void {
    if (!this.#hasRunDry()) return;
    this.#takers.serveAll(undefined);
    if (this.#held === 0) this.#drainers.serveAll();
  }
}
