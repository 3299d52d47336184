import type { IncomingMessage } from "node:http";
import { type Clock, messageOf, SlipwayError, sleep, systemClock } from "@slipway/core";
import { hasReason } from "../api-error.js";
import type { CallOptions } from "../cluster.js";
import type { ConnectOptions } from "../connect.js";
import { type Connection, ConnectionError } from "../connection.js";
import { type Credential, Credentials } from "./credentials.js";
import { warningsOf } from "./headers.js";
import { isLoopback } from "./proxy.js";
import { readFailure, readText } from "./responses.js";
import { retryDelayMs } from "./retry.js";
import { closed, Wire } from "./wire.js";

/** A little over the minute after which the server gives up on a request itself. */
const SILENCE_MS = 70_000;

export type Call = CallOptions &
  Readonly<{
    method?: string;
    path: string;
    /** Undefined and empty values are left out. */
    query?: Readonly<Record<string, string | number | boolean | undefined>>;
    accept?: string;
    body?: Readonly<{ type: string; text: string }>;
    waitsForBackends?: boolean;
  }>;

/** Calls to one API server, which are tried again while their failure may pass. */
export class Transport {
  readonly #server: URL;
  readonly #clock: Clock;
  readonly #listeners: Pick<CallOptions, "onRetry" | "onWarning">;
  readonly #closing = new AbortController();
  readonly #credentials: Credentials;
  readonly #wire: Wire;
  /** Compressing costs more than it saves on loopback. */
  readonly #wantsGzip: boolean;
  #hasEverAnswered = false;

  constructor(connection: Connection, { clock = systemClock, onRetry, onWarning }: ConnectOptions) {
    this.#server = connection.server;
    this.#clock = clock;
    this.#listeners = { onRetry, onWarning };
    // Like kubectl, send no secret over a connection that is not encrypted.
    const user = connection.server.protocol === "https:" ? connection.user : {};
    this.#credentials = new Credentials(user, clock, this.#closing.signal);
    this.#wire = new Wire(connection);
    this.#wantsGzip = !isLoopback(connection.server);
  }

  json<Reply>(call: Call): Promise<Reply> {
    return this.#retrying(call, async (credential) =>
      JSON.parse(await readText(await this.#send(call, credential))),
    );
  }

  text(call: Call): Promise<string> {
    return this.#retrying(call, async (credential) => readText(await this.#send(call, credential)));
  }

  /** The reply fails once the server has been silent for `silenceMs`. */
  stream(call: Call, silenceMs: number): Promise<IncomingMessage> {
    return this.#retrying(call, (credential) => this.#send(call, credential, { silenceMs }));
  }

  close(): void {
    this.#closing.abort(closed());
    this.#wire.close();
  }

  /** Says what a failure outside the API means, unless it is only the caller's abort. */
  explain(error: unknown, { signal }: CallOptions): unknown {
    if (signal?.aborted) return signal.reason;
    if (this.#closing.signal.aborted) return this.#closing.signal.reason;
    if (error instanceof SlipwayError) return error;
    const why = error instanceof SyntaxError ? "its reply is not JSON" : reasonOf(error);
    const message = `Cannot reach ${this.#server.origin}: ${why}`;
    return new ConnectionError("UNREACHABLE", message, { cause: error });
  }

  async #retrying<Reply>(call: Call, attempt: (credential: Credential) => Promise<Reply>) {
    const { signal, onRetry = this.#listeners.onRetry, waitsForBackends = true } = call;
    const clock = this.#clock;
    let firstFailedAt: number | undefined;
    let hasRenewed = false;
    for (let failures = 1; ; failures++) {
      signal?.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      const credential = await this.#credentials.get(signal);
      await call.beforeAttempt?.();
      try {
        return await attempt(credential);
      } catch (error) {
        const isRenewable = refusesCredential(error) && this.#credentials.discard(credential);
        if (isRenewable && !hasRenewed) {
          hasRenewed = true;
          continue;
        }
        firstFailedAt ??= clock.now();
        const delayMs = retryDelayMs({
          error,
          failures,
          elapsedMs: clock.now() - firstFailedAt,
          hasSignal: signal !== undefined,
          hasEverAnswered: this.#hasEverAnswered,
          waitsForBackends,
        });
        const explained = this.explain(error, call);
        if (delayMs === undefined) throw explained;
        // Only for a retry: on Node 20 each such signal leaves a trace in its long-lived sources.
        const ending = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
        if (ending.aborted) throw explained;
        onRetry?.(messageOf(explained));
        await sleep(delayMs, { clock, signal: ending });
      }
    }
  }

  async #send(call: Call, credential: Credential, stream?: { silenceMs: number }) {
    const { method = "GET", accept = "application/json", body, signal } = call;
    const payload = body && Buffer.from(body.text);
    const headers = {
      accept,
      "user-agent": "slipway",
      // Compression would hold back a watch's events.
      ...(this.#wantsGzip && !stream && { "accept-encoding": "gzip" }),
      ...(payload && { "content-type": body.type, "content-length": payload.length }),
    };
    const path = call.path + queryString(call.query);
    const silenceMs = stream?.silenceMs ?? SILENCE_MS;
    const request = {
      method,
      path,
      headers,
      payload,
      isStream: Boolean(stream),
      silenceMs,
      signal,
    };
    const response = await this.#wire.send(request, credential);
    this.#hasEverAnswered = true;
    const { onWarning = this.#listeners.onWarning } = call;
    if (onWarning) for (const text of warningsOf(response)) onWarning(text);
    if ((response.statusCode ?? 0) >= 300) throw await readFailure(response);
    return response;
  }
}

/** The API server answers 401. A proxy in front of it may refuse a certificate in the handshake. */
function refusesCredential(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return hasReason(error, "Unauthorized") || /^ERR_SSL_.*_ALERT_/.test(code ?? "");
}

/** A name with several addresses fails with one error for each, and no message of its own. */
function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

function queryString(query: Call["query"] = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value = ""] of Object.entries(query)) {
    if (value !== "") parameters.set(name, String(value));
  }
  return parameters.size > 0 ? `?${parameters}` : "";
}
