import { createHash } from "node:crypto";
import { hasReason, type KubeObject, keyOf, nameOf, timestamp } from "@slipway/client";
import { Event, Job } from "@slipway/client/kinds";
import type { SetupContext } from "@slipway/controller";
import { messageOf } from "@slipway/core";
import { FIELD_MANAGER } from "../api/kinds.js";
import { isRunning, WAITS_FOR_ROOM } from "../jobs/job-state.js";
import type { Order, Warning } from "../jobs/orders.js";

export type JobWriterOptions = Pick<SetupContext, "cluster" | "clock" | "signal" | "log"> &
  Readonly<{ onGate?: (job: KubeObject, isSuspended: boolean) => void }>;

const INTENTS = {
  run: { spec: { suspend: false } },
  suspend: { spec: { suspend: true } },
  wait: { spec: { suspend: true }, annotations: { [WAITS_FOR_ROOM]: "true" } },
  "hand-back": {},
} satisfies Record<Order["action"], object>;

function suspends({ action }: Order): boolean {
  return action === "suspend" || action === "wait";
}

/** Carries out orders, and sends Events. */
export class JobWriter {
  readonly #options: JobWriterOptions;
  /** By Job and then by reason: the last message that was sent. It only saves requests. */
  readonly #told = new Map<string, Map<string, string>>();

  constructor(options: JobWriterOptions) {
    this.#options = options;
  }

  /** It fails with a conflict if the Job has changed since it was read. */
  async carryOut(job: KubeObject, order: Order): Promise<void> {
    const { cluster, signal, onGate } = this.#options;
    const { apiVersion, kind } = job;
    const { name = "", namespace = "", uid = "", resourceVersion = "" } = job.metadata;
    const { annotations, ...fields } = { annotations: undefined, ...INTENTS[order.action] };
    const metadata = { name, namespace, uid, resourceVersion, ...(annotations && { annotations }) };
    const intent: KubeObject = { apiVersion, kind, metadata, ...fields };
    await cluster.apply(Job, intent, { fieldManager: FIELD_MANAGER, force: true, signal });
    if (isRunning(job) === suspends(order)) onGate?.(job, suspends(order));
    if (order.warning) await this.#send(job, order.warning, resourceVersion);
  }

  /** For a state that lasts. `occasion` tells it from an earlier time that the same was so. */
  async warnOnce(job: KubeObject, warning: Warning, occasion = ""): Promise<void> {
    const key = keyOf(nameOf(job));
    const told = this.#told.get(key) ?? new Map<string, string>();
    const news = `${job.metadata.uid} ${occasion} ${warning.message}`;
    if (told.get(warning.reason) === news) return;
    await this.#send(job, warning, occasion);
    this.#told.set(key, told.set(warning.reason, news));
  }

  forget(key: string): void {
    this.#told.delete(key);
  }

  /**
   * The Event's name comes from its content, so no restart or second controller repeats it. A failure
   * is only reported: backing off for an Event would make the Job miss the edge of its window.
   */
  async #send(job: KubeObject, warning: Warning, occasion: string): Promise<void> {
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
