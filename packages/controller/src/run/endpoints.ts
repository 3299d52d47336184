import { createServer, type Server } from "node:http";
import { messageOf } from "@slipway/core";
import { listen, usualHost } from "../listen.js";
import type { Endpoint } from "./run-options.js";

const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

type Reply = Readonly<{ code: number; body: string; type?: string }>;
type Routes = Map<string, () => Reply | Promise<Reply>>;

type EndpointOptions = Readonly<{
  health: Endpoint | undefined;
  metrics: Endpoint | undefined;
  /** Undefined if it is ready. */
  whyUnready: () => string | undefined;
  scrape: () => Promise<string>;
}>;

/** Plain HTTP with no token, as probes and scrapers expect. It tells nothing but counts and times. */
export class Endpoints {
  readonly ports: { health?: number; metrics?: number } = {};
  readonly #servers: Server[] = [];

  async open({ health, metrics, whyUnready, scrape }: EndpointOptions): Promise<void> {
    const healthRoutes: Routes = new Map([
      ["/healthz", () => ({ code: 200, body: "ok" })],
      ["/readyz", () => ({ code: whyUnready() ? 503 : 200, body: whyUnready() ?? "ok" })],
    ]);
    const metricsRoutes: Routes = new Map(healthRoutes).set("/metrics", async () => {
      return { code: 200, body: await scrape(), type: PROMETHEUS_TEXT };
    });
    if (metrics) this.ports.metrics = await this.#serve("metrics", metrics, metricsRoutes);
    if (!health) return;
    const isServed = health.port === this.ports.metrics;
    this.ports.health = isServed ? health.port : await this.#serve("health", health, healthRoutes);
  }

  close(): void {
    for (const server of this.#servers) server.close().closeAllConnections();
  }

  #serve(option: string, { port, host = usualHost() }: Endpoint, routes: Routes): Promise<number> {
    async function answer(url: string): Promise<Reply> {
      const route = routes.get(url.split("?")[0] ?? "");
      return route ? route() : { code: 404, body: `Ask for ${[...routes.keys()].join(" or ")}.` };
    }
    const server = createServer(async ({ url = "" }, response) => {
      const reply = await answer(url).catch(
        (error): Reply => ({ code: 500, body: messageOf(error) }),
      );
      response
        .writeHead(reply.code, { "content-type": reply.type ?? "text/plain" })
        .end(reply.body);
    });
    this.#servers.push(server);
    return listen(server, port, host, `${option}.port`);
  }
}
