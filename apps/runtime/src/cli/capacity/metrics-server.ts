import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { messageOf, SlipwayError } from "@slipway/core";

const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

export type MetricsServer = Readonly<{ url: string; close(): void }>;

/** Plain HTTP with no token, as scrapers and probes expect. It tells nothing but counts and times. */
export async function serveMetrics(
  host: string,
  port: number,
  scrape: () => Promise<string>,
): Promise<MetricsServer> {
  const server = createServer(({ url = "" }, response) => {
    const [path] = url.split("?");
    if (path === "/healthz") response.end("ok");
    else if (path !== "/metrics") response.writeHead(404).end("Ask for /metrics or /healthz.\n");
    else {
      scrape().then(
        (text) => response.writeHead(200, { "content-type": PROMETHEUS_TEXT }).end(text),
        (error) => response.writeHead(500).end(messageOf(error)),
      );
    }
  });
  await once(server.listen(port, host), "listening").catch((error) => {
    const message = `Cannot serve metrics: ${messageOf(error)}. Choose another port or address.`;
    throw new SlipwayError("CANNOT_LISTEN", message);
  });
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${bound.port}/metrics`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
