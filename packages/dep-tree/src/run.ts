import { checkOptions, invalidArgument } from "@slipway/core";
import { TasksFailedError } from "./errors.js";
import type { Schedule } from "./schedule.js";

export type RunOptions = Readonly<{
  /** The most tasks that run at once. Unbounded by default. */
  concurrency?: number;
  /** Once it aborts, no further task starts. Tasks are handed it too. */
  signal?: AbortSignal;
}>;

export type TaskContext = Readonly<{
  signal: AbortSignal | undefined;
  /** Releases the keys that wait only until this one is `applied`, before the task ends. */
  markApplied(): void;
}>;

/** A key is ready when its task returns, and has failed when it throws. */
export type Task<Key, Result> = (key: Key, context: TaskContext) => Result | PromiseLike<Result>;

/** Never settles while a task is running, so that nothing goes on behind the caller's back. */
export async function runSchedule<Key, Result>(
  schedule: Schedule<Key>,
  describe: (key: Key) => string,
  task: Task<Key, Result>,
  options: RunOptions = {},
): Promise<Map<Key, Result>> {
  const { concurrency, signal } = checked(task, options);
  const results = new Map<Key, Result>();
  const failures = new Map<Key, unknown>();
  const blocked: Key[] = [];
  const released = schedule.startable();
  let started = 0;
  let running = 0;
  let wake = (): void => {};

  function release(keys: readonly Key[]): void {
    for (const key of keys) released.push(key);
    wake();
  }

  async function perform(key: Key): Promise<void> {
    const markApplied = (): void => release(schedule.markApplied(key));
    running++;
    try {
      results.set(key, await task(key, { signal, markApplied }));
      release(schedule.markReady(key));
    } catch (error) {
      failures.set(key, error);
      for (const other of schedule.markFailed(key)) blocked.push(other);
    }
    running--;
    wake();
  }

  for (;;) {
    while (started < released.length && running < concurrency && !signal?.aborted) {
      void perform(released[started++] as Key);
    }
    if (running === 0) break;
    await new Promise<void>((resolve) => {
      wake = resolve;
    });
  }
  signal?.throwIfAborted();
  if (failures.size > 0) throw new TasksFailedError({ failures, blocked, results }, describe);
  return results;
}

function checked(task: unknown, options: RunOptions) {
  if (typeof task !== "function") throw invalidArgument("task", "a function", task);
  checkOptions(options, { signal: "signal" });
  const { concurrency = Infinity, signal } = options;
  if (concurrency === Infinity || (Number.isInteger(concurrency) && concurrency >= 1)) {
    return { concurrency, signal };
  }
  throw invalidArgument("concurrency", "an integer of at least 1", concurrency);
}
