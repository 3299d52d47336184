import type { Piscina } from "piscina";
import type { BatchRunner } from "./protocol.js";

/** Where batches run. */
export interface Threads {
  readonly count: number;
  /** How many batches may be handed over at once. */
  readonly capacity: number;
  /** Rejects if the thread crashes or runs out of memory. */
  readonly run: BatchRunner;
  /** Resolves once the threads have been told to start, which they then do by themselves. */
  launch(): Promise<unknown>;
  close(): Promise<void>;
}

export type ThreadOptions = Readonly<{
  /** A module whose default export is a `BatchRunner`. */
  workerFile: URL;
  /** With none, tasks run on the calling thread. */
  workers: number;
  /** The heap of each worker. */
  heapLimitMb?: number;
}>;

/** Starts nothing until the first batch, so a process with no tasks does not pay for workers. */
export function createThreads(
  { workerFile, workers, heapLimitMb = 1024 }: ThreadOptions,
  { batchesEach = 1 } = {},
): Threads {
  if (workers === 0) {
    let worker: Promise<{ default: BatchRunner }> | undefined;
    const run: BatchRunner = async (calls) => {
      worker ??= import(workerFile.href);
      return (await worker).default(calls);
    };
    return { count: 1, capacity: 1, run, launch: async () => {}, close: async () => {} };
  }

  async function start(): Promise<Piscina> {
    const library = await import("piscina");
    const started = new library.Piscina({
      filename: workerFile.href,
      minThreads: workers,
      maxThreads: workers,
      concurrentTasksPerWorker: batchesEach,
      recordTiming: false,
      // Flags of the host process, such as a test runner's loader, do not suit our workers.
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: heapLimitMb },
    });
    // A crash also rejects the running batch, which is where it is handled.
    return started.on("error", () => {});
  }
  let piscina: Promise<Piscina> | undefined;
  function launch(): Promise<Piscina> {
    piscina ??= start();
    return piscina;
  }
  return {
    count: workers,
    capacity: workers * batchesEach,
    run: async (calls) => (await launch()).run(calls),
    launch,
    close: async () => (await piscina)?.destroy(),
  };
}
