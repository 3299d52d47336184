import { itemsOn } from "../hooks/agenda.js";
import type { Intent } from "../intent/intent.js";
import { type Item, namespaceId } from "../objects/member.js";
import type { HeldRecord } from "../record/held-record.js";
import { RecordStore } from "../record/record-store.js";
import { takeLock, tryLock } from "../record/take-lock.js";
import { Archive } from "../revisions/archive.js";
import { Revision } from "../revisions/revision.js";
import type { Run } from "../run.js";
import { converge } from "../write/converge.js";
import type { Driver } from "./driver.js";

/** What a run holds once it may begin. Only a named one that writes has a record. */
export type Start = Readonly<{
  intent: Intent;
  record?: HeldRecord;
  revision?: Revision;
  createdEarly?: Item;
}>;

/** The record lists every object before any is written, so that no crash can leave one unlisted. */
export async function start(driver: Driver, run: Run): Promise<Start> {
  const { name, isSoleClient, recordNamespace } = run.settings;
  if (!name) return { intent: await driver.decide(undefined, false) };
  const place = { ...run.settings, name };
  const store = new RecordStore(run.cluster, place);
  let createdEarly: Item | undefined;

  async function createRecordNamespace({ rollout, agenda, policy }: Intent): Promise<boolean> {
    const item = [...rollout.items, ...itemsOn(agenda)].find(
      ({ id }) => id === namespaceId(recordNamespace),
    );
    if (!item?.resource || driver.isDryRun) return item !== undefined;
    const live = await run.cluster.get(item.resource, item.ref, run.calls);
    const step = { item, resource: item.resource, mode: "write", policy, context: run } as const;
    if (live && !live.metadata.deletionTimestamp) return true;
    await converge(step, live);
    createdEarly = item;
    return true;
  }

  const request = { decide: driver.decide, createRecordNamespace, isSoleClient };
  if (driver.isDryRun) return { intent: await tryLock(store, request, run) };
  const { decision: intent, record, user } = await takeLock(store, request, run);
  const archive = new Archive(run.cluster, place);
  const revision =
    record && intent.revision && new Revision(intent.revision, { ...run, record, archive, user });
  return { intent, record, revision, createdEarly };
}
