import type { Rollout } from "../input/rollout.js";
import { runsOn } from "../objects/hook.js";
import type { Item } from "../objects/member.js";
import type { Settings } from "../options.js";
import type { RevisionDraft } from "../revisions/revision.js";
import { storedManifest } from "../revisions/revision-format.js";

/** What the run stores if it turns out to be a revision. `recorded` is what the record listed before it. */
export function draftOf(
  { items, hooks }: Rollout,
  { hooksDigest, recorded }: Readonly<{ hooksDigest: string; recorded?: ReadonlySet<string> }>,
  { message = "", namespace, recordNamespace, fieldManager, onConflict, restoration }: Settings,
): RevisionDraft {
  const all = [...items, ...hooks].filter(({ isUnmanaged }) => !isUnmanaged);
  const isNewSecret = ({ type, ref, id }: Item) =>
    type === "Secret" && ref.namespace === recordNamespace && !recorded?.has(id);
  return {
    message,
    namespace,
    fieldManager,
    onConflict,
    isRollback: restoration !== undefined,
    manifests: () => all.map((item) => storedManifest(item, recordNamespace)),
    hooksDigest,
    hasDeleteHooks: hooks.some(({ hook }) => runsOn(hook, "delete")),
    isStoredLast: all.some(isNewSecret),
  };
}
