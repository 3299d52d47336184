import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { unlessAborted } from "@slipway/core";
import { type Connection, ConnectionError } from "../connection.js";
import type { ClientCertificate, Credential } from "./credentials.js";
import { impersonationHeaders } from "./headers.js";
import { hostOf } from "./proxy.js";
import { openRoute, type Route, retireRoute } from "./route.js";

/** Go's limits. Warnings are headers, and one reply may have hundreds. */
const MAX_HEADER_BYTES = 10 * 1024 * 1024;
const MAX_REDIRECTS = 10;

type Request = Readonly<{
  method: string;
  /** With its query, from the server's root. */
  path: string;
  headers: Readonly<Record<string, string | number>>;
  payload: Buffer | undefined;
  isStream: boolean;
  /** The request or its reply fails once the server has been silent for this long. */
  silenceMs: number;
  signal: AbortSignal | undefined;
}>;

type OpenRoute = Readonly<{ certificate: ClientCertificate | undefined; route: Promise<Route> }>;

/** One attempt at a request: connections, credentials and redirects. */
export class Wire {
  readonly #connection: Connection;
  readonly #impersonation: Record<string, string[]>;
  /** By origin. There is one, unless the server redirects. */
  readonly #routes = new Map<string, OpenRoute>();
  readonly #inFlight = new Set<http.ClientRequest>();
  #isClosed = false;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#impersonation = impersonationHeaders(connection.impersonate);
  }

  async send(request: Request, credential: Credential): Promise<IncomingMessage> {
    const { server } = this.#connection;
    let origin = server;
    let path = server.pathname.replace(/\/$/, "") + request.path;
    for (let redirects = 0; ; redirects++) {
      // Credentials are for the kubeconfig's host alone, wherever that sends us.
      const own = origin.hostname === server.hostname ? credential : undefined;
      const response = await this.#sendOnce(origin, { ...request, path }, own);
      const target = redirectOf(response, request.method, origin.origin + path);
      if (!target || redirects === MAX_REDIRECTS) return response;
      response.resume();
      origin = target;
      path = target.pathname + target.search;
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const origin of [...this.#routes.keys()]) this.#retire(origin);
    for (const request of this.#inFlight) fail(request, closed());
  }

  async #sendOnce(origin: URL, request: Request, credential: Credential | undefined) {
    const { method, path, payload, silenceMs, signal } = request;
    const route = await this.#routeTo(origin, credential?.certificate);
    if (this.#isClosed) throw closed();
    const { authorization } = credential ?? {};
    const outgoing = (origin.protocol === "https:" ? https : http).request({
      protocol: origin.protocol,
      host: hostOf(origin),
      port: origin.port,
      method,
      path,
      headers: {
        ...request.headers,
        ...this.#impersonation,
        ...(authorization && { authorization }),
      },
      agent: request.isStream ? route.streams : route.requests,
      maxHeaderSize: MAX_HEADER_BYTES,
      timeout: silenceMs,
      signal,
    });
    outgoing.maxHeadersCount = 0;
    this.#inFlight.add(outgoing.once("close", () => this.#inFlight.delete(outgoing)));
    outgoing.on("timeout", () => {
      // Whatever cut this connection off has most likely cut off the idle ones too.
      this.#retire(origin.origin);
      const silence = new Error(`it was silent for ${silenceMs / 1000} s`);
      fail(outgoing, Object.assign(silence, { code: "ETIMEDOUT" }));
    });
    if (route.isProxied) superviseTunnel(outgoing, silenceMs);
    const response = new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on("response", resolve).on("error", reject).end(payload);
    });
    // A request that waits for a connection reports no abort until it has one.
    return unlessAborted(response, signal);
  }

  #routeTo(url: URL, certificate: ClientCertificate | undefined): Promise<Route> {
    const open = this.#routes.get(url.origin);
    if (open && open.certificate === certificate) return open.route;
    this.#retire(url.origin);
    const route = openRoute(url, this.#connection, certificate);
    this.#routes.set(url.origin, { certificate, route });
    return route;
  }

  #retire(origin: string): void {
    // If it never opened, its callers have heard why.
    this.#routes.get(origin)?.route.then(retireRoute, () => {});
    this.#routes.delete(origin);
  }
}

export function closed(): ConnectionError {
  return new ConnectionError("UNREACHABLE", "The connection was closed.");
}

/** Destroying a request that has no connection yet would tell nobody. */
function fail(request: http.ClientRequest, error: Error): void {
  if (!request.socket) request.emit("error", error);
  request.destroy(error);
}

/** Until the proxy has made its tunnel there is no socket to time out, and no reply is the server's. */
function superviseTunnel(request: http.ClientRequest, silenceMs: number): void {
  const timer = setTimeout(() => request.emit("timeout"), silenceMs).unref();
  request.once("socket", () => clearTimeout(timer)).once("error", () => clearTimeout(timer));
  request.once("proxyConnect", ({ statusCode, statusText }) => {
    // A plain request needs no tunnel, and so has no status here.
    if (statusCode === undefined || statusCode === 200) return;
    const refusal = new Error(`the proxy answered ${statusCode} ${statusText}`);
    request.emit("error", Object.assign(refusal, statusCode >= 500 && { code: "EHOSTUNREACH" }));
  });
}

/** Only 307 and 308 keep the method, and a write that became a read would pass for a success. */
function redirectOf(response: IncomingMessage, method: string, from: string): URL | undefined {
  const { statusCode = 0, headers } = response;
  const followed = method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
  if (!followed.includes(statusCode) || !headers.location) return undefined;
  const target = URL.parse(headers.location, from);
  const isAsSecure = target?.protocol === "https:" || target?.protocol === new URL(from).protocol;
  return target && isAsSecure ? target : undefined;
}
