import {
  type Clock,
  checkIterable,
  checkOptions,
  invalidArgument,
  SlipwayError,
  systemClock,
} from "@slipway/core";
import { deepCopy } from "./copy.js";
import { type Linked, LinkedList } from "./linked-list.js";
import { checkRange, identify, type KeyOptions } from "./options.js";
import { liveSignal, Waiters, type WaitOptions } from "./waiters.js";

/** What happened to a key, and so the state that it is in. The first two mean "in the queue". */
export type FifoEventKind = "added" | "updated" | "popped" | "deleted";

export type FifoEvent<Key, Value> = Readonly<{ kind: FifoEventKind; key: Key; value: Value }>;

export type HistoricalFifoOptions<Key, Value> = KeyOptions<Key> &
  Readonly<{
    keyOf: (value: Value) => Key;
    /** Hears of every change, in order, once the operation is complete. It may call the queue. */
    onEvent?: (event: FifoEvent<Key, Value>) => void;
    /** How long popped and deleted keys are remembered. Default 5 minutes; may be `Infinity`. */
    lingerMs?: number;
    /** Copies a value on its way in or out. Default: a deep copy. */
    copy?: (value: Value) => Value;
    clock?: Clock;
  }>;

interface Entry<Key, Value> extends Linked<Entry<Key, Value>> {
  readonly id: unknown;
  readonly key: Key;
  /** Replaced, never changed in place, so an undelivered event can share it. */
  value: Value;
  state: FifoEventKind;
  /** The last instant at which a popped or deleted key is remembered. */
  lingersUntil: number;
}

const STATES: readonly FifoEventKind[] = ["added", "updated", "popped", "deleted"];
const DEFAULT_LINGER_MS = 5 * 60_000;

function isLive({ state }: { state: FifoEventKind }): boolean {
  return state === "added" || state === "updated";
}

/** A keyed queue that coalesces writes, and remembers for a while what became of each key. */
export class HistoricalFifo<Key, Value> {
  /** Each entry is also in exactly one of the two lists. */
  readonly #entries = new Map<unknown, Entry<Key, Value>>();
  readonly #live = new LinkedList<Entry<Key, Value>>();
  /** In the order of expiry, since all linger equally long. */
  readonly #history = new LinkedList<Entry<Key, Value>>();
  readonly #waiters = new Waiters<Value | undefined>();
  readonly #undelivered: FifoEvent<Key, Value>[] = [];
  #isDelivering = false;

  /** The key under which a value is, or would be, stored. */
  readonly keyOf: (value: Value) => Key;
  readonly #idOf: KeyOptions<Key>["idOf"];
  readonly #onEvent: ((event: FifoEvent<Key, Value>) => void) | undefined;
  readonly #lingerMs: number;
  readonly #copy: (value: Value) => Value;
  readonly #clock: Clock;

  constructor(options: HistoricalFifoOptions<Key, Value>) {
    checkOptions(options, {
      idOf: "function",
      onEvent: "function",
      copy: "function",
      clock: "clock",
    });
    if (typeof options?.keyOf !== "function")
      throw invalidArgument("keyOf", "a function", options?.keyOf);
    this.keyOf = options.keyOf;
    this.#idOf = options.idOf;
    this.#onEvent = options.onEvent;
    this.#lingerMs = checkRange("lingerMs", options.lingerMs ?? DEFAULT_LINGER_MS, 0);
    this.#copy = options.copy ?? deepCopy;
    this.#clock = options.clock ?? systemClock;
  }

  /** The number of keys in the queue. */
  get size(): number {
    return this.#live.size;
  }

  /** Queues a value. If its key is queued already, replaces the value and keeps the place. */
  add(value: Value): void {
    this.#forgetExpired();
    this.#write(this.#checkedKeyOf(value), this.#copy(value));
    this.#complete();
  }

  /** The same as `add`. */
  update(value: Value): void {
    this.add(value);
  }

  /** Turns a queued or popped key into a tombstone. Returns false for any other key. */
  delete(key: Key): boolean {
    const entry = this.#remembered(key);
    if (!entry || entry.state === "deleted") return false;
    this.#retire(entry, "deleted");
    this.#complete();
    return true;
  }

  /** Makes the values the whole content, in their order. Keys that are missing are deleted. */
  replace(values: Iterable<Value>): void {
    // Whatever can throw comes first, so that a failure changes nothing.
    checkIterable("values", values);
    const listed = new Map<unknown, [Key, Value]>();
    for (const value of values) {
      const key = this.#checkedKeyOf(value);
      listed.set(identify(key, this.#idOf), [key, this.#copy(value)]);
    }
    this.#forgetExpired();
    for (const entry of this.#entries.values()) {
      if (entry.state !== "deleted" && !listed.has(entry.id)) this.#retire(entry, "deleted");
    }
    for (const [key, value] of listed.values()) {
      const entry = this.#write(key, value);
      this.#live.remove(entry);
      this.#live.push(entry);
    }
    this.#complete();
  }

  /** Does nothing. It is here for callers that expect the methods of a Kubernetes store. */
  resync(): void {}

  /** Takes the front value, or gives undefined if the queue is empty. */
  tryPop(): Value | undefined {
    const entry = this.#live.first;
    if (!entry) return undefined;
    const value = this.#take(entry);
    this.#complete();
    return value;
  }

  /** Takes the front value, waiting for one if need be. */
  async pop(options?: WaitOptions): Promise<Value> {
    const signal = liveSignal(options);
    // Without a time limit, a waiter is only ever served a value.
    return (this.size > 0 ? this.tryPop() : this.#waiters.wait(signal)) as Value | Promise<Value>;
  }

  /** Like `pop`, but gives undefined once the time is up. */
  async popWithin(timeoutMs: number, options?: WaitOptions): Promise<Value | undefined> {
    checkRange("timeoutMs", timeoutMs, 0);
    const signal = liveSignal(options);
    if (this.size > 0) return this.tryPop();
    return this.#waiters.wait(signal, (giveUp) =>
      this.#clock.setTimer(timeoutMs, () => giveUp(undefined)),
    );
  }

  /** The queued value of a key. */
  get(key: Key): Value | undefined {
    const entry = this.#entries.get(identify(key, this.#idOf));
    return entry && isLive(entry) ? this.#copy(entry.value) : undefined;
  }

  /** The queued value that has the same key as this one. */
  getByValue(value: Value): Value | undefined {
    return this.get(this.#checkedKeyOf(value));
  }

  /** Whether the key is remembered, and in one of the states. */
  poll(key: Key, states: Iterable<FifoEventKind>): boolean {
    checkIterable("states", states);
    const listed = [...states];
    for (const state of listed) {
      if (!STATES.includes(state))
        throw invalidArgument("A state", `one of ${STATES.join(", ")}`, state);
    }
    const entry = this.#remembered(key);
    return entry !== undefined && listed.includes(entry.state);
  }

  /** A snapshot of the queued values. */
  values(): Value[] {
    return this.#live.toArray().map(({ value }) => this.#copy(value));
  }

  /** A snapshot of the queued keys. */
  keys(): Key[] {
    return this.#live.toArray().map(({ key }) => key);
  }

  keySet(): Set<Key> {
    return new Set(this.keys());
  }

  /** Goes through a snapshot of the queued values, and takes none. */
  [Symbol.iterator](): IterableIterator<Value> {
    return this.values().values();
  }

  /** Without these checks, all values would share one place, or none ever would. */
  #checkedKeyOf(value: Value): Key {
    const key = this.keyOf(value);
    if (key === undefined) throw invalidArgument("What keyOf returns", "a key", key);
    if (typeof key !== "object" || this.#idOf || key === this.keyOf(value)) return key;
    const message =
      "keyOf returns a new object each time, so no two keys are equal. Pass idOf too.";
    throw new SlipwayError("INVALID_ARGUMENT", message);
  }

  #write(key: Key, value: Value): Entry<Key, Value> {
    const id = identify(key, this.#idOf);
    let entry = this.#entries.get(id);
    if (entry && isLive(entry)) {
      entry.state = "updated";
    } else {
      if (entry) this.#history.remove(entry);
      entry = {
        id,
        key,
        value,
        state: "added",
        lingersUntil: 0,
        previous: undefined,
        next: undefined,
      };
      this.#entries.set(id, entry);
      this.#live.push(entry);
    }
    entry.value = value;
    this.#record(entry);
    return entry;
  }

  #take(entry: Entry<Key, Value>): Value {
    const value = this.#copy(entry.value);
    this.#retire(entry, "popped");
    return value;
  }

  #retire(entry: Entry<Key, Value>, state: "popped" | "deleted"): void {
    (isLive(entry) ? this.#live : this.#history).remove(entry);
    entry.state = state;
    const now = this.#clock.now();
    entry.lingersUntil = now + this.#lingerMs;
    this.#history.push(entry);
    this.#record(entry);
    this.#forgetBefore(now);
  }

  #remembered(key: Key): Entry<Key, Value> | undefined {
    this.#forgetExpired();
    return this.#entries.get(identify(key, this.#idOf));
  }

  /** Expiry needs no timer, which would keep the process alive: whatever could see it runs this. */
  #forgetExpired(): void {
    if (this.#history.first) this.#forgetBefore(this.#clock.now());
  }

  #forgetBefore(now: number): void {
    while (this.#history.first && this.#history.first.lingersUntil < now) {
      this.#entries.delete(this.#history.first.id);
      this.#history.remove(this.#history.first);
    }
  }

  #record({ state, key, value }: Entry<Key, Value>): void {
    if (this.#onEvent) this.#undelivered.push({ kind: state, key, value });
  }

  /** Ends an operation: serves waiters, then tells the listener. */
  #complete(): void {
    while (this.#live.first && !this.#waiters.isEmpty) {
      this.#waiters.serveFirst(this.#take(this.#live.first));
    }
    // Events caused by the listener join the list that the outer call is going through.
    if (this.#isDelivering || this.#undelivered.length === 0) return;
    this.#isDelivering = true;
    for (const event of this.#undelivered) this.#deliver(event);
    this.#undelivered.length = 0;
    this.#isDelivering = false;
  }

  #deliver(event: FifoEvent<Key, Value>): void {
    try {
      this.#onEvent?.({ ...event, value: this.#copy(event.value) });
    } catch (error) {
      // Thrown at the caller, it would lose a popped value. So it is uncaught, as with EventTarget.
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}
