import { type KubeObject, timestamp } from "@slipway/client";
import { isJsonObject, jsonEqual } from "@slipway/core";
import { owners } from "@slipway/smd-merge/kubernetes";
import { badRequest, invalid } from "../../../conventions/api-errors.js";
import { valueAt } from "../../../conventions/value-at.js";
import { decodeBuiltin } from "../../../kinds/builtin-kind.js";
import { invalidValue } from "../../../validation/field-errors.js";
import { mergePatch } from "../patch/merge-patch.js";
import { scaleOf, withReplicas } from "../views.js";
import { decodeObject, type Shape } from "./decode.js";
import { applyConfig, trackUpdate } from "./ownership.js";
import { readConfig, readObject } from "./read-request.js";
import { checkSameObject } from "./update.js";
import type { EditJob } from "./write-job.js";

const SCALE: Shape = {
  apiVersion: "autoscaling/v1",
  kind: "Scale",
  mustNameKind: false,
  decode: (input) => decodeBuiltin("autoscaling/v1", "Scale", input),
};

/** What a write to the `scale` subresource makes of the object. */
export async function scaled(live: KubeObject, job: EditJob): Promise<KubeObject> {
  const { kind, request } = job;
  const isApply = request.verb === "apply";
  const current = scaleOf(kind, live);
  const config = isApply ? await readConfig(SCALE, job) : undefined;
  const reading = config
    ? { input: mergePatch(current, config) as KubeObject, duplicates: () => [], refuse: badRequest }
    : await readObject(SCALE, current, job);
  const scale = decodeObject(SCALE, reading, job);
  const replicas = Number(valueAt(scale, "spec", "replicas") ?? 0);
  checkSameObject(scale, live, job);
  // A custom resource's own validation refuses this, under its own field's name.
  if (replicas < 0 && !kind.isCustom) {
    const cause = invalidValue("spec.replicas", replicas, "must be greater than or equal to 0");
    throw invalid({ group: "autoscaling", kind: "Scale" }, request.name, [cause]);
  }

  const path = kind.scale?.specReplicas ?? [];

  // Kubernetes gives a manager of `scale` no time, and sorts it as the earliest.
  const untimed = { ...job, context: { ...job.context, now: 0 } };
  const blank = { apiVersion: live.apiVersion, kind: live.kind };
  const applied = valueAt(config, "spec", "replicas");
  // A Scale leaves out zero, so scaling to it counts as removing the field: nobody owns it then.
  const track = (next: KubeObject) => (hasOwner(live, path) ? trackUpdate(next, untimed) : next);
  const owned = isApply
    ? applyConfig(applied === undefined ? blank : withReplicas(kind, blank, applied), untimed)
    : track(withReplicas(kind, live, replicas || null));

  const metadata = isJsonObject(owned.metadata) ? owned.metadata : {};
  const { object } = kind.decode({ ...withReplicas(kind, live, replicas), metadata });
  for (const entry of object.metadata.managedFields ?? []) {
    if (entry.time === timestamp(0)) delete entry.time;
  }
  object.metadata.resourceVersion = scale.metadata.resourceVersion;
  return object;
}

/** A Scale shows only the owners of the replicas, and an object with no owners is not tracked. */
function hasOwner(object: KubeObject, path: readonly string[]): boolean {
  return owners(object).some(({ elements }) => jsonEqual(elements as string[], [...path]));
}
