import type { Executor } from "../hooks/sequence.js";
import type { Intent } from "../intent/intent.js";
import type { Item } from "../objects/member.js";
import type { RecordContent } from "../record/state.js";
import type { Applied, Assignment, ExecutorContext } from "../write/writer.js";

/** What sets an apply, a plan and a repair apart. */
export type Driver = Readonly<{
  /** Takes no lock, and stores nothing. */
  isDryRun?: boolean;
  /** Given the record as it stands, says what to do. It must not write. */
  decide(found: RecordContent | undefined, hasWaited: boolean): Promise<Intent>;
  executor(assignment: Assignment, context: ExecutorContext): Executor;
  onApplied?(item: Item, applied: Applied): void;
  /** Hears what the record says once the run has let go of it. */
  onRecorded?(content: RecordContent): void;
}>;
