import { splitApiVersion } from "@slipway/client";
import type { Manifest } from "../manifests/manifest.js";
import { NO_HOOKS } from "./hooks/agenda.js";
import { itemsOf } from "./input/items.js";
import { runsOn } from "./objects/hook.js";
import { isHook } from "./objects/member.js";
import type { RolloutOptions } from "./options.js";
import { type DeleteHooks, deleteHooksOf, tearDown } from "./pipeline/teardown.js";
import type { HeldRecord } from "./record/held-record.js";
import { RecordStore } from "./record/record-store.js";
import { type RecordContent, withoutIds, withState } from "./record/state.js";
import { takeLock, tryLock } from "./record/take-lock.js";
import { readCandidates, readRecorded } from "./removal/candidates.js";
import type { Report } from "./report.js";
import { Archive } from "./revisions/archive.js";
import { storedDeleteHooks } from "./revisions/delete-hooks.js";
import { type Run, withRun } from "./run.js";
import { reasonToSpare } from "./traits/sparing.js";

export type DeleteOptions = RolloutOptions &
  Readonly<{
    /** Says what would be deleted and which hooks would run. It takes no lock, and stores nothing. */
    dryRun?: boolean;
  }>;

/** Runs a named rollout's delete hooks, deletes its objects in reverse order, and waits until they are gone. */
export function deleteRollout(options: DeleteOptions & { name: string }): Promise<Report> {
  const { name, dryRun, isSoleClient } = options;
  return withRun(options, async (run) => {
    const place = { ...run.settings, name };
    const store = new RecordStore(run.cluster, place);
    const archive = new Archive(run.cluster, place);
    const request = {
      isSoleClient,
      decide: (found?: RecordContent) => decideDeletion(found, archive, dryRun, run),
    };
    const { decision, record } = dryRun
      ? { decision: await tryLock(store, request, run), record: undefined }
      : await takeLock(store, request, run);
    if (decision.found) return deleteRecorded(decision, { record, archive, dryRun }, run);
    run.journal.warn(await store.describeAbsence(run.calls));
  });
}

type Deletion = Readonly<{
  found: RecordContent;
  deleteHooks: DeleteHooks;
  content: RecordContent;
}>;

async function decideDeletion(
  found: RecordContent | undefined,
  archive: Archive,
  dryRun: boolean | undefined,
  run: Run,
): Promise<Deletion | { found?: undefined; content?: undefined }> {
  if (!found) return {};
  const { stage, revisions } = found.state;
  const stored = await storedDeleteHooks(revisions, archive, {
    ...run,
    isNeeded: run.settings.hooks,
  });
  const hooks = stored.length > 0 ? (await itemsOf(stored, run.settings, run)).filter(isHook) : [];
  // What the first hooks need may be gone by now, so they are not run a second time.
  const isResumed = stage === "deleting";
  const deleteHooks = deleteHooksOf(hooks, {
    whyNoHooks: run.settings.hooks ? undefined : NO_HOOKS,
    isResumed,
    dryRun,
  });
  return {
    found,
    deleteHooks,
    content: { ...found, ids: new Set([...found.ids, ...deleteHooks.ids]) },
  };
}

async function deleteRecorded(
  { found, deleteHooks }: Deletion,
  {
    record,
    archive,
    dryRun,
  }: Readonly<{ record?: HeldRecord; archive: Archive; dryRun?: boolean }>,
  run: Run,
): Promise<void> {
  const { stamp, deleteData, recordNamespace } = run.settings;
  const released = new Set<string>();
  const confirm = async () => record?.confirm();
  const teardown = tearDown(
    {
      deleteHooks,
      dryRun,
      rules: { stamp, deleteData, helmRelease: found.state.helmRelease },
      recordNamespace,
      beforeWrite: confirm,
      onReleased: (id) => released.add(id),
      async readCandidates() {
        await record?.update((content) => withState(content, { stage: "deleting" }));
        const candidates = await readRecorded([...found.ids], run);
        for (const { id, live, unread } of candidates) if (!live && !unread) released.add(id);
        return candidates.filter(({ live, unread }) => live || unread);
      },
      async onHooksDone() {
        if (!record) return;
        const calls = { signal: run.signal, beforeAttempt: confirm };
        await archive.discard(found.state.revisions, calls, (text) => run.journal.warn(text));
        // The hooks of the delete are left to their own policies, as Helm leaves them.
        for (const id of deleteHooks.ids) if (!found.ids.has(id)) released.add(id);
        const state = {
          stage: "deleted",
          helmRelease: found.state.helmRelease,
          revisions: [],
        } as const;
        await record.update((content) => withoutIds({ ...content, state }, released));
      },
      onDeletingRecordNamespace: () => record?.expectToVanish(),
    },
    run,
  );
  // A hook that has run again since it was deleted is there once more.
  function forget(content: RecordContent): RecordContent {
    if (content.state.stage === "deleted") return withoutIds(content, released);
    return withoutIds(
      content,
      new Set([...released].filter((id) => !deleteHooks.ids.includes(id))),
    );
  }
  const release = () => record?.release(async () => forget);
  await teardown.then(release, async (error) => {
    await release()?.catch(() => {});
    throw error;
  });
}

/** The same for the objects that these manifests name, whoever applied them. */
export function deleteManifests(
  manifests: readonly Manifest[],
  options: DeleteOptions,
): Promise<Report> {
  const { dryRun } = options;
  return withRun(options, async (run) => {
    const items = await itemsOf(manifests, { namespace: run.settings.namespace }, run);
    const hooks = items.filter(isHook).filter(({ hook }) => runsOn(hook, "delete"));
    const named = new Map(
      items.filter(({ isGenerated }) => !isGenerated).map((item) => [item.id, item]),
    );
    const members = [...named.values()].map((item) => {
      // The manifest's version may no longer be served, while the object lives on in another.
      const { apiVersion, kind } = item.ref;
      const resource = run.catalog.findPreferred(splitApiVersion(apiVersion).group, kind);
      return { ...item, resource, hook: undefined };
    });
    const ordinary = new Set(items.filter(({ hook }) => !hook).map(({ id }) => id));
    const all = await readCandidates(members, run);
    // A hook that is not there is no news, and one that is about to run is left to its own policy.
    const isInstalled = all.some(
      (it) => ordinary.has(it.id) && it.live && !reasonToSpare(it, it.live, false),
    );
    let whyNoHooks = run.settings.hooks ? undefined : NO_HOOKS;
    if (!isInstalled) whyNoHooks ??= "nothing is installed";
    const deleteHooks = deleteHooksOf(hooks, { whyNoHooks, dryRun });
    const candidates = all.filter(
      ({ id, live, unread }) =>
        ordinary.has(id) || ((live || unread) && !deleteHooks.ids.includes(id)),
    );
    const rules = { deleteData: options.deleteData };
    await tearDown({ deleteHooks, dryRun, rules, readCandidates: async () => candidates }, run);
  });
}
