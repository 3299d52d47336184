import { type Condition, type KubeObject, timestamp } from "@slipway/client";
import { type JsonObject, jsonEqual } from "@slipway/core";
import { conflict, forbidden, invalid, notFound } from "../../../conventions/api-errors.js";
import { valueAt } from "../../../conventions/value-at.js";
import type { Kind } from "../../../kinds/kind.js";
import { invalidValue, notSupported } from "../../../validation/field-errors.js";
import { CRD_STORAGE, NAMESPACE_STORAGE } from "../../catalog.js";
import {
  CRD_FINALIZER,
  FOREGROUND_FINALIZER,
  isPropagationFinalizer,
  ORPHAN_FINALIZER,
} from "../../controllers/finalizers.js";
import type { Decision, DeleteParameters, DeleteRequest } from "../../write/write-request.js";
import { decodeBody } from "../decode-body.js";
import { draftOf } from "./draft.js";
import type { WriteJob } from "./write-job.js";

const POLICIES = ["Foreground", "Background", "Orphan"];
const PERMANENT_NAMESPACES = ["default", "kube-system", "kube-public"];

/** Whether a finalizer still keeps an object that is being deleted. */
export function isHeld(object: KubeObject, kind: Kind): boolean {
  if (object.metadata.finalizers?.length) return true;
  const finalizers = valueAt(object, "spec", "finalizers");
  return kind.resource.storage === NAMESPACE_STORAGE && Boolean((finalizers as string[])?.length);
}

export async function decideDelete(job: WriteJob<DeleteRequest>): Promise<Decision> {
  const { kind, live, request, task } = job;
  const parameters = await readParameters(request);
  const dryRun = Boolean(parameters.dryRun?.length);
  const isPermanent =
    kind.resource.storage === NAMESPACE_STORAGE && PERMANENT_NAMESPACES.includes(request.name);
  if (isPermanent && job.context.settings.plugins.NamespaceLifecycle) {
    throw forbidden(kind.resource, request.name, "this namespace may not be deleted");
  }
  if (!live) throw notFound(kind.resource, request.name);
  checkPreconditions(live, parameters, job);
  if (job.reviewer) await job.reviewer.validate(undefined, job, parameters);

  const object = { ...live, metadata: { ...live.metadata } };
  const finalizers = finalizersFor(live, parameters, kind);
  if (finalizers.length > 0) object.metadata.finalizers = finalizers;
  else delete object.metadata.finalizers;

  const grace = kind.gracePeriod?.(live, parameters.gracePeriodSeconds);
  const mark = MARKS[kind.resource.storage];
  if (!mark && grace === undefined && finalizers.length === 0) {
    return { action: "remove", dryRun, repliesWithStatus: !kind.returnsDeletedObject };
  }
  if (!mark) markDeleting(object, grace ?? 0, task.now);
  else if (!live.metadata.deletionTimestamp) mark(object, timestamp(task.now));

  const isDue = !isHeld(object, kind) && !object.metadata.deletionGracePeriodSeconds;
  if (jsonEqual(object, live)) return { action: isDue ? "remove" : "none", dryRun };
  return { action: isDue ? "put-then-remove" : "put", dryRun, draft: draftOf(object, job) };
}

async function readParameters(request: DeleteRequest): Promise<DeleteParameters> {
  let { parameters } = request;
  if (request.body.length > 0) {
    const options = await decodeBody({ ...request, apiVersion: "v1", kind: "DeleteOptions" });
    parameters = options as DeleteParameters;
  }
  const { propagationPolicy: policy, orphanDependents, dryRun = [] } = parameters;
  const causes = [];
  if (policy !== undefined && orphanDependents !== undefined) {
    const detail = "orphanDependents and deletionPropagation cannot be both set";
    causes.push(invalidValue("propagationPolicy", policy, detail));
  }
  if (policy !== undefined && !POLICIES.includes(policy)) {
    causes.push(notSupported("propagationPolicy", policy, [...POLICIES, "nil"]));
  }
  if (dryRun.some((stage) => stage !== "All")) causes.push(notSupported("dryRun", dryRun, ["All"]));
  if (causes.length > 0) throw invalid({ group: "meta.k8s.io", kind: "DeleteOptions" }, "", causes);
  return parameters;
}

function checkPreconditions(
  { metadata }: KubeObject,
  { preconditions = {} }: DeleteParameters,
  { kind, request }: WriteJob,
): void {
  const checks = [
    ["UID", preconditions.uid, metadata.uid, "deleted and then recreated"],
    ["ResourceVersion", preconditions.resourceVersion, metadata.resourceVersion, "modified"],
  ];
  for (const [field, wanted, actual, fate] of checks) {
    if (wanted === undefined || wanted === actual) continue;
    const why =
      `the ${field} in the precondition (${wanted}) does not match the ${field} in record ` +
      `(${actual}). The object might have been ${fate}`;
    throw conflict({ group: kind.resource.group, plural: kind.resource.kind }, request.name, why);
  }
}

/** The request's policy wins over one that the finalizers already state, and that over the kind's. */
function finalizersFor(live: KubeObject, parameters: DeleteParameters, kind: Kind): string[] {
  const before = live.metadata.finalizers ?? [];
  let policy = parameters.propagationPolicy;
  if (parameters.orphanDependents !== undefined) {
    policy = parameters.orphanDependents ? "Orphan" : "Background";
  }

  if (policy === undefined && (before.some(isPropagationFinalizer) || !kind.orphansByDefault))
    return before;
  const others = before.filter((name) => !isPropagationFinalizer(name));
  if (policy === "Background") return others;
  const wanted = policy === "Foreground" ? FOREGROUND_FINALIZER : ORPHAN_FINALIZER;
  return before.includes(wanted) && before.length === others.length + 1
    ? before
    : [...others, wanted];
}

/** A later request can shorten the grace period, but never extend it. */
function markDeleting({ metadata }: KubeObject, graceSeconds: number, now: number): void {
  const { deletionTimestamp, deletionGracePeriodSeconds: before = 0 } = metadata;
  if (deletionTimestamp && graceSeconds >= before) return;
  const requestedAt = deletionTimestamp ? Date.parse(deletionTimestamp) - before * 1000 : now;
  if (!deletionTimestamp && metadata.generation) metadata.generation++;
  metadata.deletionTimestamp = timestamp(requestedAt + graceSeconds * 1000);
  metadata.deletionGracePeriodSeconds = graceSeconds;
}

/** Namespaces and CRDs hold other objects, so deleting one only starts to empty it. */
const MARKS: Record<string, (object: KubeObject, time: string) => void> = {
  [NAMESPACE_STORAGE](object, time) {
    object.metadata.deletionTimestamp = time;
    object.status = { ...(object.status as JsonObject), phase: "Terminating" };
  },
  [CRD_STORAGE](object, time) {
    const { metadata } = object;
    metadata.deletionTimestamp = time;
    metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), CRD_FINALIZER])];
    const conditions = (valueAt(object, "status", "conditions") ?? []) as Condition[];
    const terminating = {
      type: "Terminating",
      status: "True",
      lastTransitionTime: time,
      reason: "InstanceDeletionPending",
      message:
        "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
    };
    object.status = { ...(object.status as JsonObject), conditions: [...conditions, terminating] };
  },
};
