// The sequence of a delete: hooks, objects, hooks, and last whatever those or the record live in.
import { type Agenda, agendaOf, isFoundationOf, itemsOn } from "../hooks/agenda.js";
import { type Executor, Sequence } from "../hooks/sequence.js";
import { withFreshName } from "../input/generated-names.js";
import { policyOf } from "../intent/intent.js";
import { phaseAt } from "../objects/hook.js";
import { type HookItem, type Item, type Member, namespaceId } from "../objects/member.js";
import { applyOrder } from "../order/order.js";
import type { Candidate } from "../removal/candidates.js";
import { Protection, type Rules } from "../removal/protection.js";
import { remove } from "../removal/remove.js";
import { isFailure } from "../report.js";
import type { Run } from "../run.js";
import { type Applied, writer } from "../write/writer.js";

/** The hooks of one delete, and the ids of those that will run. */
export type DeleteHooks = Readonly<{ agenda: Agenda; ids: readonly string[] }>;

type Teardown = Readonly<{
  deleteHooks: DeleteHooks;
  dryRun?: boolean;
  rules: Rules;
  recordNamespace?: string;
  /** Awaited before each attempt at a write. */
  beforeWrite?: () => Promise<void>;
  /** Called once the first hooks have succeeded. */
  readCandidates(): Promise<readonly Candidate[]>;
  /** Hears the id of each object that the rollout has no more to do with. */
  onReleased?(id: string): void;
  /** Called once all hooks have succeeded, and all objects but the last have gone or are kept. */
  onHooksDone?(): Promise<void>;
  onDeletingRecordNamespace?(): void;
}>;

export function deleteHooksOf(
  hooks: readonly HookItem[],
  {
    whyNoHooks,
    isResumed,
    dryRun,
  }: Readonly<{ whyNoHooks?: string; isResumed?: boolean; dryRun?: boolean }>,
): DeleteHooks {
  const rollout = { items: [], hooks, ...applyOrder<Item>([]) };
  const whole = agendaOf(rollout, {
    occasion: "delete",
    whyNoHooks,
    nameHook: dryRun ? undefined : withFreshName,
  });
  const done =
    isResumed && !whyNoHooks ? hooks.filter(({ hook }) => !phaseAt(hook, "after", "delete")) : [];
  const skipped = new Map([
    ...whole.skipped,
    ...done.map((item) => [item, "an earlier delete got past it"] as const),
  ]);
  const agenda = { ...whole, skipped, before: isResumed ? [] : whole.before };
  return { agenda, ids: itemsOn(agenda).map(({ id }) => id) };
}

export async function tearDown(teardown: Teardown, run: Run): Promise<void> {
  const { deleteHooks, dryRun, recordNamespace = "", beforeWrite } = teardown;
  const { agenda } = deleteHooks;
  const { journal, signal } = run;
  const isStopped = () => signal.aborted || journal.results.some(isFailure);
  for (const [item, message] of agenda.skipped) {
    journal.finish(item, 0, { outcome: "skipped", message });
  }
  const sequence = new Sequence({ deleteData: teardown.rules.deleteData, beforeWrite });
  const execute = dryRun ? announcer(run) : await hookWriter(teardown, sequence, run);

  await sequence.run(agenda.before, execute, run);
  await sequence.clear(run);
  if (isStopped()) {
    await sequence.run(agenda.after, execute, run);
    journal.warn(
      "Nothing is deleted, since a hook did not succeed. To go without them, add --no-hooks.",
    );
    return signal.throwIfAborted();
  }

  const candidates = await teardown.readCandidates();
  const home = namespaceId(recordNamespace);
  const lastHooks = agenda.after.flatMap((stage) => [...stage]);
  const isNeededByHooks = isFoundationOf(lastHooks);
  const isLast = (member: Member) => member.id === home || isNeededByHooks(member);
  const protection = new Protection(teardown.rules);
  const remaining = new Map(candidates.map((it) => [it.id, it]));
  async function removeAll(members: readonly Candidate[]): Promise<void> {
    async function beforeDeleting({ id }: Member): Promise<void> {
      await beforeWrite?.();
      if (id === home) teardown.onDeletingRecordNamespace?.();
    }
    const removal = { protection, dryRun, beforeWrite: beforeDeleting };
    for (const id of await remove(members, removal, run)) {
      remaining.delete(id);
      teardown.onReleased?.(id);
    }
    for (const id of protection.forgettable([...remaining.values()])) teardown.onReleased?.(id);
  }

  await removeAll(candidates.filter((it) => !isLast(it)));
  await sequence.run(agenda.after, execute, run);
  await sequence.clear(run);
  if (isStopped()) {
    protection.keepNamespace(recordNamespace, "the rollout's record");
    for (const hook of lastHooks) protection.keep(hook);
  } else {
    await teardown.onHooksDone?.();
  }
  // The record's Namespace takes the lock along, so nothing may be left to do after it.
  await removeAll(candidates.filter((it) => isLast(it) && it.id !== home));
  if (isStopped()) protection.keepNamespace(recordNamespace, "the rollout's record");
  await removeAll(candidates.filter(({ id }) => id === home));
  signal.throwIfAborted();
}

async function hookWriter(
  { deleteHooks: { agenda }, beforeWrite }: Teardown,
  sequence: Sequence,
  run: Run,
): Promise<Executor> {
  const policy = { ...(await policyOf(itemsOn(agenda), agenda, run)), beforeWrite };
  const onApplied = (item: Item, { resource, after }: Applied) =>
    after && sequence.noteStored(item, { resource, object: after });
  return writer(
    {
      policy,
      wait: "all",
      prerequisites: new Set(),
      aggregated: new Set(),
      doomed: new Map(),
      onApplied,
    },
    run,
  );
}

function announcer({ journal }: Run): Executor {
  return async (stage) => {
    for (const item of stage) journal.finish(item, 0, { outcome: "created" });
  };
}
