import type { DependencyGraph } from "@slipway/dep-tree";
import { WorkQueue } from "@slipway/fifo";
import type { Member } from "../objects/member.js";
import { isFailure, type Verdict } from "../report.js";
import type { Run } from "../run.js";
import { explain } from "./explain.js";

/** Objects in work at once. Those that only wait do not count. */
const CONCURRENCY = 64;

/** What a visit tells the walk on its way. */
export type Turn = Readonly<{
  /** From here on it only waits, so another object may start. */
  stepAside(): void;
  /** Releases the dependents that do not need it to be ready. */
  markApplied(): void;
}>;

export type Visit<M> = (member: M, turn: Turn) => Promise<Verdict>;

/**
 * Visits each member once its prerequisites allow, and gives every member a result: a failure blocks
 * its dependents, and the end of the run blocks whatever has not started.
 */
export async function walk<M extends Member>(
  graph: DependencyGraph<M>,
  run: Run,
  visit: Visit<M>,
  doomed: ReadonlyMap<M, Verdict> = new Map(),
): Promise<void> {
  const schedule = graph.schedule();
  const queue = new WorkQueue<M>();
  const unfinished = new Set(graph);
  const objects = [...unfinished].map((it) => ({ id: it.id, group: graph.groupOf(it) }));
  run.options.onProgress?.({ type: "begun", objects });
  let inHand = 0;

  function release(members: readonly M[]): void {
    inHand += members.length;
    for (const member of members) queue.add(member);
    if (inHand === 0) queue.shutDown();
  }

  function finish(member: M, verdict: Verdict): void {
    if (unfinished.delete(member)) run.journal.finish(member, graph.groupOf(member), verdict);
  }

  function fail(member: M, verdict: Verdict): void {
    finish(member, verdict);
    const message = `it waits for ${member.title}`;
    for (const other of schedule.markFailed(member)) finish(other, { outcome: "blocked", message });
  }

  async function work(member: M, stepAside: () => void): Promise<void> {
    if (!run.signal.aborted && unfinished.has(member)) {
      const turn = { stepAside, markApplied: () => release(schedule.markApplied(member)) };
      const verdict = await visit(member, turn).catch((error) => explain(error, member, run));
      if (isFailure(verdict)) {
        fail(member, verdict);
      } else {
        finish(member, verdict);
        release(schedule.markReady(member));
      }
    }
    if (--inHand === 0) queue.shutDown();
    stepAside();
  }

  async function consume(): Promise<void> {
    for await (const member of queue) {
      await new Promise<void>((stepAside, reject) => work(member, stepAside).catch(reject));
    }
  }

  for (const [member, verdict] of doomed) fail(member, verdict);
  release(schedule.startable());
  await Promise.all(Array.from({ length: CONCURRENCY }, consume));
  const message = "the run ended before its turn";
  for (const member of unfinished) finish(member, { outcome: "blocked", message });
}
