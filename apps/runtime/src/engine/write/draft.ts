import { createHash } from "node:crypto";
import { tooLarge } from "../../cluster/api-error.js";
import { MAX_BODY_BYTES } from "../../cluster/limits.js";
import { type KubeObject, nameOf } from "../../cluster/object.js";
import { CRD_STORAGE } from "../catalog.js";
import { type CrdOutline, type Header, serialize } from "../stored-object.js";
import type { Draft } from "./request.js";
import type { WriteJob } from "./write-job.js";

/** An object in the form that the engine keeps. */
export function draftOf(object: KubeObject, { kind, task }: WriteJob): Draft {
  const claims = kind.claims(object);
  const hasFields = kind.resource.selectableFields.length > 0;
  const fields = hasFields ? kind.selectableFields(object) : undefined;
  const stored = kind.toStored(object);
  const { uid = "", labels, ownerReferences, finalizers, deletionTimestamp } = stored.metadata;
  const header: Header = {
    ...nameOf(stored),
    uid,
    apiVersion: stored.apiVersion,
    ...(labels && { labels }),
    ...(ownerReferences && { owners: ownerReferences }),
    ...(finalizers && { finalizers }),
    ...(deletionTimestamp && { isDeleting: true }),
    ...(fields && { fields }),
    ...(claims.length > 0 && { claims: claims.map(({ id }) => id) }),
    ...(task.kind.crd && { crdHash: task.kind.crd.hash }),
    ...(kind.resource.storage === CRD_STORAGE && { outline: outlineOf(stored) }),
  };
  const json = serialize(stored);
  // An object at the limit must still be able to take a deletion timestamp, or to shrink.
  const isGrowing = task.request.verb !== "delete" && json.length > (task.live?.length ?? 0);
  if (json.length > MAX_BODY_BYTES && isGrowing) {
    throw tooLarge(`the object would be ${json.length} bytes, and the limit is ${MAX_BODY_BYTES}`);
  }
  return { header, json, claims };
}

function outlineOf(crd: KubeObject): CrdOutline {
  const spec = crd.spec as CrdOutline["spec"];
  const { acceptedNames, conditions } = (crd.status ?? {}) as CrdOutline["status"];
  const versions = spec.versions.map(({ schema, additionalPrinterColumns, ...rest }) => rest);
  return {
    hash: createHash("sha256").update(JSON.stringify(spec)).digest("base64url").slice(0, 22),
    spec: { group: spec.group, scope: spec.scope, names: spec.names, versions },
    status: { acceptedNames, conditions },
  };
}
