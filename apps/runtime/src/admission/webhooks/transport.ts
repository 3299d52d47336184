import { Agent, request } from "node:https";
import { isIPv4, type LookupFunction } from "node:net";
import { isJsonObject, type JsonObject, messageOf, SlipwayError } from "@slipway/core";
import type { AdmissionregistrationV1WebhookClientConfig as ClientConfig } from "../../structs/generated/types.js";

/** Loopback ports, by `namespace/name`. */
export type Services = Readonly<Record<string, number>>;

export type Target = Readonly<{ url: URL; caBundle: string | undefined }>;

/** Well above a patch of the largest object, or a converted batch. */
const MAX_REPLY_BYTES = 32 * 1024 * 1024;
const MAX_QUOTED_CHARACTERS = 200;

/** No name is ever resolved: a Service's only names the certificate that it must have. */
const toLoopback: LookupFunction = (_name, _options, done) =>
  done(null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);

export function checkServices(services: Services): void {
  for (const [name, port] of Object.entries(services)) {
    if (/^[a-z0-9-]+\/[a-z0-9-]+$/.test(name) && Number.isInteger(port) && port > 0 && port < 65536)
      continue;
    const message = `Cannot map the Service ${JSON.stringify(name)} to port ${port}. Give namespace/name, and a port from 1 to 65535.`;
    throw new SlipwayError("BAD_USAGE", message);
  }
}

/** Where a webhook is called, or why it is not. */
export function targetOf(
  { url, service, caBundle }: ClientConfig,
  services: Services,
): Target | string {
  if (service) {
    const { namespace, name, path = "" } = service;
    const port = services[`${namespace}/${name}`];
    if (port === undefined) return `its Service ${namespace}/${name} is not mapped to a local port`;
    const target = new URL(`https://${name}.${namespace}.svc:${port}`);
    target.pathname = path;
    return { url: target, caBundle };
  }
  const target = URL.canParse(url ?? "") ? new URL(url ?? "") : undefined;
  const host = target?.hostname ?? "";
  const isLoopback =
    host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
  return target?.protocol === "https:" && isLoopback
    ? { url: target, caBundle }
    : "its URL is not on loopback";
}

export type TransportOptions = Readonly<{
  services?: Services;
  /** A copy of a cluster calls no webhook at all, since its input may be a stranger's. */
  callsWebhooks: boolean;
  /** Ends the calls under way, and closes the connections. */
  signal: AbortSignal;
}>;

/** Posts JSON to webhooks, on loopback only. It follows no redirect and uses no proxy. */
export class Transport {
  readonly #options: TransportOptions;
  readonly #agent = new Agent({
    keepAlive: true,
    lookup: toLoopback,
    autoSelectFamily: true,
    // As in Go, a `caBundle` may hold an intermediate authority, or the server's own certificate.
    allowPartialTrustChain: true,
  });

  constructor(options: TransportOptions) {
    this.#options = options;
    options.signal.addEventListener("abort", () => this.#agent.destroy());
  }

  locate(config: ClientConfig): Target | string {
    const { callsWebhooks, services = {} } = this.#options;
    return callsWebhooks ? targetOf(config, services) : "a plan calls no webhook";
  }

  async post(
    { url: base, caBundle }: Target,
    body: string,
    timeoutSeconds: number,
  ): Promise<JsonObject> {
    const url = new URL(`?timeout=${timeoutSeconds}s`, base);
    // Kubernetes cleans the path, and envtest's URLs rely on that: they have two slashes.
    url.pathname = url.pathname.replace(/\/+/g, "/").replace(/\/$/, "");
    const ca = caBundle ? Buffer.from(caBundle, "base64") : undefined;
    const signal = AbortSignal.timeout(timeoutSeconds * 1000);
    try {
      this.#options.signal.throwIfAborted();
      const reply = JSON.parse(await this.#exchange(url, body, { ca, signal }));
      if (!isJsonObject(reply)) throw new Error("the reply is not a JSON object");
      return reply;
    } catch (error) {
      const why = signal.aborted
        ? "context deadline exceeded"
        : messageOf(error) || "connection refused";
      throw new Error(`Post "${url}": ${why}`);
    }
  }

  #exchange(
    url: URL,
    body: string,
    options: { ca: Buffer | undefined; signal: AbortSignal },
  ): Promise<string> {
    const headers = { "content-type": "application/json", accept: "application/json" };
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      const call = request(url, { ...options, method: "POST", agent: this.#agent, headers });
      call.on("response", (response) => {
        isAnswered = true;
        readReply(response, response.statusCode ?? 0).then(resolve, reject);
      });
      call.on("error", (error: NodeJS.ErrnoException) => {
        // The webhook closed an idle connection just as it was taken up again.
        const wasStale = call.reusedSocket && !isAnswered && error.code === "ECONNRESET";
        if (wasStale && !this.#options.signal.aborted) resolve(this.#exchange(url, body, options));
        else reject(error);
      });
      call.end(body);
    });
  }
}

async function readReply(body: AsyncIterable<Buffer>, code: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES)
      throw new Error(`the reply is larger than ${MAX_REPLY_BYTES} bytes`);
    chunks.push(chunk);
  }
  const text = Buffer.concat(chunks).toString();
  if (code >= 200 && code <= 206) return text;
  throw new Error(
    `the webhook answered ${code}: ${JSON.stringify(text.slice(0, MAX_QUOTED_CHARACTERS))}`,
  );
}
