import type { KubeObject } from "@slipway/client";
import { isJsonObject } from "@slipway/core";
import { ownsField } from "../merge/state.js";
import { annotationOf, annotationPath, ROLLOUT } from "../objects/annotations.js";
import { type Item, NAMESPACE } from "../objects/member.js";
import type { Conflict } from "../report.js";
import type { WritePolicy } from "./step.js";

/** The object with the annotation that says which rollout it is in, and any rival's claim to it. */
export function withMembership(item: Item, live: KubeObject | undefined, policy: WritePolicy) {
  const ours = item.isUnmanaged ? undefined : policy.stamp;
  const theirs = annotationOf(live, ROLLOUT);
  const hasRival = theirs !== "" && theirs !== ours;
  if (live && hasRival && (!ours || item.type === NAMESPACE)) {
    // It stays where it is. Leaving out an annotation that our manager applied would remove it.
    const managers = [policy.fieldManager, ...policy.adopt];
    const isOursToKeep = managers.some((it) => ownsField(live, it, annotationPath(ROLLOUT)));
    return { config: stamped(item.object, isOursToKeep ? theirs : undefined), conflicts: [] };
  }
  // Rollouts usually share a field manager, so the server sees no conflict between them.
  const conflict: Conflict = {
    path: `.metadata.annotations.${ROLLOUT}`,
    owner: `the rollout ${theirs}`,
    live: theirs,
    applied: ours,
    resolution: policy.onConflict,
  };
  return { config: stamped(item.object, ours), conflicts: hasRival ? [conflict] : [] };
}

function stamped(object: KubeObject, stamp: string | undefined): KubeObject {
  const given = object.metadata.annotations ?? {};
  if (!stamp || !isJsonObject(given)) return object;
  const annotations = { ...given, [ROLLOUT]: stamp };
  return { ...object, metadata: { ...object.metadata, annotations } };
}
