// The protocol of client-go's electors. No two clocks are compared: a Lease has lapsed once a
// candidate has seen it unchanged for its duration, and its holder stops well before that.
import { type CallOptions, type Cluster, hasReason, type Stored } from "@slipway/client";
import { Lease } from "@slipway/client/kinds";
import { type Clock, messageOf, SlipwayError, sleep } from "@slipway/core";
import { Informer } from "../cache/informer.js";
import type { Jitter } from "../jitter.js";
import type { Logger } from "../log.js";
import { untilAny } from "../signals.js";

export type Timing = Readonly<{ leaseMs: number; renewDeadlineMs: number; retryMs: number }>;

type ElectorOptions = Timing &
  Readonly<{
    cluster: Cluster;
    name: string;
    identity: string;
    clock: Clock;
    jitter: Jitter;
    log: Logger;
  }>;

/** One spell of holding the Lease. */
export interface Term {
  /** Aborts before anybody else can have the Lease. */
  readonly lost: AbortSignal;
  /** Aborts `lost` if that is overdue. A process that was paused runs its timers in any order. */
  check(): void;
  /** Stops renewing and, if the Lease is still ours, frees it. */
  resign(): Promise<void>;
}

type Held = Readonly<{ lease: Stored<Lease>; sentAt: number }>;

/** Another's Lease, and since when it has been as it is. */
type Sighting = Readonly<{ holder: string; version: string; since: number; durationMs: number }>;

export class Elector {
  readonly #options: ElectorOptions;

  constructor(options: ElectorOptions) {
    this.#options = options;
  }

  /** Waits for the Lease. Undefined if `stop` came first. `onWait` hears each look that was in vain. */
  async campaign(stop: AbortSignal, onWait: () => void): Promise<Term | undefined> {
    const { cluster, name, identity, clock, jitter, retryMs, log } = this.#options;
    const over = new AbortController();
    let pause = new AbortController();
    let watcher: Readonly<{ stopped: Promise<void> }> | undefined;
    const seen: { last?: Sighting } = {};
    try {
      while (!stop.aborted) {
        pause = new AbortController();
        const held = await this.#tryAcquire(seen, stop).catch((error) => {
          if (stop.aborted || hasReason(error, "Conflict", "AlreadyExists")) return;
          log.warn(`Cannot acquire the Lease ${name}: ${messageOf(error)}`, { error });
        });
        if (held) return this.#hold(held);
        onWait();
        // Polling is enough for safety. The watch only makes a handover immediate.
        watcher ??= new Informer(cluster, Lease, {
          signal: over.signal,
          clock,
          jitter,
          namespace: cluster.namespace,
          fieldSelector: `metadata.name=${name}`,
          onChange: ({ current }) => current?.spec.holderIdentity || pause.abort(),
        });
        const delayMs = retryMs * (1 + jitter(`${identity} ${clock.now()}`) / 5);
        await untilAny([stop, pause.signal], (woken) =>
          sleep(delayMs, { clock, signal: woken }),
        ).catch(() => {});
      }
      return undefined;
    } finally {
      over.abort();
      await watcher?.stopped;
    }
  }

  async #tryAcquire(seen: { last?: Sighting }, stop: AbortSignal): Promise<Held | undefined> {
    const { cluster, name, identity, clock, leaseMs, log } = this.#options;
    const lease = await this.#bounded((call) => cluster.get(Lease, name, call), stop);
    const now = clock.now();
    // A Lease that was deleted still counts, since its holder may not have noticed yet.
    if (lease && lease.metadata.resourceVersion !== seen.last?.version) {
      const { holderIdentity: holder = "", leaseDurationSeconds = 0 } = lease.spec;
      if (holder && holder !== seen.last?.holder) {
        log.info(`Waiting for the Lease ${name}.`, { holder });
      }
      const version = lease.metadata.resourceVersion;
      seen.last = { holder, version, since: now, durationMs: leaseDurationSeconds * 1000 };
    }
    const { holder = "", since = 0, durationMs = 0 } = seen.last ?? {};
    if (holder !== "" && holder !== identity && now < since + durationMs) return undefined;

    const transitions = lease?.spec.leaseTransitions ?? 0;
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(leaseMs / 1000),
      acquireTime: microTime(now),
      renewTime: microTime(now),
      leaseTransitions: lease && holder !== identity ? transitions + 1 : transitions,
    };
    // `stop` must not cut this off, or the Lease could be ours with nobody to free it.
    const written = await this.#bounded((call) =>
      lease
        ? cluster.replace(Lease, { ...lease, spec }, call)
        : cluster.create(Lease, { metadata: { name }, spec }, call),
    );
    return { lease: written, sentAt: now };
  }

  #hold(first: Held): Term {
    const { name, clock, renewDeadlineMs, retryMs, log } = this.#options;
    const losing = new AbortController();
    const resigning = new AbortController();
    const signal = AbortSignal.any([losing.signal, resigning.signal]);
    let held = first;
    let cancelDeadline = (): void => {};

    const lose = (why: string): void => {
      if (losing.signal.aborted) return;
      log.error(`Stopping work, since the Lease ${name} ${why}.`);
      losing.abort(new SlipwayError("LEASE_LOST", `The Lease ${name} ${why}.`));
    };
    const expire = (): void => lose("could not be renewed in time");
    const remainingMs = (): number => held.sentAt + renewDeadlineMs - clock.now();
    const check = (): void => {
      if (remainingMs() <= 0) expire();
    };

    const renewing = (async () => {
      while (true) {
        cancelDeadline();
        cancelDeadline = clock.setTimer(remainingMs(), expire);
        await sleep(retryMs, { clock, signal }).catch(() => {});
        check();
        if (signal.aborted) return;
        try {
          const sentAt = clock.now();
          const lease = await this.#update(
            held.lease,
            { renewTime: microTime(sentAt) },
            losing.signal,
          );
          if (lease) held = { lease, sentAt };
          else lose("was taken or deleted");
        } catch (error) {
          if (!signal.aborted) {
            log.warn(`Cannot renew the Lease ${name}: ${messageOf(error)}`, { error });
          }
        }
      }
    })();

    const resign = async (): Promise<void> => {
      resigning.abort();
      await renewing;
      cancelDeadline();
      if (losing.signal.aborted) return;
      const freed = {
        holderIdentity: "",
        leaseDurationSeconds: 1,
        renewTime: microTime(clock.now()),
      };
      await this.#update(held.lease, freed).catch((error) => {
        log.warn(`Cannot free the Lease ${name}, so it must lapse: ${messageOf(error)}`, { error });
      });
    };
    return { lost: losing.signal, check, resign };
  }

  /** Undefined if the Lease is no longer ours. */
  async #update(known: Stored<Lease>, change: Lease["spec"], signal?: AbortSignal) {
    const { cluster, name, identity } = this.#options;
    return this.#bounded(async (call) => {
      const write = (lease: Stored<Lease>) =>
        cluster.replace(Lease, { ...lease, spec: { ...lease.spec, ...change } }, call);
      try {
        return await write(known);
      } catch (error) {
        if (!hasReason(error, "Conflict", "NotFound")) throw error;
        // It may only have met an earlier renewal, whose reply was lost.
        const lease = await cluster.get(Lease, name, call);
        return lease?.spec.holderIdentity === identity ? write(lease) : undefined;
      }
    }, signal);
  }

  /** One attempt, short enough that a dead connection leaves time for another. */
  async #bounded<Reply>(send: (call: CallOptions) => Promise<Reply>, outer?: AbortSignal) {
    const { clock, renewDeadlineMs } = this.#options;
    const attempt = new AbortController();
    const giveUp = (why: string): void => attempt.abort(new SlipwayError("UNAVAILABLE", why));
    const cancel = clock.setTimer(renewDeadlineMs / 2, () => giveUp("the server did not answer"));
    const signals = outer ? [attempt.signal, outer] : [attempt.signal];
    return untilAny(signals, (signal) => send({ signal, onRetry: giveUp })).finally(cancel);
  }
}

/** The server takes exactly six digits after the point. */
function microTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace("Z", "000Z");
}
