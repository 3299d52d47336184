// The lock rests on three rules. Its holder renews it every three seconds. The holder starts no write
// unless it sent a good renewal under ten seconds ago. A waiter takes the lock only after seeing it
// unchanged for fifteen. Each side measures on its own clock, and every write of the record is conditional.
import { type Clock, SlipwayError, sleep } from "@slipway/core";
import { isStale, type RecordStore, type Snapshot } from "./record-store.js";
import { isSpent, type Lock, type RecordContent } from "./state.js";

const RENEW_EVERY_MS = 3000;
const TRUSTED_FOR_MS = 10_000;
export const LAPSES_AFTER_MS = 15_000;
/** How long a run that has timed out or been interrupted may take to say so in its record. */
const GRACE_MS = 10_000;

const VANISHED = new SlipwayError("LOCK_LOST", "The record has gone with its Namespace.");

export type Edit = (content: RecordContent) => RecordContent;

type Acquisition = Readonly<{
  snapshot: Snapshot & { lock: Lock };
  /** When the write that took the lock was sent. */
  sentAt: number;
  clock: Clock;
  /** The run's own. */
  signal: AbortSignal;
  onLost: (error: SlipwayError) => void;
}>;

/** A record whose lock this run holds. */
export class HeldRecord {
  readonly #store: RecordStore;
  readonly #acquisition: Acquisition;
  /** It outlasts the run's signal, since a run that has ended must still say how. */
  readonly #holding = new AbortController();
  #snapshot: Snapshot;
  #renewedAt: number;
  #renewals = 0;
  #lastWrite: Promise<unknown> = Promise.resolve();
  #mayVanish = false;

  constructor(store: RecordStore, acquisition: Acquisition) {
    this.#store = store;
    this.#acquisition = acquisition;
    this.#snapshot = acquisition.snapshot;
    this.#renewedAt = acquisition.sentAt;
    void this.#keepRenewing();
  }

  get content(): RecordContent {
    return this.#snapshot.content;
  }

  /** Aborts once the lock is given up or lost. */
  get signal(): AbortSignal {
    return this.#holding.signal;
  }

  /** Each write renews the lock too. */
  update(edit: Edit): Promise<void> {
    return this.#inTurn(() => this.#write(edit(this.content), this.signal));
  }

  /** Resolves while it is safe to write to the cluster. Rejects if the lock has been lost. */
  async confirm(): Promise<void> {
    this.signal.throwIfAborted();
    while (this.#age() >= TRUSTED_FOR_MS) {
      await this.#inTurn(async () => this.#age() >= TRUSTED_FOR_MS && this.#renew());
    }
  }

  /** The record's own Namespace is about to be deleted, which will take the record along. */
  expectToVanish(): void {
    this.#mayVanish = true;
  }

  /** Does the last work under the lock, stores its edit, and gives the lock up. */
  async release(lastWork: () => Promise<Edit>): Promise<void> {
    const { clock, signal } = this.#acquisition;
    const giveUp = (): void => this.#holding.abort(signal.reason);
    const startGrace = (): void =>
      void sleep(GRACE_MS, { clock, signal: this.signal }).then(giveUp, () => {});
    if (signal.aborted) startGrace();
    else signal.addEventListener("abort", startGrace, { signal: this.signal });
    try {
      const edit = await lastWork();
      await this.#inTurn(async () => {
        await this.#unlock(edit(this.content));
        this.#holding.abort();
      });
    } catch (error) {
      if (this.signal.reason !== VANISHED) throw error;
    } finally {
      this.#holding.abort();
    }
  }

  #age(): number {
    return this.#acquisition.clock.now() - this.#renewedAt;
  }

  async #keepRenewing(): Promise<void> {
    const waiting = { clock: this.#acquisition.clock, signal: this.signal };
    while (!this.signal.aborted) {
      // After a failure the next is soon due, and `confirm` holds writes back until one succeeds.
      await sleep(RENEW_EVERY_MS, waiting)
        .then(() => this.#inTurn(() => this.#renew()))
        .catch(() => {});
    }
  }

  /** One that stalls is dropped in time for another, over a new connection, to keep the lock. */
  async #renew(): Promise<void> {
    const stalled = new AbortController();
    const cancelTimer = this.#acquisition.clock.setTimer(RENEW_EVERY_MS * 2, () => stalled.abort());
    try {
      await this.#write(this.content, AbortSignal.any([this.signal, stalled.signal]));
    } catch (error) {
      if (!stalled.signal.aborted) throw error;
    } finally {
      cancelTimer();
    }
  }

  #inTurn<T>(write: () => Promise<T>): Promise<T> {
    const result = this.#lastWrite.then(() => {
      this.signal.throwIfAborted();
      return write();
    });
    this.#lastWrite = result.catch(() => {});
    return result;
  }

  async #write(content: RecordContent, signal: AbortSignal): Promise<void> {
    const isDone = await this.#whileOurs(signal, async () => {
      const sentAt = this.#acquisition.clock.now();
      const lock = { ...this.#acquisition.snapshot.lock, renewals: ++this.#renewals };
      this.#snapshot = await this.#store.write(this.#snapshot, { content, lock }, { signal });
      this.#renewedAt = sentAt;
    });
    if (!isDone) throw this.#lose();
  }

  async #unlock(content: RecordContent): Promise<void> {
    const calls = { signal: this.signal };
    let wasOursWhenSent = false;
    const isDone = await this.#whileOurs(this.signal, async () => {
      wasOursWhenSent = this.#age() < TRUSTED_FOR_MS;
      if (isSpent(content)) await this.#store.delete(this.#snapshot, calls);
      else await this.#store.write(this.#snapshot, { content }, calls);
    });
    this.#snapshot = { ...this.#snapshot, content };
    // If nobody could have taken the lock yet, it is gone because our write arrived and its reply did not.
    if (!isDone && !wasOursWhenSent) throw this.#lose();
  }

  /** A lost reply, or someone's new label, makes our copy stale too. False if the lock is not ours. */
  async #whileOurs(signal: AbortSignal, write: () => Promise<void>): Promise<boolean> {
    for (;;) {
      try {
        await write();
        return true;
      } catch (error) {
        if (!isStale(error, this.#snapshot)) throw error;
        const found = await this.#store.read({ signal });
        if (found?.lock?.id !== this.#acquisition.snapshot.lock.id) return false;
        this.#snapshot = { ...this.#snapshot, metadata: found.metadata };
      }
    }
  }

  #lose(): SlipwayError {
    const message = `The lock in ${this.#store.title} was lost: another run took it, or the record was deleted.`;
    const error = this.#mayVanish ? VANISHED : new SlipwayError("LOCK_LOST", message);
    this.#holding.abort(error);
    if (!this.#mayVanish) this.#acquisition.onLost(error);
    return error;
  }
}
