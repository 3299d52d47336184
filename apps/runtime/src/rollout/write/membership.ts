import { isJsonObject } from "@slipway/core";
import type { KubeObject } from "../../cluster/object.js";
import { ownsField } from "../merge/state.js";
import { annotationOf, annotationPath, ROLLOUT } from "../objects/annotations.js";
import { type Item, NAMESPACE } from "../objects/member.js";
import { stampOf } from "../record/record.js";
import type { Conflict } from "../report.js";
import type { Run } from "../run.js";

/** The object with the annotation that says which rollout it is in, and any rival's claim to it. */
export function claim(item: Item, live: KubeObject | undefined, run: Run) {
  const ours = stampOf(run.options);
  const theirs = annotationOf(live, ROLLOUT);
  const hasRival = theirs !== "" && theirs !== ours;
  if (live && hasRival && (!ours || item.type === NAMESPACE)) {
    // It stays where it is. Leaving out an annotation that our manager applied would remove it.
    const isOursToKeep = ownsField(live, run.manager, annotationPath(ROLLOUT));
    return { config: stamped(item.object, isOursToKeep ? theirs : undefined), conflicts: [] };
  }
  // Rollouts usually share a field manager, so the server sees no conflict between them.
  const conflict: Conflict = {
    path: `.metadata.annotations.${ROLLOUT}`,
    owner: `the rollout ${theirs}`,
    live: theirs,
    applied: ours,
    resolution: run.options.onConflict ?? "fail",
  };
  return { config: stamped(item.object, ours), conflicts: hasRival ? [conflict] : [] };
}

function stamped(object: KubeObject, stamp: string | undefined): KubeObject {
  const given = object.metadata.annotations ?? {};
  if (!stamp || !isJsonObject(given)) return object;
  const annotations = { ...given, [ROLLOUT]: stamp };
  return { ...object, metadata: { ...object.metadata, annotations } };
}
