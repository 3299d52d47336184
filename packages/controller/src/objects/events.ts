import { type Cluster, hasReason, timestamp } from "@slipway/client";
import { Event } from "@slipway/client/kinds";
import { type Clock, messageOf } from "@slipway/core";
import { digestOf } from "../digest.js";
import type { Logger } from "../log.js";
import type { Live } from "../resources.js";

// client-go's limits: a burst of 25 Events for an object, then one every five minutes.
const BURST = 25;
const REFILL_MS = 300_000;
/** Objects whose Events are remembered. The one that has waited longest for an Event goes first. */
const MAX_HISTORIES = 4096;
const MAX_MESSAGE_LENGTH = 1024;
const MAX_NAME_LENGTH = 253;
const DIGEST_LENGTH = 16;

/** Where the Events of objects that have no namespace go. */
export const EVENT_NAMESPACE = "default";

export type EventInput = Readonly<{
  /** Default: `Normal`. */
  type?: "Normal" | "Warning" | undefined;
  /** One word in CamelCase, for programs. */
  reason: string;
  message: string;
}>;

/** `fullAt` is when the whole burst will be available again. `counts` is by Event name. */
type History = { fullAt: number; readonly counts: Map<string, number> };

type Surroundings = Readonly<{ cluster: Cluster; clock: Clock; log: Logger }>;

/**
 * Writes Events, for a keyed controller: others have `context.event`. One that repeats is counted,
 * and a failure to write one is only logged.
 */
export class EventRecorder {
  readonly #surroundings: Surroundings;
  readonly #component: string;
  readonly #histories = new Map<string, History>();

  constructor(surroundings: Surroundings, component: string) {
    this.#surroundings = surroundings;
    this.#component = component;
  }

  /** @internal */
  forget({ metadata }: Live): void {
    this.#histories.delete(metadata.uid);
  }

  async record(object: Live, input: EventInput): Promise<void> {
    const now = this.#surroundings.clock.now();
    const history = this.#histories.get(object.metadata.uid) ?? { fullAt: now, counts: new Map() };
    this.forget(object);
    this.#histories.set(object.metadata.uid, history);
    if (this.#histories.size > MAX_HISTORIES) {
      const [oldest = ""] = this.#histories.keys();
      this.#histories.delete(oldest);
    }
    if (history.fullAt - now > (BURST - 1) * REFILL_MS) return;
    history.fullAt = Math.max(history.fullAt, now) + REFILL_MS;

    const event = eventFor(object, input, this.#component, timestamp(now));
    const { counts } = history;
    const count = (counts.get(event.metadata.name) ?? 0) + 1;
    if (count === 1 && counts.size >= BURST) counts.clear();
    counts.set(event.metadata.name, count);
    await this.#write({ ...event, count }).catch((error) => {
      const isTerminating =
        hasReason(error, "Forbidden") &&
        error.causes.some(({ reason }) => reason === "NamespaceTerminating");
      // The Event would have gone with its namespace anyway.
      if (isTerminating || hasReason(error, "NotFound")) return;
      this.#surroundings.log.warn(`Cannot record an Event: ${messageOf(error)}`, { error });
    });
  }

  /** A repeat may find that its Event has expired, and a first that an earlier process wrote it. */
  async #write(event: ReturnType<typeof eventFor> & { count: number }): Promise<void> {
    const { cluster } = this.#surroundings;
    const { metadata, count, lastTimestamp } = event;
    const options = { fieldManager: this.#component };
    const create = () => cluster.create(Event, event, options);
    const patch = (body: object) =>
      cluster.patch(Event, metadata, { type: "merge", body }, options);
    try {
      await (count === 1 ? create() : patch({ count, lastTimestamp }));
    } catch (error) {
      if (hasReason(error, "AlreadyExists")) await patch({ lastTimestamp });
      else if (count > 1 && hasReason(error, "NotFound")) await create();
      else throw error;
    }
  }
}

/** The name comes from the content, so that no restart or lost reply makes a second Event. */
function eventFor(object: Live, input: EventInput, component: string, time: string) {
  const { type = "Normal", reason } = input;
  const message = input.message.slice(0, MAX_MESSAGE_LENGTH);
  const { name, namespace, uid } = object.metadata;
  const stem = name.slice(0, MAX_NAME_LENGTH - DIGEST_LENGTH - 1).replace(/[-.]+$/, "");
  const digest = digestOf([component, uid, type, reason, message], DIGEST_LENGTH);
  return {
    metadata: { name: `${stem}.${digest}`, namespace: namespace ?? EVENT_NAMESPACE },
    involvedObject: { apiVersion: object.apiVersion, kind: object.kind, namespace, name, uid },
    type,
    reason,
    message,
    source: { component },
    reportingComponent: component,
    firstTimestamp: time,
    lastTimestamp: time,
  };
}
