import { type Clock, unlessAborted } from "@slipway/core";

/** For a read that a rollout can do without. Rejects after `limitMs`, or when the run ends. */
export async function briefly<Result>(
  limitMs: number,
  { clock, signal }: Readonly<{ clock: Clock; signal: AbortSignal }>,
  read: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted();
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const cancelTimer = clock.setTimer(limitMs, end);
  signal.addEventListener("abort", end);
  try {
    return await unlessAborted(read(ending.signal), ending.signal);
  } finally {
    cancelTimer();
    signal.removeEventListener("abort", end);
  }
}
