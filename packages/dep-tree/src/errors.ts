import { SlipwayError } from "@slipway/core";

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
