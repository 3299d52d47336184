import { ConnectionError } from "@slipway/client";
import { type Clock, SlipwayError, sleep } from "@slipway/core";
import type { RequestInfo } from "../../conventions/request-info.js";
import type { Fate, Interceptor } from "../../engine/interceptor.js";
import type { Watch } from "../../engine/read/watch.js";
import { millisecondsOf } from "../checks.js";
import {
  checkFault,
  type Fault,
  type InjectedFault,
  injectedError,
  matches,
  type RequestMatch,
} from "./faults.js";

/** About 30 MB. */
const MAX_LOGGED = 200_000;

/** Whatever does not apply is "". */
export type LoggedRequest = Readonly<{
  user: string;
  verb: string;
  /** The plural, without its group. */
  resource: string;
  subresource: string;
  namespace: string;
  name: string;
  /** What the server answered, even if the reply was lost. 0 if it gave no answer. */
  code: number;
}>;

export type Injection = Readonly<{ match: RequestMatch; fault: Fault }> & {
  met: number;
  isRemoved: boolean;
  remove(): void;
};

/** The clients' requests: their log, and the faults that are injected into them. */
export class Traffic implements Interceptor {
  readonly injections: Injection[] = [];
  /** Each hears of every request, once it has its code. */
  readonly listeners = new Set<(request: LoggedRequest) => void>();
  /** The requests that a fault keeps waiting for the clock. */
  readonly delayed = new Set<RequestInfo>();
  readonly watches = new Map<Watch, RequestInfo>();
  /** While set, calls in the process fail as if nothing were listening. */
  isDown = false;
  readonly #clock: Clock;
  readonly #closing = new AbortController();
  #log: LoggedRequest[] = [];
  #hasOverflowed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A log with a gap could not show that something was never sent, so it is not given out. */
  get requests(): LoggedRequest[] {
    if (!this.#hasOverflowed) return this.#log;
    const message = `More than ${MAX_LOGGED} requests were made. Clear the log more often.`;
    throw new SlipwayError("LOG_OVERFLOW", message);
  }

  clearRequests(): void {
    this.#log = [];
    this.#hasOverflowed = false;
  }

  inject(match: RequestMatch, fault: Fault): InjectedFault {
    checkFault(match, fault);
    const injection: Injection = {
      match: { ...match },
      fault: { ...fault },
      met: 0,
      isRemoved: false,
      remove: () => {
        injection.isRemoved = true;
        for (const watch of this.watches.keys()) watch.release(injection);
      },
    };
    this.injections.push(injection);
    for (const [watch, info] of this.watches) disturbWatch(injection, watch, info);
    return injection;
  }

  async before(info: RequestInfo, signal?: AbortSignal): Promise<Fate> {
    if (this.isDown) throw new ConnectionError("UNREACHABLE", "The control plane is restarting.");
    const injection = this.injections.find(
      ({ match, fault, met, isRemoved }) =>
        !isRemoved && !fault.watch && met < (fault.times ?? 1) && matches(match, info),
    );
    if (!injection) return "answer";
    injection.met++;
    const { code, delay, loseReply } = injection.fault;
    if (delay) await this.#delay(info, millisecondsOf(delay, "delay"), signal);
    if (code) throw injectedError(code, info);
    return loseReply ? "lose-reply" : "answer";
  }

  after({ user, verb, resource, subresource, namespace, name }: RequestInfo, code: number): void {
    const request = { user: user.username, verb, resource, subresource, namespace, name, code };
    if (this.#log.length < MAX_LOGGED) this.#log.push(request);
    else this.#hasOverflowed = true;
    for (const listener of this.listeners) listener(request);
  }

  watching(info: RequestInfo, watch: Watch): void {
    this.watches.set(watch, info);
    watch.onEnd = () => this.watches.delete(watch);
    for (const injection of this.injections) {
      const isDue = injection.met === 0 || injection.fault.watch === "hold";
      if (isDue && !injection.isRemoved) disturbWatch(injection, watch, info);
    }
  }

  /** Ends the delays, so that nothing waits for a clock that will never move again. */
  close(): void {
    this.#closing.abort(new ConnectionError("UNREACHABLE", "The control plane has stopped."));
  }

  /** Throws if a fault was injected that no request ever met. */
  checkAllMet(): void {
    const unmet = this.injections.filter(({ met }) => met === 0);
    if (unmet.length === 0) return;
    const listed = unmet.map(
      ({ match, fault }) => `${JSON.stringify(fault)} for ${JSON.stringify(match)}`,
    );
    const advice =
      "Compare it with the request log: an apply is a patch, and resources are plural.";
    throw new SlipwayError(
      "FAULT_NOT_MET",
      `No request met the fault ${listed.join(", or ")}. ${advice}`,
    );
  }

  async #delay(info: RequestInfo, delayMs: number, own: AbortSignal | undefined): Promise<void> {
    const signal = AbortSignal.any([this.#closing.signal, own ?? []].flat());
    this.delayed.add(info);
    await sleep(delayMs, { clock: this.#clock, signal }).finally(() => this.delayed.delete(info));
  }
}

function disturbWatch(injection: Injection, watch: Watch, info: RequestInfo): void {
  const { match, fault } = injection;
  if (!fault.watch || !matches(match, info)) return;
  injection.met++;
  if (fault.watch === "hold") watch.hold(injection);
  else watch.cutOff(fault.watch === "expire" ? injectedError(410, info) : undefined);
}
