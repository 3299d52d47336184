import { type Clock, SlipwayError, systemClock } from "@slipway/core";
import { type BackoffOptions, createBackoff } from "./backoff.js";
import { KeyQueue } from "./key-queue.js";
import { checkRange } from "./options.js";
import { Waiters, type WaitOptions } from "./waiters.js";

export type WorkQueueOptions = Readonly<{
  /** The most keys that may be queued, delayed or in work at once. Unbounded by default. */
  maxKeys?: number;
  backoff?: BackoffOptions;
  clock?: Clock;
}>;

type Delay = Readonly<{ dueAt: number; cancel: () => void }>;

/**
 * A queue of keys for controllers. A key is queued at most once and is never in work twice at once.
 * Keys are compared as a `Map` compares them.
 */
export class WorkQueue<Key extends NonNullable<unknown> = string> {
  // A key that the queue holds is in exactly one of the first three.
  readonly #queued = new KeyQueue<Key>();
  readonly #working = new Set<Key>();
  readonly #onlyDelayed = new Set<Key>();
  /** Keys in work that were added since they were taken. */
  readonly #comingBack = new Set<Key>();
  readonly #delays = new Map<Key, Delay>();
  readonly #failures = new Map<Key, number>();
  readonly #takers = new Waiters<Key | undefined>();
  readonly #drainers = new Waiters<void>();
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
    return this.#working.size;
  }

  get isShutDown(): boolean {
    return this.#isShutDown;
  }

  /** Queues a key, or, if it is in work, has it queued once it is done. Ignored after shutdown. */
  add(key: Key): void {
    if (this.#isShutDown) return;
    this.#admit(key);
    this.#request(key);
  }

  /** Adds a key after a delay. A key has one delayed add at most: the earliest. */
  addAfter(key: Key, delayMs: number): void {
    checkRange("delayMs", delayMs, -Infinity);
    if (delayMs <= 0 || this.#isShutDown) {
      this.add(key);
      return;
    }
    this.#admit(key);
    const dueAt = this.#clock.now() + delayMs;
    const earlier = this.#delays.get(key);
    if (earlier && earlier.dueAt <= dueAt) return;
    earlier?.cancel();
    const cancel = this.#clock.setTimer(delayMs, () => {
      this.#delays.delete(key);
      this.#request(key);
    });
    this.#delays.set(key, { dueAt, cancel });
    if (!this.#queued.has(key) && !this.#working.has(key)) this.#onlyDelayed.add(key);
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
    this.#queued.delete(key);
    this.#comingBack.delete(key);
    this.#dropDelay(key);
    this.#windDown();
  }

  /** Takes the front key, if there is one. The caller must call `done` with it. */
  tryTake(): Key | undefined {
    const key = this.#queued.shift();
    if (key !== undefined) this.#working.add(key);
    return key;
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
    if (!this.#working.delete(key)) {
      const message = `Cannot finish ${String(key)}: it is not in work. Call done once for each take.`;
      throw new SlipwayError("NOT_IN_WORK", message);
    }
    if (this.#comingBack.delete(key)) this.#request(key);
    else if (this.#delays.has(key)) this.#onlyDelayed.add(key);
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
    for (const key of this.#delays.keys()) this.#dropDelay(key);
    this.#windDown();
  }

  /** Shuts down, and waits until the workers have finished every key. */
  async drain({ signal }: WaitOptions = {}): Promise<void> {
    this.shutDown();
    signal?.throwIfAborted();
    if (this.#held > 0) await this.#drainers.wait(signal);
  }

  get #held(): number {
    return this.#queued.size + this.#working.size + this.#onlyDelayed.size;
  }

  #admit(key: Key): void {
    if (key === undefined || key === null) {
      // To a worker, it would look like the end of the queue.
      throw new SlipwayError("INVALID_ARGUMENT", `A key must not be ${key}.`);
    }
    if (this.#held < this.#maxKeys) return;
    if (this.#queued.has(key) || this.#working.has(key) || this.#onlyDelayed.has(key)) return;
    const message = `Cannot add ${String(key)}: the queue holds its limit of ${this.#maxKeys} keys. Add it later, or raise maxKeys.`;
    throw new SlipwayError("QUEUE_FULL", message);
  }

  #request(key: Key): void {
    if (this.#onlyDelayed.size > 0) this.#onlyDelayed.delete(key);
    if (this.#working.size > 0 && this.#working.has(key)) {
      this.#comingBack.add(key);
    } else if (this.#takers.isEmpty) {
      this.#queued.push(key);
    } else {
      this.#working.add(key);
      this.#takers.serveFirst(key);
    }
  }

  #dropDelay(key: Key): void {
    this.#delays.get(key)?.cancel();
    this.#delays.delete(key);
    this.#onlyDelayed.delete(key);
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
