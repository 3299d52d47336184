/** A feature's `tasks.ts`: pure functions from plain data to plain data. */
export type TaskModule = Record<string, (input: never) => unknown>;

export type TaskCall = Readonly<{ module: string; name: string; input: unknown }>;

/** A failure travels as a value, so that one task cannot fail the rest of its batch. */
export type TaskReply = Readonly<{ value: unknown } | { error: string }>;

export type BatchRunner = (calls: readonly TaskCall[]) => Promise<TaskReply[]>;

/** The worker's side of the pool. A module is imported when its first task arrives. */
export function batchRunner(modules: Record<string, () => Promise<TaskModule>>): BatchRunner {
  const loaded = new Map<string, TaskModule | undefined>();

  async function run({ module, name, input }: TaskCall): Promise<TaskReply> {
    try {
      if (!loaded.has(module)) loaded.set(module, await modules[module]?.());
      const task = loaded.get(module)?.[name];
      if (!task) return { error: `There is no task ${module}.${name}.` };
      return { value: await task(input as never) };
    } catch (error) {
      return { error: error instanceof Error ? error.message : String(error) };
    }
  }

  return async (calls) => {
    const replies: TaskReply[] = [];
    for (const call of calls) replies.push(await run(call));
    return replies;
  };
}
