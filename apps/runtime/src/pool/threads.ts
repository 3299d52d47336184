import { Piscina } from "piscina";
import type { BatchRunner } from "./protocol.js";

/** Where batches run. */
export interface Threads {
  /** How many batches can run at once. */
  readonly count: number;
  /** Rejects if the thread crashes or runs out of memory. */
  readonly run: BatchRunner;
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

export function startThreads({ workerFile, workers, heapLimitMb = 1024 }: ThreadOptions): Threads {
  if (workers === 0) {
    const worker: Promise<{ default: BatchRunner }> = import(workerFile.href);
    return { count: 1, run: async (calls) => (await worker).default(calls), close: async () => {} };
  }
  const piscina = new Piscina({
    filename: workerFile.href,
    minThreads: workers,
    maxThreads: workers,
    recordTiming: false,
    // Flags of the host process, such as a test runner's loader, do not suit our workers.
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: heapLimitMb },
  });
  // A crash also rejects the running batch, which is where it is handled.
  piscina.on("error", () => {});
  return { count: workers, run: (calls) => piscina.run(calls), close: () => piscina.destroy() };
}
