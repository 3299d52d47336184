import type { Running } from "@slipway/controller";
import { SlipwayError, sleep } from "@slipway/core";
import type { Embedded } from "../control-plane/embedded.js";
import { unfinishedWork, untilIdle } from "../control-plane/idle.js";
import { realClock } from "../conventions/real-time.js";
import type { VirtualClock } from "../conventions/virtual-clock.js";
import type { Server } from "../server/server.js";
import {
  badUsage,
  checkFields,
  DURATION,
  type Duration,
  millisecondsOf,
  SIGNAL,
  wholeNumber,
} from "./checks.js";
import type { SettleOptions } from "./control-plane.js";
import type { Traffic } from "./requests/traffic.js";
import { WriteCounter } from "./write-counter.js";

const EXPECTED = {
  quietFor: DURATION,
  timeout: DURATION,
  maxWrites: wholeNumber(1),
  signal: SIGNAL,
};
const QUIET_MS = 250;
const TIMEOUT_MS = 30_000;
const MAX_WRITES = 100;

type Parts = Readonly<{
  embedded: Embedded;
  server: Server;
  traffic: Traffic;
  virtualClock: VirtualClock | undefined;
  /** The run of the user's controllers, if there is one now. */
  hosted(): Readonly<{ user: string; running: Running }> | undefined;
}>;

/** Knows when nothing is left to do: by the control plane, the hosted controllers, or clients over HTTP. */
export class Settler {
  readonly #parts: Parts;
  /** The revision at which clients over HTTP were last seen to stay quiet. */
  #quietAt = 0;
  #nudge: (() => boolean) | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async settle(options: SettleOptions = {}): Promise<void> {
    checkFields(options, "settled()", EXPECTED);
    const { embedded, traffic } = this.#parts;
    const { timeout = TIMEOUT_MS, maxWrites = MAX_WRITES, signal } = options;
    const deadline = realClock.now() + millisecondsOf(timeout, "timeout");
    const counter = new WriteCounter(maxWrites);
    const unsubscribe = embedded.engine.state.onChange(counter.onChange);
    traffic.listeners.add(counter.onRequest);
    const isLate = () => realClock.now() > deadline;
    const isBusy = (): boolean => {
      signal?.throwIfAborted();
      if (counter.failure) throw counter.failure;
      const work = this.#work();
      if (work && isLate()) throw late(timeout, work);
      return work !== undefined;
    };
    try {
      for (;;) {
        await untilIdle(isBusy);
        if (!this.#setsGoing() && (await this.#staysQuiet(options))) return;
        if (isLate()) throw late(timeout, "writes or timers keep coming");
      }
    } finally {
      unsubscribe();
      traffic.listeners.delete(counter.onRequest);
    }
  }

  /** Fires each timer that is due by then, in order, and settles before the next. */
  async advance(duration: Duration, options?: SettleOptions): Promise<void> {
    const { virtualClock: clock } = this.#parts;
    const elapsedMs = millisecondsOf(duration, "The argument of advance()");
    if (!clock) throw badUsage("advance() needs a control plane with virtualTime: true.");
    await clock.advance(elapsedMs, () => this.settle(options));
  }

  /**
   * Has `nudge` called whenever all is idle, whether or not anyone waits for that. It says if it has
   * set something going. Returns a function that ends this.
   */
  nudgeWith(nudge: () => boolean): () => Promise<void> {
    const ending = new AbortController();
    let settling: Promise<void> | undefined;
    this.#nudge = nudge;
    const unsubscribe = this.#parts.embedded.engine.state.onChange(() => {
      // Whoever waits for the control plane will meet the same failure.
      settling ??= this.settle({ signal: ending.signal })
        .catch(() => {})
        .finally(() => {
          settling = undefined;
        });
    });
    return async () => {
      unsubscribe();
      ending.abort();
      await settling;
    };
  }

  /** Fires the timers that are due already, or else nudges. */
  #setsGoing(): boolean {
    const { virtualClock: clock } = this.#parts;
    return Boolean(clock?.fireNext(clock.now()) || this.#nudge?.());
  }

  /** Says what is under way, if anything is. */
  #work(): string | undefined {
    const { embedded, server, traffic, hosted } = this.#parts;
    const { user, running } = hosted() ?? {};
    // A watch is the cache's, and keeps no reconcile waiting.
    const delayed = [...traffic.delayed].filter(
      (info) => info.user.username === user && info.verb !== "watch",
    ).length;
    const active = running?.reconciling.filter(({ waitsForClock }) => !waitsForClock) ?? [];
    // One whose request is delayed waits for the clock too.
    if (active.length > delayed) {
      const names = active.map(({ controller, key }) => `${key} by the controller ${controller}`);
      return `the reconcile of ${names.join(", and of ")} has not ended`;
    }
    return unfinishedWork(embedded, server.inFlight.requests);
  }

  /** Nothing says when a client in another process is done, so it is given time to write. */
  async #staysQuiet({ quietFor, signal }: SettleOptions): Promise<boolean> {
    const { embedded, server } = this.#parts;
    const { revision } = embedded.engine.state;
    const isWatched = server.inFlight.watches > 0 && revision !== this.#quietAt;
    const quietMs = millisecondsOf(quietFor ?? (isWatched ? QUIET_MS : 0), "quietFor");
    if (quietMs === 0) return true;
    await sleep(quietMs, { clock: realClock, signal });
    if (revision !== embedded.engine.state.revision || this.#work()) return false;
    this.#quietAt = revision;
    return true;
  }
}

function late(timeout: Duration, why: string): SlipwayError {
  const limit = typeof timeout === "number" ? `${timeout} ms` : timeout;
  return new SlipwayError("NOT_SETTLED", `Not settled after ${limit}: ${why}.`);
}
