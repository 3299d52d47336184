import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { ApiError } from "@slipway/client";
import { type Clock, messageOf, SlipwayError } from "@slipway/core";
import { storedKey } from "../auth/stored-keys.js";
import { internalError } from "../conventions/api-errors.js";
import { realClock } from "../conventions/real-time.js";
import { ADMIN } from "../conventions/request-info.js";
import { createCertificate, type KeyPair } from "./certificate.js";
import { type Identity, kubeconfigFor, kubeconfigText } from "./kubeconfig.js";
import { BodyBudget } from "./request/body-budget.js";
import { Exchange } from "./request/exchange.js";
import { Router, type RouterOptions } from "./router.js";

const DEFAULT_HOST = "127.0.0.1";
const MAX_BUFFERED_BODY_BYTES = 128 * 1024 * 1024;
/** Longer than Go's clients keep an idle connection, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 120_000;
/** For a handshake, for a request to arrive whole, and for a reply to stay unread. */
const TIMEOUT_MS = 60_000;
/** Node looks for late requests at intervals, by default only twice a minute. */
const CHECKS_PER_TIMEOUT = 60;
/** Room for the longest selectors, even if each character is escaped as nine. */
const MAX_HEADER_BYTES = 256 * 1024;
/** How long requests under way get to finish when the server stops. */
const DRAIN_MS = 5000;

export type RequestRecord = Readonly<{
  verb: string;
  /** A storage name, or "" for other paths. */
  resource: string;
  path: string;
  code: number;
  elapsedMs: number;
  /** Present if the fault was the server's own. */
  error?: unknown;
}>;

type ServerOptions = RouterOptions &
  Readonly<{
    /** An address on loopback. */
    host?: string;
    port?: number;
    /** What the server presents. By default a certificate of its own making. */
    serving?: KeyPair;
    timeoutMs?: number;
    /** For the timeouts and bookmarks of watches. Default: the engine's. */
    clock?: Clock;
    /** PEM. Client certificates that it signed are accepted, besides those of `kubeconfigFor`. */
    clientAuthority?: string;
    onRequest?: (record: RequestRecord) => void;
  }>;

export type Server = Readonly<{
  url: string;
  /** The text of a kubeconfig that reaches this server. */
  kubeconfig: string;
  kubeconfigFor(identity: Identity): string;
  inFlight: Readonly<{ requests: number; watches: number }>;
  /** Breaks every connection, as a crash would. `listen` opens the same port again. */
  stopListening(): Promise<void>;
  listen(): Promise<void>;
  /** Stops listening, ends the watches, and lets the other requests finish. */
  close(): Promise<void>;
}>;

/** Serves the engine over TLS on loopback, with new credentials for its clients. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { engine, port = 0, timeoutMs = TIMEOUT_MS, clock = engine.clock, onRequest } = options;
  const { access } = engine.hooks;
  const { host = DEFAULT_HOST } = options;
  const urlHost = host.includes(":") ? `[${host}]` : host;
  const authority = createCertificate(realClock.now());
  // A whole cluster publishes its certificate, and so keeps it. Clients' certificates still lapse.
  const serving = options.serving ?? storedKey(engine.state, "serving") ?? authority;
  const router = new Router(options);
  const limits = { budget: new BodyBudget(MAX_BUFFERED_BODY_BYTES), timeoutMs, clock };
  const sockets = new Set<Socket>();
  let active = 0;
  let onIdle: (() => void) | undefined;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const startedAt = performance.now();
    const exchange = new Exchange(request, response, limits);
    active++;
    response.once("close", () => --active === 0 && onIdle?.());
    const error = await router.serve(exchange).catch((thrown) => answerFailure(exchange, thrown));
    exchange.release();
    const { verb, resource, path } = exchange;
    const elapsedMs = performance.now() - startedAt;
    onRequest?.({ verb, resource, path, code: response.statusCode, elapsedMs, error });
  }

  // A client without a good certificate may still have a token.
  const ca = [authority.cert, options.clientAuthority ?? []].flat();
  const clients = { ca, requestCert: true, rejectUnauthorized: false };
  const bounds = {
    keepAliveTimeout: KEEP_ALIVE_MS,
    handshakeTimeout: timeoutMs,
    requestTimeout: timeoutMs,
    connectionsCheckingInterval: Math.ceil(timeoutMs / CHECKS_PER_TIMEOUT),
    maxHeaderSize: MAX_HEADER_BYTES,
  };
  const server = createServer({ ...serving, ...clients, ...bounds }, handle);
  server.on("connection", (socket: Socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });

  async function listen(wanted: number): Promise<number> {
    await once(server.listen(wanted, host), "listening").catch((cause) => {
      const message = `Cannot listen on ${urlHost}:${wanted} (${cause.code}). Choose another port.`;
      throw new SlipwayError("CANNOT_LISTEN", message, { cause });
    });
    return (server.address() as AddressInfo).port;
  }

  async function stopListening(): Promise<void> {
    const closed = once(server.close(), "close");
    for (const socket of sockets) socket.destroy();
    await closed;
  }

  async function close(): Promise<void> {
    const closed = once(server.close(), "close");
    engine.endWatches();
    let cancel = (): void => {};
    if (active > 0) {
      await new Promise<void>((resolve) => {
        onIdle = resolve;
        cancel = realClock.setTimer(DRAIN_MS, resolve);
      });
    }
    cancel();
    for (const socket of sockets) socket.destroy();
    await closed;
  }

  const ownPort = await listen(port);
  const url = `https://${urlHost}:${ownPort}`;
  return {
    url,
    kubeconfig: kubeconfigText(url, serving.cert, { token: access.tokenFor(ADMIN) }),
    kubeconfigFor: (identity) =>
      kubeconfigFor(identity, { url, serverCert: serving.cert, authority, access }),
    inFlight: router.inFlight,
    stopListening,
    listen: async () => void (await listen(ownPort)),
    close,
  };
}

/** Returns the error if it is a fault of the server's own. */
function answerFailure(exchange: Exchange, error: unknown): unknown {
  const { response } = exchange;
  if (response.destroyed) return undefined;
  const apiError = error instanceof ApiError ? error : internalError(messageOf(error));
  if (response.headersSent) response.destroy();
  else exchange.sendFailure(apiError.failure);
  return apiError.code === "InternalError" ? error : undefined;
}
