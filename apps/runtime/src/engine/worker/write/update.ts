import type { KubeObject, ManagedFieldsEntry } from "@slipway/client";
import { jsonEqual } from "@slipway/core";
import { conflict, invalid, refuseMalformedVersion } from "../../../conventions/api-errors.js";
import { invalidValue } from "../../../validation/field-errors.js";
import { kindSubresource } from "../../subresources.js";
import type { Decision } from "../../write/write-request.js";
import { isHeld } from "./delete.js";
import { draftOf } from "./draft.js";
import { refuseIfInvalid } from "./validate.js";
import type { EditJob, WriteJob } from "./write-job.js";

const STALE =
  "the object has been modified; please apply your changes to the latest version and try again";

/** Settles a new state of `old`, which has its defaults and managed fields. Changes it in place. */
export async function update(object: KubeObject, old: KubeObject, job: EditJob): Promise<Decision> {
  const { kind, context, request } = job;
  checkVersion(object, old, job);
  inheritServerFields(object, old);

  const subresource = kindSubresource(request.subresource);
  const change = { object, old, subresource, ...job.findings } as const;
  // A namespace's ordinary update keeps the very finalizers that `finalize` is there to remove.
  if (request.subresource !== "finalize") kind.prepare(change, context);
  // Only now, since preparing can undo a change too, such as that of a DaemonSet's template generation.
  keepTimesIfUnchanged(object, old);
  await refuseIfInvalid(change, request.name, job);
  if (job.reviewer) await job.reviewer.validate(object, job);

  const { deletionTimestamp, deletionGracePeriodSeconds } = old.metadata;
  if (deletionTimestamp && !deletionGracePeriodSeconds && !isHeld(object, kind)) {
    return { action: "finalize", draft: draftOf(object, job) };
  }
  // A write is how an object moves to a new storage version, even if it changes nothing else.
  const isStoredAsIs = !job.task.needsConversion || job.storedVersion === kind.resource.storedAs;
  if (isStoredAsIs && jsonEqual(object, old)) return { action: "none" };
  return { action: "put", draft: draftOf(object, job) };
}

/** A uid in a replace says which object the client means, where a patch would be changing it. */
export function checkSameObject(object: KubeObject, old: KubeObject, job: WriteJob): void {
  const { uid } = object.metadata;
  if (!uid || uid === old.metadata.uid) return;
  const why = `UID in precondition: ${uid}, UID in object meta: ${old.metadata.uid}`;
  throw conflict(job.kind.resource, job.request.name, `Precondition failed: ${why}`);
}

/** An apply that defaulting undoes, such as `3000m` over `3`, must not even move its time. */
function keepTimesIfUnchanged(object: KubeObject, old: KubeObject): void {
  const entries = object.metadata.managedFields;
  const oldEntries = old.metadata.managedFields;
  if (!entries || entries.length !== oldEntries?.length) return;
  const untimed = (list: ManagedFieldsEntry[]) => list.map(({ time, ...entry }) => entry);
  const rewound = { ...object, metadata: { ...object.metadata, managedFields: oldEntries } };
  if (jsonEqual(rewound, old) && jsonEqual(untimed(entries), untimed(oldEntries))) {
    object.metadata.managedFields = oldEntries;
  }
}

function checkVersion({ metadata }: KubeObject, old: KubeObject, job: EditJob): void {
  const { kind, request } = job;
  refuseMalformedVersion(metadata.resourceVersion);
  const isUnset = !metadata.resourceVersion || metadata.resourceVersion === "0";
  if (isUnset && !kind.replacesUnconditionally && request.subresource !== "scale") {
    const cause = invalidValue("metadata.resourceVersion", 0, "must be specified for an update");
    throw invalid({ group: kind.resource.group, kind: kind.resource.plural }, request.name, [
      cause,
    ]);
  }
  if (!isUnset && metadata.resourceVersion !== old.metadata.resourceVersion) {
    throw conflict(kind.resource, request.name, STALE);
  }
}

function inheritServerFields({ metadata }: KubeObject, { metadata: old }: KubeObject): void {
  metadata.resourceVersion = old.resourceVersion;
  metadata.creationTimestamp = old.creationTimestamp;
  metadata.uid ||= old.uid;
  if (metadata.selfLink !== undefined) delete metadata.selfLink;
  if (old.generation !== undefined) metadata.generation = old.generation;
  else if (metadata.generation !== undefined) delete metadata.generation;
  if (old.deletionTimestamp) metadata.deletionTimestamp = old.deletionTimestamp;
  if (old.deletionGracePeriodSeconds !== undefined) {
    metadata.deletionGracePeriodSeconds ??= old.deletionGracePeriodSeconds;
  }
}
