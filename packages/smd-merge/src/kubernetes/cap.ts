import { compareStrings } from "../fields/path.js";
import { type Entries, type Entry, type Owner, ownerId, secondsOf } from "./managed-fields.js";

const MAX_UPDATERS = 10;

/** Folds the oldest updaters into one `ancient-changes` for each version, until few enough remain. */
export function capUpdaters(entries: Entries): void {
  const updaters = [...entries].filter(([, { owner }]) => owner.operation === "Update");
  let excess = updaters.length - MAX_UPDATERS;
  if (excess <= 0) return;
  updaters.sort(
    ([aId, a], [bId, b]) => secondsOf(a.owner) - secondsOf(b.owner) || compareStrings(aId, bId),
  );

  // Renaming a version's oldest updater would gain nothing, so it waits for a second to join it.
  const oldest = new Map<string, string>();
  for (const [id, { owner }] of updaters) {
    if (excess === 0) return;
    const { apiVersion, time } = owner;
    const oldestId = oldest.get(apiVersion);
    if (oldestId === undefined) {
      oldest.set(apiVersion, id);
      continue;
    }
    const ancient: Owner = { manager: "ancient-changes", operation: "Update", apiVersion, time };
    const ancientId = ownerId(ancient);
    const baseId = entries.has(ancientId) ? ancientId : oldestId;
    const fields = (entries.get(id) as Entry).fields;
    const united = entries.get(baseId)?.fields.union(fields) ?? fields;
    entries.delete(baseId);
    entries.delete(id);
    entries.set(ancientId, { owner: ancient, fields: united });
    excess--;
  }
}
