import { ConnectionError } from "@slipway/client";
import type { Controller } from "@slipway/controller";
import type { Clock } from "@slipway/core";
import type { RequestInfo } from "../../conventions/request-info.js";
import type { VirtualClock } from "../../conventions/virtual-clock.js";
import type { Interceptor } from "../../engine/interceptor.js";
import type { Overrides, Rig } from "../rig.js";
import { WRITE_VERBS } from "../write-counter.js";
import { LaggingCaches } from "./lagging-caches.js";

/** Longer than the longest backoff that a controller has by default. */
const RETRY_PATIENCE_MS = 30 * 60_000;
/** They are not part of the outcome, so their loss shows nothing. */
const UNDISTURBED_RESOURCES = ["events", "leases"];

/** What a dead process waits for. */
const never = <T>() => new Promise<T>(() => {});

export type Disturbance = "crash" | "lost-reply" | "stale-caches";

/** Names differ from run to run, so a write is known by its sort and its number among those of that sort. */
export type Write = Readonly<{ id: string; info: RequestInfo }>;

export type DisturbedWrite = Readonly<{ disturbance: Disturbance; writeId: string }>;

/** Stands between the controllers and the control plane for one run. It notes their writes, and disturbs one. */
export class Disturber {
  readonly writes: Write[] = [];
  /** The write that was disturbed, once it has come. */
  met: Write | undefined;
  /** Rejects if the controllers do not start again after their crash. */
  restarted: Promise<void> | undefined;
  readonly #rig: Rig;
  readonly #clock: VirtualClock;
  readonly #toDisturb: DisturbedWrite | undefined;
  readonly #controllers: () => readonly Controller[];
  readonly #counts = new Map<string, number>();
  readonly #caches: LaggingCaches | undefined;
  /** Time passes until no more keys are failing than before the disturbance. */
  #playOut: Readonly<{ until: number; retrying: number }> | undefined;

  constructor(rig: Rig, controllers: () => readonly Controller[], toDisturb?: DisturbedWrite) {
    this.#rig = rig;
    this.#clock = rig.embedded.engine.clock as VirtualClock;
    this.#toDisturb = toDisturb;
    this.#controllers = controllers;
    if (toDisturb?.disturbance === "stale-caches") {
      this.#caches = new LaggingCaches(this.#clock, () => this.#retrying() > 0);
    }
  }

  /** Called when all is idle. Returns whether it has set something going. */
  readonly nudge = (): boolean => {
    if (this.#caches?.step()) return true;
    const { until = -Infinity, retrying = 0 } = this.#playOut ?? {};
    if (this.#retrying() > retrying && this.#clock.fireNext(until)) return true;
    this.#playOut = undefined;
    return false;
  };

  /** What one process of the controllers is given. Once it has crashed, it gets no write, event or timer. */
  process(): Overrides {
    const { traffic } = this.#rig;
    const life = { hasCrashed: false };
    const interceptor: Interceptor = {
      // Its webhooks answer until the next process has taken over, and they may need to read.
      before: (info, signal) =>
        life.hasCrashed && isWrite(info) ? never() : traffic.before(info, signal),
      watching: (info, watch) => {
        traffic.watching(info, watch);
        this.#caches?.add(watch);
      },
      after: (info, code) => {
        traffic.after(info, code);
        if (!life.hasCrashed && code >= 200 && code < 300) this.#note(info, life);
        return life.hasCrashed && isWrite(info) ? never() : undefined;
      },
    };
    const clock: Clock = {
      now: () => this.#clock.now(),
      setTimer: (delayMs, callback) =>
        this.#clock.setTimer(delayMs, () => life.hasCrashed || callback()),
    };
    return { interceptor, clock };
  }

  #note(info: RequestInfo, life: { hasCrashed: boolean }): void {
    const { verb, resource, subresource } = info;
    // What comes before the controllers are up is the upkeep of their webhooks' certificate.
    if (!this.#rig.hosted() || !isWrite(info) || UNDISTURBED_RESOURCES.includes(resource)) return;
    const sort = `${verb} ${resource}/${subresource}`;
    this.#counts.set(sort, (this.#counts.get(sort) ?? 0) + 1);
    const write = { id: `${sort} ${this.#counts.get(sort)}`, info };
    this.writes.push(write);
    if (write.id !== this.#toDisturb?.writeId) return;

    this.met = write;
    this.#playOut = { until: this.#clock.now() + RETRY_PATIENCE_MS, retrying: this.#retrying() };
    const { disturbance } = this.#toDisturb;
    if (disturbance === "lost-reply") {
      throw new ConnectionError("UNREACHABLE", "The reply was lost.");
    }
    if (disturbance === "stale-caches") this.#caches?.catchUpSoon();
    else this.#crash(life);
  }

  #crash(life: { hasCrashed: boolean }): void {
    life.hasCrashed = true;
    this.#rig.hosted()?.retire();
    this.restarted = this.#rig.embedded.engine.activity.during(async () => {
      await this.#rig.run(this.#controllers(), this.process());
    });
    this.restarted.catch(() => {});
  }

  #retrying(): number {
    return this.#rig.hosted()?.running.retrying ?? 0;
  }
}

function isWrite({ verb }: RequestInfo): boolean {
  return WRITE_VERBS.includes(verb);
}
