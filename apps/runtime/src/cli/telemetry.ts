import type { Histogram, Registry } from "prom-client";
import type { Pool } from "../pool/pool.js";

/** Reads a gauge when it is scraped. */
export type Gauges = Readonly<Record<string, readonly [help: string, read: () => number]>>;

type Labels = Record<string, string | number>;
type Level = "info" | "warn" | "error";

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];

/**
 * JSON logs on stderr and Prometheus metrics, for the commands that keep running. prom-client is
 * slow to import, so it is loaded when first needed, and calls wait their turn for it.
 */
export class Telemetry {
  #metrics: Promise<{ client: typeof import("prom-client"); registry: Registry }> | undefined;

  log(level: Level, message: string, fields: object = {}): void {
    const entry = { level, time: new Date().toISOString(), ...fields, msg: message };
    process.stderr.write(`${JSON.stringify(entry)}\n`);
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

export function poolGauges(pool: Pool): Gauges {
  return {
    pool_queue_depth: ["Tasks that wait for a worker.", () => pool.usage.queued],
    pool_workers: ["Workers in the pool.", () => pool.usage.workers],
    pool_workers_busy: ["Workers that are running a batch.", () => pool.usage.busy],
  };
}
