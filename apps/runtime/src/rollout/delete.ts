import { splitApiVersion } from "../cluster/object.js";
import type { Manifest } from "../manifests/manifest.js";
import { itemsOf } from "./input/items.js";
import type { RolloutOptions } from "./options.js";
import { RolloutRecord } from "./record/record.js";
import { removeRecorded } from "./removal/prune.js";
import { readCandidates, remove } from "./removal/remove.js";
import type { Report } from "./report.js";
import { withRun } from "./run.js";

/** Deletes the objects of a named rollout, in reverse order, and waits until they are gone. */
export function deleteRollout(options: RolloutOptions & { name: string }): Promise<Report> {
  return withRun(options, async (run) => {
    const record = await RolloutRecord.read(run);
    if (!record) return;
    if (record.ids.size === 0) {
      const advice = "If its record is elsewhere, say where with -n or --record-namespace";
      run.journal.warn(`There is no rollout ${options.name} in ${record.namespace}. ${advice}.`);
    }
    await removeRecorded(record, { items: [], uids: new Set() }, run);
  });
}

/** The same for the objects that these manifests name, whoever applied them. */
export function deleteManifests(
  manifests: readonly Manifest[],
  options: RolloutOptions,
): Promise<Report> {
  return withRun(options, async (run) => {
    const members = (await itemsOf(manifests, run)).map((item) => {
      // The manifest's version may no longer be served, while the object lives on in another.
      const { apiVersion, kind } = item.ref;
      const { group } = splitApiVersion(apiVersion);
      return { ...item, resource: run.catalog.findPreferred(group, kind) };
    });
    await remove(await readCandidates(members, run), { deleteData: options.deleteData }, run);
  });
}
