import { ApiError, type KubeObject, timestamp } from "@slipway/client";
import { Namespace } from "@slipway/client/kinds";
import { conflict, forbidden, notFound } from "../../../conventions/api-errors.js";
import type { Decision } from "../../write/write-request.js";
import { draftOf } from "./draft.js";
import { refuseIfInvalid } from "./validate.js";
import type { EditJob, WriteJob } from "./write-job.js";

/** No vowels or look-alikes, so that a generated suffix never spells a word. */
const SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH = 5;
const MAX_GENERATED_NAME = 63;

/** Drops what only the server may set, as a create does before anything else sees the object. */
export function wipeServerFields(object: KubeObject): void {
  const {
    uid,
    selfLink,
    creationTimestamp,
    deletionTimestamp,
    deletionGracePeriodSeconds,
    ...rest
  } = object.metadata;
  object.metadata = rest;
}

/** Settles a new object, which already has its defaults and managed fields. Changes it in place. */
export async function create(object: KubeObject, job: EditJob): Promise<Decision> {
  const { kind, task, context, request } = job;
  const { uid } = object.metadata;
  if (uid) {
    const why = `the provided object specified UID ${uid}, and no existing object was found`;
    throw conflict(kind.resource, request.name, `uid mismatch: ${why}`);
  }
  wipeServerFields(object);
  const { metadata } = object;

  const hasGeneratedName = !metadata.name && Boolean(metadata.generateName);
  if (hasGeneratedName) metadata.name = generateName(metadata.generateName ?? "", context);
  metadata.uid = task.uid;
  metadata.creationTimestamp = timestamp(task.now);

  kind.prepare({ object }, context);
  await refuseIfInvalid({ object }, metadata.name ?? "", job);
  if (job.reviewer) await job.reviewer.validate(object, job);
  const statedRevision = (request.verb === "create" && Number(metadata.resourceVersion)) || 0;
  if (statedRevision > 0 && !request.dryRun) {
    const message = "resourceVersion should not be set on objects to be created";
    throw new ApiError({ code: 500, message });
  }
  return { action: "put", draft: draftOf(object, job), hasGeneratedName, statedRevision };
}

export function generateName(prefix: string, { random }: WriteJob["context"]): string {
  const letter = (): string => SUFFIX_LETTERS.charAt(random(SUFFIX_LETTERS.length));
  const suffix = Array.from({ length: SUFFIX_LENGTH }, letter).join("");
  return prefix.slice(0, MAX_GENERATED_NAME - SUFFIX_LENGTH) + suffix;
}

export function refuseObstacle({ metadata }: KubeObject, { task, kind, request }: WriteJob): void {
  const name = metadata.name ?? metadata.generateName ?? "";
  const { namespace } = request;
  if (task.obstacle === "namespace-missing") throw notFound(Namespace, namespace);
  if (task.obstacle === "crd-terminating") {
    const why = "create not allowed while custom resource definition is terminating";
    throw forbidden(kind.resource, name, why);
  }
  if (task.obstacle === "namespace-terminating") {
    const why = `unable to create new content in namespace ${namespace} because it is being terminated`;
    const message = `namespace ${namespace} is being terminated`;
    const cause = { reason: "NamespaceTerminating", message, field: "metadata.namespace" };
    throw forbidden(kind.resource, name, why, [cause]);
  }
}
