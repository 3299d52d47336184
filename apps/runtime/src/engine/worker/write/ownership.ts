import { ApiError, type KubeObject } from "@slipway/client";
import { type JsonObject, SlipwayError } from "@slipway/core";
import { ValidationError } from "@slipway/smd-merge";
import { ApplyConflictError, apply, update } from "@slipway/smd-merge/kubernetes";
import { badRequest } from "../../../conventions/api-errors.js";
import { valueAt } from "../../../conventions/value-at.js";
import { builtinKind } from "../../../kinds/builtin-kind.js";
import { kindSubresource } from "../../subresources.js";
import type { EditJob } from "./write-job.js";

function optionsOf({ kind, request, context }: EditJob) {
  const { manager, subresource } = request;
  const ignore = kind.resetFields(kindSubresource(subresource));
  const convert = kind.isCustom ? undefined : convertBuiltin;
  return { schemas: kind.schemas, manager, subresource, now: context.now, ignore, convert };
}

/** For managers that wrote in another version, as of an autoscaler or an Event. */
function convertBuiltin(object: JsonObject, apiVersion: string): JsonObject {
  const copy = structuredClone(object) as KubeObject;
  const from = builtinKind(copy.apiVersion, copy.kind);
  const to = builtinKind(apiVersion, copy.kind);
  return from && to ? to.fromStored(from.toStored(copy)) : { ...copy, apiVersion };
}

/** Merges an applied configuration into the live object. The result shares parts of both. */
export function applyConfig(config: JsonObject, job: EditJob): JsonObject {
  const { kind, live, request } = job;
  const force = request.verb === "apply" && request.force;
  const empty = live?.metadata.managedFields ? undefined : kind.empty();
  try {
    return apply(live ?? empty, config, { ...optionsOf(job), force, empty });
  } catch (error) {
    throw asApiError(error, config, job);
  }
}

function asApiError(
  error: unknown,
  config: JsonObject,
  { kind: { resource }, request }: EditJob,
): unknown {
  if (error instanceof ApplyConflictError) {
    const reason = "FieldManagerConflict";
    const causes = error.conflicts.map(({ message, path }) => ({ reason, message, field: path }));
    const { message } = error;
    return new ApiError({ code: 409, reason: "Conflict", message, details: { causes } });
  }
  if (error instanceof ValidationError) {
    const type = `${resource.group}/${resource.version}, Kind=${resource.kind}`;
    const namespace = valueAt(config, "metadata", "namespace") ? request.namespace : "";
    const subject = `${namespace}/${request.name}; ${type}`;
    const message = `failed to create typed patch object (${subject}): ${error.message}`;
    return new ApiError({ code: 500, message });
  }
  return error instanceof SlipwayError ? badRequest(error.message) : error;
}

/** Records who changed what. An object that does not fit its schema loses its record, as in Kubernetes. */
export function trackUpdate(next: KubeObject, job: EditJob): KubeObject {
  const { kind, live } = job;
  try {
    return update(live ?? kind.empty(), next, optionsOf(job)) as KubeObject;
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    const { managedFields, ...metadata } = next.metadata;
    return { ...next, metadata };
  }
}
