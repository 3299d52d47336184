import { messageOf, SlipwayError } from "@slipway/core";

declare module "@slipway/core" {
  interface ErrorsByCode {
    DEPENDENCY_CYCLE: DependencyCycleError;
    DUPLICATE_KEY: SlipwayError<"DUPLICATE_KEY">;
    INVALID_EDGE: SlipwayError<"INVALID_EDGE">;
    INVALID_GROUP: SlipwayError<"INVALID_GROUP">;
    TASKS_FAILED: TasksFailedError;
    UNKNOWN_KEY: SlipwayError<"UNKNOWN_KEY">;
  }
}

/** A cycle can hold every key, and a message that long helps nobody. */
const MAX_PRINTED_KEYS = 20;

/** Keys that wait for one another, so that none of them could ever start. */
export class DependencyCycleError<Key = unknown> extends SlipwayError<"DEPENDENCY_CYCLE"> {
  override readonly name = "DependencyCycleError";
  /** Each key waits for the next, and the last waits for the first. */
  readonly cycle: readonly Key[];

  constructor(cycle: readonly Key[], describe: (key: Key) => string, advice: string) {
    const names = cycle.slice(0, MAX_PRINTED_KEYS).map((key) => describe(key));
    if (cycle.length > MAX_PRINTED_KEYS) names.push(`(${cycle.length - MAX_PRINTED_KEYS} more)`);
    const path = [...names, names[0]].join(" -> ");
    super("DEPENDENCY_CYCLE", `Dependency cycle, each waiting for the next: ${path}. ${advice}`);
    this.cycle = cycle;
  }
}

/** Some tasks of a run threw. All that did not wait for them has been run. `cause` is the first error. */
export class TasksFailedError<
  Key = unknown,
  Result = unknown,
> extends SlipwayError<"TASKS_FAILED"> {
  override readonly name = "TasksFailedError";
  /** What each threw, in the order in which they did. */
  readonly failures: ReadonlyMap<Key, unknown>;
  /** The keys that never started. */
  readonly blocked: readonly Key[];
  /** What the other tasks returned. */
  readonly results: ReadonlyMap<Key, Result>;

  constructor(
    {
      failures,
      blocked,
      results,
    }: Pick<TasksFailedError<Key, Result>, "failures" | "blocked" | "results">,
    describe: (key: Key) => string,
  ) {
    const printed = [...failures].slice(0, MAX_PRINTED_KEYS);
    const lines = printed.map(([key, error]) => `\n  ${describe(key)}: ${messageOf(error)}`);
    const counts = `${failures.size} failed, ${blocked.length} blocked, ${results.size} ready`;
    super("TASKS_FAILED", `Of the tasks, ${counts}:${lines.join("")}`, { cause: printed[0]?.[1] });
    this.failures = failures;
    this.blocked = blocked;
    this.results = results;
  }
}
