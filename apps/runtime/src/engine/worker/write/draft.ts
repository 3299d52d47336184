import type { KubeObject } from "@slipway/client";
import { tooLarge } from "../../../conventions/api-errors.js";
import { MAX_BODY_BYTES } from "../../../conventions/limits.js";
import { headerOf } from "../../state/header.js";
import { type Header, serialize } from "../../stored-object.js";
import type { Draft } from "../../write/write-request.js";
import type { WriteJob } from "./write-job.js";

/** An object in the form that the engine keeps. */
export function draftOf(object: KubeObject, { kind, task }: WriteJob): Draft {
  const claims = kind.claims(object);
  const hasFields = kind.resource.selectableFields.length > 0;
  const fields = hasFields ? kind.selectableFields(object) : undefined;
  const stored = task.keepsVersion ? object : kind.toStored(object);
  const header: Header = {
    ...headerOf(stored),
    ...(fields && { fields }),
    ...(claims.length > 0 && { claims: claims.map(({ id }) => id) }),
    ...(task.kind.crd && { crdHash: task.kind.crd.hash }),
  };
  const json = serialize(stored);
  // An object at the limit must still be able to take a deletion timestamp, or to shrink.
  const isGrowing = task.request.verb !== "delete" && json.length > (task.live?.length ?? 0);
  if (json.length > MAX_BODY_BYTES && isGrowing) {
    throw tooLarge(`the object would be ${json.length} bytes, and the limit is ${MAX_BODY_BYTES}`);
  }
  return { header, json, claims };
}
