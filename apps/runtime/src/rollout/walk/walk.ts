import type { DependencyGraph } from "@slipway/dep-tree";
import { WorkQueue } from "@slipway/fifo";
import type { Journal } from "../journal.js";
import type { Member } from "../objects/member.js";
import { isFailure, type Verdict } from "../report.js";
import { type ExplainContext, explain } from "./explain.js";
import { Lanes } from "./lanes.js";

/** Objects in work at once. Those that only wait do not count. */
const CONCURRENCY = 64;

/** What a visit tells the walk on its way. */
export type Turn = Readonly<{
  /** From here on it only waits, so another object may start. */
  stepAside(): void;
  /** Releases the dependents that do not need it to be ready. */
  markApplied(): void;
}>;

type Visitor<M> = Readonly<{
  visit(member: M, turn: Turn): Promise<Verdict>;
  /** Members that have failed before their turn. */
  doomed?: ReadonlyMap<M, Verdict>;
  /** Members of one lane are applied one at a time, in the graph's order. None blocks the next. */
  laneOf?(member: M): string | undefined;
  /** Called before members start that have waited for another to be ready. */
  onWaitOver?(): void;
}>;

/**
 * Visits each member once its prerequisites allow, and gives every member a result: a failure blocks
 * its dependents, and the end of the run blocks whatever has not started.
 */
export async function walk<M extends Member>(
  graph: DependencyGraph<M>,
  visitor: Visitor<M>,
  context: ExplainContext & Readonly<{ journal: Journal }>,
): Promise<void> {
  const { journal, signal } = context;
  const schedule = graph.schedule();
  const queue = new WorkQueue<M>();
  const lanes = new Lanes(graph, (member) => visitor.laneOf?.(member));
  const unfinished = new Set(graph);
  journal.begin([...graph].map((member) => [member, graph.groupOf(member)]));
  let inHand = 0;

  function start(members: readonly M[]): void {
    inHand += members.length;
    for (const member of members) queue.add(member);
  }

  function release(members: readonly M[]): void {
    start(members.filter((member) => lanes.mayStart(member)));
  }

  function finish(member: M, verdict: Verdict): void {
    if (unfinished.delete(member)) journal.finish(member, graph.groupOf(member), verdict);
    start(lanes.pass(member));
  }

  function fail(member: M, verdict: Verdict): void {
    finish(member, verdict);
    const message = `it waits for ${member.title}`;
    for (const other of schedule.markFailed(member)) finish(other, { outcome: "blocked", message });
  }

  function succeed(member: M, verdict: Verdict): void {
    finish(member, verdict);
    const released = schedule.markReady(member);
    if (released.length > 0) visitor.onWaitOver?.();
    release(released);
  }

  async function work(member: M, stepAside: () => void): Promise<void> {
    if (!signal.aborted && unfinished.has(member)) {
      const markApplied = (): void => {
        start(lanes.pass(member));
        release(schedule.markApplied(member));
      };
      const visiting = visitor.visit(member, { stepAside, markApplied });
      const verdict = await visiting.catch((error) => explain(error, member, context));
      if (isFailure(verdict)) fail(member, verdict);
      else succeed(member, verdict);
    }
    if (--inHand === 0) queue.shutDown();
    stepAside();
  }

  async function consume(): Promise<void> {
    for await (const member of queue) {
      await new Promise<void>((stepAside, reject) => work(member, stepAside).catch(reject));
    }
  }

  for (const [member, verdict] of visitor.doomed ?? []) fail(member, verdict);
  release(schedule.startable());
  if (inHand > 0) await Promise.all(Array.from({ length: CONCURRENCY }, consume));
  const message = "the run ended before its turn";
  for (const member of unfinished) {
    journal.finish(member, graph.groupOf(member), { outcome: "blocked", message });
  }
}
