// A rehearsal goes on past a failure, but an apply does not. This says where the apply would stop.
import type { Agenda, Stage } from "../../hooks/agenda.js";
import type { Item } from "../../objects/member.js";
import { isCronJob } from "./cron-jobs.js";
import { isWorkload } from "./player.js";

export type Blockage = Readonly<{
  /** Each item that would not get its turn, with the failed one that it waits for. */
  blocked: ReadonlyMap<Item, Item>;
  stopsPrune: boolean;
}>;

export function blockageOf({ before, main, after }: Agenda, doomed: readonly Item[]): Blockage {
  // An apply waits for no Job of a CronJob.
  const failed = new Set(doomed.filter((item) => !isCronJob(item)));
  const blocked = new Map<Item, Item>();
  let culprit: Item | undefined;
  for (const stage of [...before, main, ...after]) {
    if (culprit) for (const item of stage) blocked.set(item, culprit);
    else for (const [item, cause] of blockedWithin(stage, failed)) blocked.set(item, cause);
    culprit ??= [...stage].find((item) => failed.has(item) && !blocked.has(item));
  }
  const stopsPrune = [...before, main].some((stage) => [...stage].some((it) => failed.has(it)));
  return { blocked, stopsPrune };
}

function blockedWithin(stage: Stage, failed: ReadonlySet<Item>): Map<Item, Item> {
  const blocked = new Map<Item, Item>();
  const schedule = stage.schedule();
  const due = [...schedule.startable()];
  for (const item of due) {
    // A workload is stored before it fails to get ready, whereas a claim is refused outright.
    if (isWorkload(item) || !failed.has(item)) due.push(...schedule.markApplied(item));
    if (failed.has(item)) for (const other of schedule.markFailed(item)) blocked.set(other, item);
    else due.push(...schedule.markReady(item));
  }
  return blocked;
}
