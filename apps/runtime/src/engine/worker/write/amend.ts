import type { KubeObject } from "@slipway/client";
import { type JsonValue, jsonEqual } from "@slipway/core";
import { conflict, notFound } from "../../../conventions/api-errors.js";
import { textOf } from "../../body/body.js";
import type { AmendRequest, BindRequest, Decision } from "../../write/write-request.js";
import { mergePatch } from "../patch/merge-patch.js";
import { draftOf } from "./draft.js";
import type { WriteJob } from "./write-job.js";

export function decideAmend(job: WriteJob<AmendRequest>): Decision {
  const { kind, live, request } = job;
  if (!live) throw notFound(kind.resource, request.name);
  if (live.metadata.resourceVersion !== String(request.revision)) {
    throw conflict(kind.resource, request.name, "the object has been modified");
  }
  return amended(live, JSON.parse(textOf(request.body)), job);
}

/** Stores a merge patch of the server's own, unchecked and owned by no manager. */
export function amended(
  live: KubeObject,
  patch: JsonValue,
  job: WriteJob<AmendRequest | BindRequest>,
): Decision {
  const { object } = job.kind.decode(mergePatch(live, patch) as KubeObject);
  if (jsonEqual(object, live)) return { action: "none" };
  return { action: "put", draft: draftOf(object, job), dryRun: job.request.dryRun };
}
