import { hasReason } from "@slipway/client";
import { type Controller, type LogEntry, type RunOptions, start } from "@slipway/controller";
import { nextTurn } from "../conventions/real-time.js";

export type BackgroundOptions = Pick<RunOptions, "cluster" | "clock" | "seed" | "metrics"> &
  Readonly<{
    /** Hears each failure. The controllers try again by themselves. */
    onError?: (error: unknown, key: string) => void;
  }>;

export type Background = ReturnType<typeof runInBackground>;

/** How Slipway runs its own controllers. If the first list fails, `ready` rejects and nothing is done. */
export function runInBackground(
  controllers: readonly Controller[],
  { onError, ...options }: BackgroundOptions,
) {
  const stopping = new AbortController();
  function log({ level, msg, error = msg, controller, key, resource }: LogEntry): void {
    // Losing a race is routine, and the watch brings the winner's write.
    const isLostRace = key !== undefined && hasReason(error, "Conflict", "NotFound");
    if (level === "info" || isLostRace) return;
    onError?.(error, String(resource ?? `${controller} ${key}`));
  }
  const running = start(controllers, {
    ...options,
    signal: stopping.signal,
    // Those variables are meant for an operator, which may share this process.
    env: {},
    cache: { isFatal: () => true },
    drainTimeout: 0,
    log,
  });
  const ended = running.stopped.catch(() => {});

  /** Cuts off the work in hand, which is safe: the next start picks it up. */
  async function stop(): Promise<void> {
    stopping.abort();
    await ended;
  }

  /** Finishes the work in hand and what follows from it, unless `patience` runs out, then stops. */
  async function drain(patience: AbortSignal, isBusy = () => false): Promise<void> {
    // Each turn lets the watches deliver what the last writes caused.
    do {
      await running.idle({ signal: patience }).catch(() => {});
      await nextTurn();
    } while ((running.backlog > 0 || isBusy()) && !patience.aborted);
    await stop();
  }

  const { listening, ready } = running;
  return { listening, ready, backlog: () => running.backlog, stop, drain };
}
