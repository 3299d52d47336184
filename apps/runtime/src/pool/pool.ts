import { availableParallelism } from "node:os";
import { messageOf, SlipwayError } from "@slipway/core";
import { nextTurn } from "../conventions/real-time.js";
import type { TaskCall, TaskModule, TaskReply } from "./protocol.js";
import { createThreads, type ThreadOptions, type Threads } from "./threads.js";

const MAX_QUEUED_TASKS = 20_000;
const MAX_BATCH_TASKS = 16;
/** A task with this much input takes tens of milliseconds, so nothing may wait behind it. */
const HEAVY_BYTES = 128 * 1024;

/** This much input takes about as long to work through as a worker takes to start. */
const WORTH_A_WORKER_BYTES = 512 * 1024;
/** What a task costs at the least, in the same measure. */
const TASK_BYTES = 1024;

/** At least two, so that one is free while another merges a large object. */
export const DEFAULT_WORKERS = Math.min(4, Math.max(2, availableParallelism()));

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
  readonly travelsAlone: boolean;
  readonly hasCrashed: boolean;
};

/** Threads, and the tasks that wait for them. */
type Lane = { readonly threads: Threads; readonly waiting: Job[]; running: number };

/**
 * Runs pure tasks on worker threads. Tasks that arrive while the workers are busy travel together,
 * since a message costs more than a small task. Idle workers do not keep the process alive.
 *
 * Of two or more workers, one takes only the heavy tasks and those that have met a crash, one at a
 * time. Small tasks thus never wait behind a large one, and stay on threads whose code is hot.
 */
export class Pool {
  readonly #workers: number;
  readonly #main: Lane;
  readonly #side: Lane;
  /** The calling thread. */
  readonly #inline: Lane;
  /** How much more input it may take. Undefined until it is decided whether it takes any. */
  #inlineBytes: number | undefined;
  #isScheduled = false;

  constructor(options: ThreadOptions) {
    const { workers } = options;
    const lane = (threads: Threads): Lane => ({ threads, waiting: [], running: 0 });
    this.#workers = workers;
    this.#inline = lane(createThreads({ ...options, workers: 0 }));
    if (workers < 2) {
      this.#main = lane(createThreads(options));
      this.#side = this.#main;
      return;
    }
    // With a second batch at hand, a worker need not wait for this thread to come round.
    this.#main = lane(createThreads({ ...options, workers: workers - 1 }, { batchesEach: 2 }));
    this.#side = lane(createThreads({ ...options, workers: 1 }));
  }

  get usage(): Readonly<{ workers: number; busy: number; queued: number }> {
    const usage = { workers: this.#workers, busy: 0, queued: 0 };
    for (const { threads, waiting, running } of this.#lanes()) {
      usage.busy += Math.min(running, threads.count);
      usage.queued += waiting.length;
    }
    return usage;
  }

  /** The tasks of a module that `worker.ts` lists under this name. */
  tasks<Module extends TaskModule>(module: string): Tasks<Module> {
    return (name, input, bytes = 0) =>
      new Promise((resolve, reject) => {
        const isHeavy = bytes >= HEAVY_BYTES;
        const { waiting } = isHeavy ? this.#side : this.#laneForSmall(bytes);
        if (waiting.length >= MAX_QUEUED_TASKS) {
          throw new PoolError("POOL_FULL", `More than ${MAX_QUEUED_TASKS} tasks are waiting.`);
        }
        const call = { module, name, input };
        waiting.push({ call, resolve, reject, travelsAlone: isHeavy, hasCrashed: false });
        this.#schedule();
      });
  }

  /** Runs small tasks on the calling thread until they add up, unless the workers are in use already. */
  deferWorkers(): void {
    this.#inlineBytes ??= WORTH_A_WORKER_BYTES;
  }

  /** Warms up deferred workers, if this much input will need them. Resolves once they are starting. */
  async expect(bytes: number, module: string): Promise<void> {
    // Each object is sent a few times.
    if (!this.#inlineBytes || 4 * bytes < this.#inlineBytes) return;
    this.warmUp(module);
    await this.#main.threads.launch();
  }

  /** Starts the workers for small tasks and has them import a module, ahead of its first task. */
  warmUp(module: string): void {
    const { threads } = this.#main;
    this.#inlineBytes = 0;
    for (let worker = 0; worker < threads.count; worker++) {
      // No task has this name, so the reply is an error, and of no interest.
      threads.run([{ module, name: "", input: null }]).catch(() => {});
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#lanes().map(({ threads }) => threads.close()));
  }

  #lanes(): Lane[] {
    return [...new Set([this.#inline, this.#main, this.#side])];
  }

  #laneForSmall(bytes: number): Lane {
    this.#inlineBytes = Math.max(0, (this.#inlineBytes ?? 0) - bytes - TASK_BYTES);
    return this.#inlineBytes > 0 ? this.#inline : this.#main;
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    void nextTurn().then(() => {
      this.#isScheduled = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (const lane of this.#lanes()) {
      while (lane.waiting.length > 0 && lane.running < lane.threads.capacity) {
        void this.#run(lane, takeBatch(lane.waiting));
      }
    }
  }

  async #run(lane: Lane, batch: Job[]): Promise<void> {
    lane.running++;
    try {
      const replies = await lane.threads.run(batch.map(({ call }) => call));
      for (const [index, job] of batch.entries()) settle(job, replies[index] as TaskReply);
    } catch (cause) {
      for (const job of batch) this.#retry(job, cause);
    }
    lane.running--;
    this.#dispatch();
  }

  /** Alone, a task that crashes again is the culprit, and takes no other with it. */
  #retry(job: Job, cause: unknown): void {
    if (job.hasCrashed) {
      const message = `A worker crashed twice: ${messageOf(cause)}`;
      job.reject(new PoolError("WORKER_CRASHED", message, { cause }));
      return;
    }
    this.#side.waiting.push({ ...job, travelsAlone: true, hasCrashed: true });
  }
}

function takeBatch(waiting: Job[]): Job[] {
  const next = waiting.slice(0, MAX_BATCH_TASKS);
  const firstAlone = next.findIndex(({ travelsAlone }) => travelsAlone);
  return waiting.splice(0, firstAlone === -1 ? next.length : Math.max(firstAlone, 1));
}

function settle(job: Job, reply: TaskReply): void {
  if ("error" in reply) job.reject(new PoolError("TASK_FAILED", reply.error));
  else job.resolve(reply.value as never);
}
