import { setMaxListeners } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type Server } from "node:https";
import { join } from "node:path";
import { hasReason, type Kind } from "@slipway/client";
import { Secret } from "@slipway/client/kinds";
import { type Clock, messageOf, SlipwayError } from "@slipway/core";
import { WorkQueue } from "@slipway/fifo";
import { Informer } from "../cache/informer.js";
import { WEBHOOK_PORT } from "../installation.js";
import { listen, usualHost } from "../listen.js";
import { keepCertificate } from "./certificate-keeper.js";
import { type HandlerOptions, webhookHandler } from "./handler.js";
import type { ServingOptions } from "./options.js";
import { hostOf, registrationsOf } from "./registrations.js";
import type { KeyPair } from "./x509.js";

const REREAD_FOLDER_MS = 60_000;
/** Certificates are renewed months ahead, and watches tell of everything else. */
const RECHECK_SECRET_MS = 6 * 3_600_000;
/** The API server waits no longer than this for an answer. */
const CLOSE_MS = 10_000;
/** Longer than the 90 seconds for which the API server keeps an idle connection, so it closes first. */
const KEEP_ALIVE_MS = 120_000;
const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|::1)$/;
const KEY = "certificate";

type WebhooksOptions = HandlerOptions &
  Readonly<{ webhooks: ServingOptions; clock: Clock; onFatal: (error: unknown) => void }>;

/** The HTTPS server of a run's webhooks, and the upkeep of its certificate. Every replica has one. */
export class Webhooks {
  readonly #options: WebhooksOptions;
  readonly #closing = new AbortController();
  readonly #queue: WorkQueue<string>;
  readonly #tasks: Promise<unknown>[] = [];
  #server: Server | undefined;
  #served: KeyPair | undefined;
  #port: number | undefined;

  constructor(options: WebhooksOptions) {
    this.#options = options;
    this.#queue = new WorkQueue({ clock: options.clock, backoff: { baseMs: 100, maxMs: 30_000 } });
    setMaxListeners(0, this.#closing.signal);
  }

  /** Undefined until there is a certificate to serve. */
  get port(): number | undefined {
    return this.#port;
  }

  /** Rejects if a given certificate is unusable. One of our own is tried for until it is there. */
  open(): Promise<void> {
    const opening = this.#open();
    this.#tasks.push(opening);
    return opening;
  }

  /** Answers the calls in hand first. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.#queue.shutDown();
    while (this.#tasks.length > 0) await Promise.allSettled(this.#tasks.splice(0));
    const server = this.#server;
    if (!server?.listening) return;
    // A connection whose call ends from now on must not be kept for another.
    server.keepAliveTimeout = 1;
    const cancel = this.#options.clock.setTimer(CLOSE_MS, () => server.closeAllConnections());
    await new Promise((resolve) => server.close(resolve));
    cancel();
  }

  async #open(): Promise<void> {
    const { certificate } = this.#options.webhooks;
    if (typeof certificate === "object") return this.#serve(certificate);
    if (certificate !== undefined) {
      const reread = async () => this.#serve(await readFolder(certificate));
      await reread();
      this.#queue.addAfter(KEY, REREAD_FOLDER_MS);
      this.#tasks.push(this.#repeat(reread, REREAD_FOLDER_MS));
      return;
    }
    const { signal } = this.#closing;
    const serve = (pair: KeyPair, url?: string) => this.#serve(pair, url);
    const keep = () => keepCertificate({ ...this.#options, signal, serve });
    await this.#attempt(keep, RECHECK_SECRET_MS);
    this.#watch();
    this.#tasks.push(this.#repeat(keep, RECHECK_SECRET_MS));
  }

  #watch(): void {
    const { cluster, installation, clock } = this.#options;
    const secret = { kind: Secret as unknown as Kind, name: installation.webhookName };
    for (const { kind, name } of [secret, ...registrationsOf(installation)]) {
      const informer = new Informer(cluster, kind, {
        signal: this.#closing.signal,
        clock,
        namespace: cluster.namespace,
        fieldSelector: `metadata.name=${name}`,
        onChange: () => this.#queue.add(KEY),
      });
      this.#tasks.push(informer.stopped);
    }
  }

  async #repeat(refresh: () => Promise<void>, periodMs: number): Promise<void> {
    for await (const _ of this.#queue) await this.#attempt(refresh, periodMs);
  }

  async #attempt(refresh: () => Promise<void>, periodMs: number): Promise<void> {
    const { log, onFatal } = this.#options;
    for (let races = 0; !this.#closing.signal.aborted; races++) {
      try {
        await refresh();
        this.#queue.forget(KEY);
        return this.#queue.addAfter(KEY, periodMs);
      } catch (error) {
        if (this.#closing.signal.aborted) return;
        // Another replica was quicker. There is one such race for each object at most.
        if (hasReason(error, "Conflict", "AlreadyExists") && races < 5) continue;
        if (error instanceof SlipwayError && error.code === "CANNOT_LISTEN") return onFatal(error);
        log.error(`Cannot refresh the webhooks' certificate: ${messageOf(error)}`, { error });
        return void this.#queue.retry(KEY);
      }
    }
  }

  async #serve(pair: KeyPair, registeredUrl?: string): Promise<void> {
    if (pair.cert === this.#served?.cert && pair.key === this.#served.key) return;
    const isFirst = !this.#server;
    try {
      if (this.#server) this.#server.setSecureContext(pair);
      else this.#server = createServer(pair, webhookHandler(this.#options));
    } catch (cause) {
      const message = `The webhooks' certificate and key cannot be used: ${messageOf(cause)}`;
      throw new SlipwayError("INVALID_CERTIFICATE", message, { cause });
    }
    this.#served = pair;
    if (!isFirst) return;
    this.#server.keepAliveTimeout = KEEP_ALIVE_MS;
    const { webhooks, log } = this.#options;
    const usual = addressFor(webhooks.url ?? registeredUrl);
    const port = webhooks.port ?? usual.port;
    const host = webhooks.host ?? usual.host;
    this.#port = await listen(this.#server, port, host, "webhooks.port");
    log.info("Serving webhooks.", { port: this.#port });
  }
}

function addressFor(url: string | undefined): Readonly<{ port: number; host: string | undefined }> {
  if (url === undefined) return { port: WEBHOOK_PORT, host: usualHost() };
  const host = hostOf({ url });
  return {
    port: Number(new URL(url).port || 443),
    host: LOOPBACK_HOST.test(host) ? host : undefined,
  };
}

async function readFolder(folder: string): Promise<KeyPair> {
  const read = (name: string) => readFile(join(folder, name), "utf8");
  return { cert: await read("tls.crt"), key: await read("tls.key") };
}
