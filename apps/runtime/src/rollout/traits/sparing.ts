import type { KubeObject } from "@slipway/client";
import { keepMark } from "../objects/marks.js";
import { isContainer, type Member } from "../objects/member.js";
import { traitsOf } from "./traits.js";

/** Why an object may not be deleted, going by its own marks and its kind. */
export function reasonToSpare(
  member: Member,
  live: KubeObject,
  deleteData: boolean | undefined,
): string | undefined {
  const mark = keepMark(live) ?? (member.manifest && keepMark(member.object));
  if (mark) return `its ${mark} keeps it`;
  const holdsData = traitsOf(member.type).holdsData && !deleteData;
  return holdsData ? "data would go with it. Add --delete-data to delete it" : undefined;
}

/** The same for a hook. A Namespace or CRD would take the rollout's objects along, so no policy deletes one. */
export function reasonToSpareHook(
  hook: Member,
  live: KubeObject,
  deleteData: boolean | undefined,
): string | undefined {
  return isContainer(hook)
    ? "other objects would go with it"
    : reasonToSpare(hook, live, deleteData);
}
