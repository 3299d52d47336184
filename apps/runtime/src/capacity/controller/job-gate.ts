import { createHash } from "node:crypto";
import { conditionOf, hasReason, type KubeObject, keyOf, nameOf, timestamp } from "@slipway/client";
import { Event, Job } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { messageOf } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { FIELD_MANAGER, POOLS, type Reservation } from "../api/kinds.js";
import { nextEdge, openWindow } from "../api/windows.js";
import { excessOf } from "../job-demand.js";
import type { JobIndex } from "./job-index.js";

export type JobGateOptions = Omit<SetupContext, "enqueue"> &
  Readonly<{ index: JobIndex; onGate?: (job: KubeObject, isSuspended: boolean) => void }>;

type Warning = Readonly<{ reason: string; message: string }>;

/** Lets a Job run while a Reservation that selects it has a window open, and at no other time. */
export class JobGate {
  readonly #options: JobGateOptions;
  /** The last excess that each Job was warned of. It only saves requests. */
  readonly #excesses = new Map<string, string>();

  constructor(options: JobGateOptions) {
    this.#options = options;
  }

  /** Gives the time at which the Job next needs a look, if nothing else happens. */
  async reconcile(key: string): Promise<number> {
    const { cache, index, clock } = this.#options;
    const job = cache(Job).get(key);
    if (!job || job.metadata.deletionTimestamp) {
      this.#excesses.delete(key);
      return Infinity;
    }
    const reservations = index.selecting(nameOf(job));
    const time = timestamp(clock.now());
    const windows = reservations.map(({ status }) => status?.windows ?? []);
    const mayRun = windows.some((list) => openWindow(list, time));
    if (!hasEnded(job)) await this.#gate(job, reservations, mayRun);
    await this.#checkDemand(key, job, reservations);
    if (hasEnded(job)) return Infinity;
    return windows.reduce((soonest, list) => Math.min(soonest, nextEdge(list, time)), Infinity);
  }

  async #gate(job: KubeObject, reservations: Reservation[], mayRun: boolean): Promise<void> {
    const { cluster, signal, onGate } = this.#options;
    const isOurs = ownsSuspend(job);
    const isRunning = valueAt(job, "spec", "suspend") !== true;
    if (isOurs ? isRunning === mayRun : reservations.length === 0) return;

    const { apiVersion, kind } = job;
    const { name = "", namespace = "", uid = "", resourceVersion = "" } = job.metadata;
    const metadata = { name, namespace, uid, resourceVersion };
    const intent: KubeObject = { apiVersion, kind, metadata, spec: { suspend: !mayRun } };
    await cluster.apply(Job, intent, { fieldManager: FIELD_MANAGER, force: true, signal });
    if (isRunning === mayRun) return;
    onGate?.(job, !mayRun);
    const warning = mayRun ? undefined : warningOnSuspending(reservations, isOurs);
    if (warning) await this.#warn(job, warning, resourceVersion);
  }

  async #checkDemand(key: string, job: KubeObject, reservations: Reservation[]): Promise<void> {
    const capacityOf = (pool: string) => this.#options.cache(POOLS).get(pool)?.spec.capacity;
    const excesses = reservations.map((it) => excessOf(job, it, capacityOf(it.spec.pool)));
    const [message] = excesses.filter((excess) => excess !== undefined).sort();
    const excess = `${job.metadata.uid} ${message}`;
    if (message === undefined || this.#excesses.get(key) === excess) return;
    await this.#warn(job, { reason: "ExceedsReservation", message });
    this.#excesses.set(key, excess);
  }

  /**
   * The Event's name comes from its content, so no restart or second controller repeats it. A failure
   * is only reported: backing off for an Event would make the Job miss the edge of its window.
   */
  async #warn(job: KubeObject, warning: Warning, occasion = ""): Promise<void> {
    const { cluster, clock, signal, log } = this.#options;
    const { name = "", namespace = "", uid = "" } = job.metadata;
    const hash = createHash("sha256").update(`${uid} ${occasion} ${warning.message}`).digest("hex");
    const time = timestamp(clock.now());
    const event = {
      apiVersion: "v1",
      kind: "Event",
      metadata: { namespace, name: `${name}.${hash.slice(0, 16)}` },
      involvedObject: { apiVersion: job.apiVersion, kind: job.kind, namespace, name, uid },
      type: "Warning",
      ...warning,
      source: { component: FIELD_MANAGER },
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
    };
    await cluster.create(Event, event, { fieldManager: FIELD_MANAGER, signal }).catch((error) => {
      const isMoot =
        hasReason(error, "Forbidden") &&
        error.causes.some(({ reason }) => reason === "NamespaceTerminating");
      if (isMoot || signal.aborted || hasReason(error, "AlreadyExists")) return;
      log.warn(messageOf(error), { key: keyOf(nameOf(job)), error });
    });
  }
}

/** A window that closes is no surprise, and needs no warning. */
function warningOnSuspending(reservations: Reservation[], wasOurs: boolean): Warning | undefined {
  if (reservations.length === 0) {
    const advice = "Book capacity for it, or set spec.suspend to false to run it without.";
    const message = `Suspended, since no Reservation selects the Job any more. ${advice}`;
    return { reason: "ReservationGone", message };
  }
  if (wasOurs) return undefined;
  const [name] = reservations.map(({ metadata }) => metadata.name).sort();
  const message =
    `Suspended late: the Job was free to run outside the windows of the Reservation ${name}. ` +
    "Create such Jobs with spec.suspend: true.";
  return { reason: "SuspendedLate", message };
}

function ownsSuspend({ metadata: { managedFields = [] } }: KubeObject): boolean {
  return managedFields.some(({ manager, fieldsV1 }) => {
    return manager === FIELD_MANAGER && valueAt(fieldsV1, "f:spec", "f:suspend") !== undefined;
  });
}

function hasEnded(job: KubeObject): boolean {
  return ["Complete", "Failed"].some((type) => conditionOf(job, type)?.status === "True");
}
