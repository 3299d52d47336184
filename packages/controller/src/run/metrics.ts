import type { Clock } from "@slipway/core";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Loop, LoopObserver } from "../loop/loop.js";

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const RESULTS = ["success", "error", "requeue", "requeue_after"];

// The labels of each family of metrics.
const CONTROLLER = ["controller"];
const QUEUE = ["name", "controller"];
const WEBHOOK = ["webhook"];

/** Prometheus metrics under controller-runtime's names, so that its dashboards and alerts work. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #clock: Clock;
  /** By controller: what sets its gauges before a scrape. */
  readonly #refreshers = new Map<string, () => void>();

  readonly #reconciles = this.#counter(
    "controller_runtime_reconcile_total",
    "Reconciles, by result.",
    ["controller", "result"],
  );
  readonly #errors = this.#counter(
    "controller_runtime_reconcile_errors_total",
    "Reconciles that failed.",
    CONTROLLER,
  );
  readonly #finalErrors = this.#counter(
    "controller_runtime_terminal_reconcile_errors_total",
    "Failures that are not retried.",
    CONTROLLER,
  );
  readonly #reconcileTime = this.#histogram(
    "controller_runtime_reconcile_time_seconds",
    "Time for a reconcile.",
    CONTROLLER,
  );
  readonly #maxWorkers = this.#gauge(
    "controller_runtime_max_concurrent_reconciles",
    "The most reconciles at once.",
    CONTROLLER,
  );
  readonly #workers = this.#gauge(
    "controller_runtime_active_workers",
    "Reconciles in work.",
    CONTROLLER,
  );
  readonly #depth = this.#gauge("workqueue_depth", "Keys that wait for a worker.", QUEUE);
  readonly #adds = this.#counter("workqueue_adds_total", "Keys that were queued.", QUEUE);
  readonly #retries = this.#counter(
    "workqueue_retries_total",
    "Keys that were queued after a delay.",
    QUEUE,
  );
  readonly #queueTime = this.#histogram(
    "workqueue_queue_duration_seconds",
    "Time that a key waits.",
    QUEUE,
  );
  readonly #workTime = this.#histogram(
    "workqueue_work_duration_seconds",
    "Time that a key is in work.",
    QUEUE,
  );
  readonly #unfinished = this.#gauge(
    "workqueue_unfinished_work_seconds",
    "Time spent on all keys in work.",
    QUEUE,
  );
  readonly #longest = this.#gauge(
    "workqueue_longest_running_processor_seconds",
    "Time spent on the oldest key in work.",
    QUEUE,
  );
  readonly #leader = this.#gauge(
    "leader_election_master_status",
    "1 while this process holds the Lease.",
    ["name"],
  );
  readonly #webhookCalls = this.#counter(
    "controller_runtime_webhook_requests_total",
    "Webhook calls, by HTTP status.",
    ["webhook", "code"],
  );
  readonly #webhookTime = this.#histogram(
    "controller_runtime_webhook_latency_seconds",
    "Time for a webhook call.",
    WEBHOOK,
  );
  readonly #webhooksInFlight = this.#gauge(
    "controller_runtime_webhook_requests_in_flight",
    "Webhook calls in work.",
    WEBHOOK,
  );
  readonly #memory = this.#gauge("process_resident_memory_bytes", "Resident memory.", []);
  readonly #cpu = this.#counter("process_cpu_seconds_total", "User and system CPU time.", []);

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  scrape(): Promise<string> {
    for (const refresh of this.#refreshers.values()) refresh();
    const { user, system } = process.cpuUsage();
    this.#memory.set(process.memoryUsage.rss());
    this.#cpu.reset();
    this.#cpu.inc((user + system) / 1e6);
    return this.#registry.metrics();
  }

  setLeading(name: string, isLeading: boolean): void {
    this.#leader.set({ name }, Number(isLeading));
  }

  /** Returns the function to call with the HTTP status of the reply. */
  webhookCalled(webhook: string): (code: number) => void {
    const elapsed = this.#stopwatch();
    this.#webhooksInFlight.inc({ webhook });
    return (code) => {
      this.#webhooksInFlight.dec({ webhook });
      this.#webhookCalls.inc({ webhook, code });
      this.#webhookTime.observe({ webhook }, elapsed());
    };
  }

  observeLoop(controller: string, concurrency: number, loop: () => Loop): LoopObserver {
    const queue = { name: controller, controller };
    const waiting = new Map<string, () => number>();
    const working = new Map<string, () => number>();
    // A series that begins at zero shows its first step to `rate`.
    for (const result of RESULTS) this.#reconciles.inc({ controller, result }, 0);
    for (const counter of [this.#errors, this.#finalErrors]) counter.inc({ controller }, 0);
    for (const counter of [this.#adds, this.#retries]) counter.inc(queue, 0);
    this.#maxWorkers.set({ controller }, concurrency);
    this.#refreshers.set(controller, () => {
      const seconds = Array.from(working.values(), (elapsed) => elapsed());
      this.#workers.set({ controller }, working.size);
      this.#depth.set(queue, loop().queued);
      this.#unfinished.set(
        queue,
        seconds.reduce((sum, time) => sum + time, 0),
      );
      this.#longest.set(queue, Math.max(0, ...seconds));
    });

    return {
      added: (key) => {
        if (waiting.has(key)) return;
        waiting.set(key, this.#stopwatch());
        this.#adds.inc(queue);
      },
      began: (key) => {
        this.#queueTime.observe(queue, waiting.get(key)?.() ?? 0);
        waiting.delete(key);
        const elapsed = this.#stopwatch();
        working.set(key, elapsed);
        return (outcome) => {
          working.delete(key);
          this.#reconcileTime.observe({ controller }, elapsed());
          this.#workTime.observe(queue, elapsed());
          const result = outcome === "final" ? "error" : outcome;
          this.#reconciles.inc({ controller, result });
          if (result === "error") this.#errors.inc({ controller });
          if (outcome === "final") this.#finalErrors.inc({ controller });
          else if (outcome !== "success") this.#retries.inc(queue);
        };
      },
    };
  }

  /** The function that it returns gives the seconds since. */
  #stopwatch(): () => number {
    const startedAt = this.#clock.now();
    return () => (this.#clock.now() - startedAt) / 1000;
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string, labelNames: string[]): Histogram {
    return new Histogram({ name, help, labelNames, buckets: SECONDS, registers: [this.#registry] });
  }
}
