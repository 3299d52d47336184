import { availableParallelism } from "node:os";
import { SlipwayError } from "@slipway/core";
import type { TaskCall, TaskModule, TaskReply } from "./protocol.js";
import { createThreads, type ThreadOptions, type Threads } from "./threads.js";

const MAX_QUEUED_TASKS = 20_000;
const MAX_BATCH_TASKS = 16;
/** A task with this much input takes tens of milliseconds, so nothing may wait behind it. */
const HEAVY_BYTES = 128 * 1024;

/** At least two, so that one is free while another merges a large object. */
export const DEFAULT_WORKERS = Math.min(4, Math.max(2, availableParallelism() - 1));

export class PoolError extends SlipwayError<"POOL_FULL" | "TASK_FAILED" | "WORKER_CRASHED"> {
  override readonly name = "PoolError";
}

/** Runs one of a module's tasks. `bytes` is the rough size of the input, if it can be large. */
export type Tasks<Module extends TaskModule> = <Name extends keyof Module & string>(
  name: Name,
  input: Parameters<Module[Name]>[0],
  bytes?: number,
) => Promise<Awaited<ReturnType<Module[Name]>>>;

type Job = {
  readonly call: TaskCall;
  readonly resolve: (value: never) => void;
  readonly reject: (error: Error) => void;
  hasCrashed: boolean;
};

/**
 * Runs pure tasks on worker threads. Tasks that arrive while the workers are busy travel together,
 * since a message costs more than a small task. Idle workers do not keep the process alive.
 */
export class Pool {
  readonly #threads: Threads;
  readonly #light: Job[] = [];
  /** Heavy tasks, and those that were in a batch that crashed. */
  readonly #solitary: Job[] = [];
  #running = 0;
  #runningSolitary = 0;
  #ranSolitaryLast = false;
  #isScheduled = false;

  constructor(options: ThreadOptions) {
    this.#threads = createThreads(options);
  }

  get usage(): Readonly<{ workers: number; busy: number; queued: number }> {
    const queued = this.#light.length + this.#solitary.length;
    return { workers: this.#threads.count, busy: this.#running, queued };
  }

  /** The tasks of a module that `worker.ts` lists under this name. */
  tasks<Module extends TaskModule>(module: string): Tasks<Module> {
    return (name, input, bytes = 0) =>
      new Promise((resolve, reject) => {
        if (this.usage.queued >= MAX_QUEUED_TASKS) {
          throw new PoolError("POOL_FULL", `More than ${MAX_QUEUED_TASKS} tasks are waiting.`);
        }
        const job = { call: { module, name, input }, resolve, reject, hasCrashed: false };
        (bytes >= HEAVY_BYTES ? this.#solitary : this.#light).push(job);
        this.#schedule();
      });
  }

  /** Starts the workers and has them import a module, ahead of its first task. */
  warmUp(module: string): void {
    for (let worker = 0; worker < this.#threads.count; worker++) {
      // No task has this name, so the reply is an error, and of no interest.
      this.#threads.run([{ module, name: "", input: null }]).catch(() => {});
    }
  }

  close(): Promise<void> {
    return this.#threads.close();
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    const { count } = this.#threads;
    while (this.#running < count) {
      const mayRunSolitary = this.#runningSolitary < count - 1 || this.#isTurnOfSolitary();
      const solitary = mayRunSolitary ? this.#solitary.shift() : undefined;
      const batch = solitary ? [solitary] : this.#light.splice(0, MAX_BATCH_TASKS);
      if (batch.length === 0) return;
      void this.#run(batch, solitary !== undefined);
    }
  }

  /** The last worker is kept for light tasks. A lone worker has to alternate. */
  #isTurnOfSolitary(): boolean {
    return this.#threads.count === 1 && (this.#light.length === 0 || !this.#ranSolitaryLast);
  }

  async #run(batch: Job[], isSolitary: boolean): Promise<void> {
    this.#ranSolitaryLast = isSolitary;
    this.#running++;
    if (isSolitary) this.#runningSolitary++;
    try {
      const replies = await this.#threads.run(batch.map(({ call }) => call));
      for (const [index, job] of batch.entries()) settle(job, replies[index] as TaskReply);
    } catch (cause) {
      for (const job of batch) this.#retry(job, cause);
    }
    this.#running--;
    if (isSolitary) this.#runningSolitary--;
    this.#dispatch();
  }

  /** Alone, a task that crashes again is the culprit, and takes no other with it. */
  #retry(job: Job, cause: unknown): void {
    if (job.hasCrashed) {
      const why = cause instanceof Error ? cause.message : String(cause);
      job.reject(new PoolError("WORKER_CRASHED", `A worker crashed twice: ${why}`, { cause }));
      return;
    }
    job.hasCrashed = true;
    this.#solitary.push(job);
  }
}

function settle(job: Job, reply: TaskReply): void {
  if ("error" in reply) job.reject(new PoolError("TASK_FAILED", reply.error));
  else job.resolve(reply.value as never);
}
