import { type KubeObject, nameOf, timestamp } from "@slipway/client";
import { Job } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { POOLS, type Reservation } from "../api/kinds.js";
import { hasOpenWindow } from "../api/reservation.js";
import { nextEdge } from "../api/windows.js";
import { excessOf } from "../jobs/demand.js";
import { hasEnded, isRunning } from "../jobs/job-state.js";
import { closingNotice } from "../jobs/notice.js";
import { orderFor } from "../jobs/orders.js";
import type { Guard } from "./guard.js";
import type { JobIndex } from "./job-index.js";
import type { JobWriter } from "./job-writer.js";

export type JobGateOptions = Pick<SetupContext, "cache" | "clock"> &
  Readonly<{ index: JobIndex; writer: JobWriter; guard: Guard }>;

/**
 * Lets a Job run while a Reservation that selects it has a window open, and at no other time.
 * One that asks for guarded resources is left to the guard, and only gets its Events here.
 */
export class JobGate {
  readonly #options: JobGateOptions;

  constructor(options: JobGateOptions) {
    this.#options = options;
  }

  /** Gives the time at which the Job next needs a look, if nothing else happens. */
  async reconcile(key: string): Promise<number> {
    const { cache, index, clock, writer, guard } = this.#options;
    const job = cache(Job).get(key);
    const isGuarded = guard.consider(key);
    if (!job || job.metadata.deletionTimestamp) {
      writer.forget(key);
      return Infinity;
    }
    const reservations = index.selecting(nameOf(job));
    const now = clock.now();
    const time = timestamp(now);
    if (!hasEnded(job) && !isGuarded) {
      const isOpen = reservations.some((it) => hasOpenWindow(it, time));
      const order = orderFor(job, reservations, { mayRun: isOpen || reservations.length === 0 });
      if (order) await writer.carryOut(job, order);
    }
    await this.#checkDemand(job, reservations);
    if (hasEnded(job)) return Infinity;

    const edges = reservations.map(({ status }) => nextEdge(status?.windows ?? [], time));
    const notice = isRunning(job) ? closingNotice(reservations, time) : undefined;
    if (notice && notice.dueAt <= now) await writer.warnOnce(job, notice.warning);
    else if (notice) edges.push(notice.dueAt);
    return edges.reduce((soonest, edge) => Math.min(soonest, edge), Infinity);
  }

  async #checkDemand(job: KubeObject, reservations: Reservation[]): Promise<void> {
    const { cache, writer } = this.#options;
    const capacityOf = (pool: string) => cache(POOLS).get(pool)?.spec.capacity;
    const excesses = reservations.map((it) => excessOf(job, it, capacityOf(it.spec.pool)));
    const [message] = excesses.filter((excess) => excess !== undefined).sort();
    if (message) await writer.warnOnce(job, { reason: "ExceedsReservation", message });
  }
}
