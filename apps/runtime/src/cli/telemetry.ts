import type { Logger } from "pino";
import type { Histogram, Registry } from "prom-client";

/** Reads a gauge when it is scraped. */
export type Gauges = Readonly<Record<string, readonly [help: string, read: () => number]>>;

type Labels = Record<string, string | number>;
type Level = "info" | "warn" | "error";

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];

/**
 * JSON logs on stderr and Prometheus metrics, for the commands that keep running. Both libraries
 * are slow to import, so each is loaded when first needed, and calls wait their turn for it.
 */
export class Telemetry {
  #logger: Promise<Logger> | undefined;
  #metrics: Promise<{ client: typeof import("prom-client"); registry: Registry }> | undefined;

  log(level: Level, message: string, fields: object = {}): void {
    this.#logger ??= import("pino").then(({ pino, destination, stdTimeFunctions }) => {
      const formatters = { level: (label: string) => ({ level: label }) };
      const options = { base: null, formatters, timestamp: stdTimeFunctions.isoTime };
      return pino(options, destination({ dest: process.stderr.fd, sync: true }));
    });
    void this.#logger.then((logger) => logger[level](fields, message));
  }

  /** Returns a function that records one duration. Nothing is loaded until it is called. */
  timer(name: string, help: string, labelNames: string[] = []) {
    let histogram: Promise<Histogram> | undefined;
    return (elapsedMs: number, labels: Labels = {}): void => {
      histogram ??= this.#load().then(({ client, registry }) => {
        const options = { name: `slipway_${name}_seconds`, help, labelNames, buckets: SECONDS };
        return new client.Histogram({ ...options, registers: [registry] });
      });
      void histogram.then((it) => it.observe(labels, elapsedMs / 1000));
    };
  }

  /** Prometheus' text format. */
  async scrape(gauges: Gauges): Promise<string> {
    const { client, registry } = await this.#load();
    const current = new client.Registry();
    const memory: Gauges = { memory_bytes: ["Resident memory.", process.memoryUsage.rss] };
    for (const [name, [help, read]] of Object.entries({ ...gauges, ...memory })) {
      new client.Gauge({ name: `slipway_${name}`, help, registers: [current] }).set(read());
    }
    return client.Registry.merge([registry, current]).metrics();
  }

  #load() {
    this.#metrics ??= import("prom-client").then((client) => {
      return { client, registry: new client.Registry() };
    });
    return this.#metrics;
  }
}
