import { qualified } from "../../cluster/resource.js";
import { type Member, parseId, RESERVATION } from "../objects/member.js";
import { type RolloutRecord, stampOf } from "../record/record.js";
import { isFailure } from "../report.js";
import type { Run } from "../run.js";
import { memberAt, readCandidates, remove } from "./remove.js";

/** What the rollout goes on with. One object can have two ids, as an Event does, but one uid. */
export type Current = Readonly<{
  items: readonly Member[];
  uids: ReadonlySet<string | undefined>;
}>;

/** Removes what is no longer in the input, if that is asked for and every object has succeeded. */
export async function prune(record: RolloutRecord, current: Current, run: Run, dryRun = false) {
  if (!run.options.prune || run.signal.aborted) return;
  if (!run.journal.results.some(isFailure)) return removeRecorded(record, current, run, dryRun);
  const stale = staleIds(record, current);
  if (stale.length > 0) run.journal.warn("Nothing is pruned, since an object failed.");
  const isRefused = run.journal.results.some((it) => isReservation(it.id) && it.ready === false);
  if (isRefused && stale.some(isReservation)) {
    const advice = "If one is in the way, apply with --no-wait, which prunes without an answer";
    run.journal.warn(`Reservations keep their bookings until they are pruned. ${advice}.`);
  }
}

function isReservation(id: string): boolean {
  const { kind, group } = parseId(id);
  return qualified(kind, group) === RESERVATION;
}

export async function removeRecorded(
  record: RolloutRecord,
  current: Current,
  run: Run,
  dryRun = false,
): Promise<void> {
  const stale = staleIds(record, current);
  if (stale.length === 0) return;
  await run.catalog.refresh();
  const members = stale.map((id) => memberAt(parseId(id), run));
  const gone = new Set(stale);
  const candidates = (await readCandidates(members, run)).filter(({ live, unread }) => {
    return unread || (live && !current.uids.has(live.metadata.uid));
  });
  for (const { id } of candidates) gone.delete(id);

  const rules = { stamp: stampOf(run.options), deleteData: run.options.deleteData };
  const removal = { ...rules, dryRun, staying: current.items, recordNamespace: record.namespace };
  for (const id of await remove(candidates, removal, run)) gone.add(id);
  if (!dryRun) await record.drop(gone);
}

function staleIds(record: RolloutRecord, { items }: Current): string[] {
  const wanted = new Set(items.map(({ id }) => id));
  return [...record.ids].filter((id) => !wanted.has(id));
}
