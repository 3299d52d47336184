import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { urlToHttpOptions } from "node:url";
import { type Clock, messageOf, SlipwayError, sleep } from "@slipway/core";
import { hasReason } from "../api-error.js";
import type { CallOptions, ChangeOptions } from "../cluster.js";
import { type Connection, ConnectionError } from "../connection.js";
import { type Credential, Credentials } from "./credentials.js";
import { readFailure, readText, warningsOf } from "./responses.js";
import { retryDelayMs } from "./retry.js";

/** Requests in flight at once, watches aside. The rest wait for a connection. */
const MAX_CONNECTIONS = 16;
/** A little over the minute after which the server gives up on a request itself. */
const SILENCE_MS = 70_000;
/** How long a call with no signal keeps trying. */
const DEFAULT_PATIENCE_MS = 60_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export type Call = Omit<ChangeOptions, "dryRun"> &
  Readonly<{
    method?: string;
    path: string;
    /** Undefined and empty values are left out. */
    query?: Readonly<Record<string, string | number | boolean | undefined>>;
    accept?: string;
    body?: Readonly<{ type: string; value: unknown }>;
    waitsForBackends?: boolean;
  }>;

/** HTTP to one API server, with credentials, a bound on connections, and retries. */
export class Transport {
  readonly #connection: Connection;
  readonly #clock: Clock;
  readonly #closing = new AbortController();
  readonly #credentials: Credentials;
  readonly #client: typeof http | typeof https;
  readonly #requests: http.Agent;
  readonly #streams: http.Agent;
  #hasEverAnswered = false;

  constructor(connection: Connection, clock: Clock) {
    this.#connection = connection;
    this.#clock = clock;
    this.#client = connection.server.protocol === "https:" ? https : http;
    // Like kubectl, send no secret over a connection that is not encrypted.
    const user = this.#client === https ? connection.user : {};
    this.#credentials = new Credentials(user, clock, this.#closing.signal);
    this.#requests = new this.#client.Agent({ keepAlive: true, maxSockets: MAX_CONNECTIONS });
    this.#streams = new this.#client.Agent({ keepAlive: true });
  }

  json<Reply>(call: Call): Promise<Reply> {
    return this.#retrying(call, async (credential) => {
      const response = await this.#send(call, credential, this.#requests, SILENCE_MS);
      return JSON.parse(await readText(response));
    });
  }

  text(call: Call): Promise<string> {
    return this.#retrying(call, async (credential) =>
      readText(await this.#send(call, credential, this.#requests, SILENCE_MS)),
    );
  }

  /** The reply fails once the server has been silent for `silenceMs`. */
  stream(call: Call, silenceMs: number): Promise<IncomingMessage> {
    return this.#retrying(call, (credential) =>
      this.#send(call, credential, this.#streams, silenceMs),
    );
  }

  close(): void {
    this.#closing.abort(new ConnectionError("UNREACHABLE", "The connection was closed."));
    this.#requests.destroy();
    this.#streams.destroy();
  }

  /** Says what a failure outside the API means, unless it is only the caller's abort. */
  explain(error: unknown, { signal }: CallOptions): unknown {
    if (signal?.aborted) return signal.reason;
    if (error instanceof SlipwayError) return error;
    const why = error instanceof SyntaxError ? "its reply is not JSON" : messageOf(error);
    const message = `Cannot reach ${this.#connection.server.origin}: ${why}`;
    return new ConnectionError("UNREACHABLE", message, { cause: error });
  }

  async #retrying<Reply>(call: Call, attempt: (credential: Credential) => Promise<Reply>) {
    const { signal, onRetry, waitsForBackends = true } = call;
    const clock = this.#clock;
    const giveUpAt = signal ? Number.POSITIVE_INFINITY : clock.now() + DEFAULT_PATIENCE_MS;
    let hasRenewed = false;
    for (let failures = 1; ; failures++) {
      signal?.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      const credential = await this.#credentials.get(signal);
      await call.beforeAttempt?.();
      try {
        return await attempt(credential);
      } catch (error) {
        if (
          hasReason(error, "Unauthorized") &&
          this.#credentials.discard(credential) &&
          !hasRenewed
        ) {
          hasRenewed = true;
          continue;
        }
        const hasEverAnswered = this.#hasEverAnswered;
        const delayMs = retryDelayMs({ error, failures, hasEverAnswered, waitsForBackends });
        const explained = this.explain(error, call);
        if (delayMs === undefined || signal?.aborted || clock.now() > giveUpAt) throw explained;
        onRetry?.(messageOf(explained));
        await sleep(delayMs, { clock, signal });
      }
    }
  }

  async #send(call: Call, credential: Credential, agent: http.Agent, silenceMs: number) {
    const { server, tls } = this.#connection;
    const { method = "GET", signal } = call;
    const payload = call.body && Buffer.from(JSON.stringify(call.body.value));
    const options: https.RequestOptions = {
      ...urlToHttpOptions(server),
      ...tls,
      cert: credential.cert,
      key: credential.key,
      method,
      path: server.pathname.replace(/\/$/, "") + call.path + queryString(call.query),
      headers: {
        ...this.#headers(call, credential),
        ...(payload && { "Content-Length": payload.length }),
      },
      timeout: silenceMs,
      agent,
      signal,
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = this.#client.request(options, resolve).on("error", reject);
      request.on("timeout", () => {
        const silence = new Error(`it was silent for ${silenceMs / 1000} s`);
        request.destroy(Object.assign(silence, { code: "ETIMEDOUT" }));
      });
      request.end(payload);
    });
    this.#hasEverAnswered = true;
    for (const text of warningsOf(response)) call.onWarning?.(text);
    if ((response.statusCode ?? 0) >= 300) throw await readFailure(response);
    return response;
  }

  #headers({ accept = "application/json", body, query }: Call, { token }: Credential) {
    const { server, user } = this.#connection;
    const { Authorization: login, ...impersonation } = user.headers ?? {};
    const authorization = token ? `Bearer ${token}` : login;
    // Compressing costs more than it saves on loopback, and holds back a watch's events.
    const wantsGzip = !LOOPBACK.test(server.hostname) && !query?.watch;
    return {
      ...impersonation,
      Accept: accept,
      "User-Agent": "slipway",
      ...(authorization && this.#client === https && { Authorization: authorization }),
      ...(wantsGzip && { "Accept-Encoding": "gzip" }),
      ...(body && { "Content-Type": body.type }),
    };
  }
}

function queryString(query: Call["query"] = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value = ""] of Object.entries(query)) {
    if (value !== "") parameters.set(name, String(value));
  }
  return parameters.size > 0 ? `?${parameters}` : "";
}
