import { EventRecorder, type SetupContext } from "@slipway/controller";
import type { EventAction } from "./actions.js";

const WRITERS = 4;
/** Past this many, whoever adds one waits for it, so that none is dropped. */
const MAX_WAITING = 10_000;

/** As in Kubernetes, Events are written a few at a time, behind the work that they tell of. */
export class EventQueue {
  readonly #recorder: EventRecorder;
  readonly #signal: AbortSignal;
  readonly #waiting: EventAction[] = [];
  #writers = 0;

  constructor(context: SetupContext, component: string) {
    this.#recorder = new EventRecorder({ ...context, log: quietAfter(context) }, component);
    this.#signal = context.signal;
  }

  async add(event: EventAction): Promise<void> {
    if (this.#waiting.length >= MAX_WAITING) return this.#recorder.record(event.about, event);
    this.#waiting.push(event);
    if (this.#writers < WRITERS) void this.#write();
  }

  async #write(): Promise<void> {
    this.#writers++;
    for (let event = this.#next(); event; event = this.#next()) {
      await this.#recorder.record(event.about, event);
    }
    this.#writers--;
  }

  #next(): EventAction | undefined {
    return this.#signal.aborted ? undefined : this.#waiting.shift();
  }
}

/** An Event that the stop cuts off is no failure. */
function quietAfter({ log, signal }: SetupContext): SetupContext["log"] {
  return { ...log, warn: (message, fields) => void (signal.aborted || log.warn(message, fields)) };
}
