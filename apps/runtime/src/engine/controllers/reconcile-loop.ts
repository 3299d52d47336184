import type { WorkQueue } from "@slipway/fifo";

export type LoopOptions = Readonly<{
  signal: AbortSignal;
  /** How many keys may be in work at once. */
  concurrency?: number;
  /** Hears each failure. The key is tried again after its backoff. */
  onError?: (error: unknown, key: string) => void;
}>;

/** Reconciles the queue's keys until the signal aborts, then resolves once none is in work. */
export async function reconcileLoop(
  queue: WorkQueue<string>,
  reconcile: (key: string) => Promise<void>,
  { signal, concurrency = 1, onError }: LoopOptions,
): Promise<void> {
  const stop = (): void => queue.shutDown();
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop, { once: true });

  async function work(): Promise<void> {
    for await (const key of queue) {
      if (signal.aborted) continue;
      try {
        await reconcile(key);
        queue.forget(key);
      } catch (error) {
        if (signal.aborted) continue;
        onError?.(error, key);
        queue.retry(key);
      }
    }
  }
  await Promise.all(Array.from({ length: concurrency }, work));
}
