import type { StatusCause } from "@slipway/client";
import { badRequest, invalid } from "../../conventions/api-errors.js";
import type { Paging } from "../../engine/read/list.js";
import type { LogQuery } from "../../engine/read/pod-log.js";
import type { Selection } from "../../engine/read/query.js";
import type { DeleteParameters, EditOptions } from "../../engine/write/write-request.js";
import {
  forbiddenField,
  invalidValue,
  notSupported,
  required,
  tooLong,
} from "../../validation/field-errors.js";

const MAX_MANAGER_LENGTH = 128;
const UNPRINTABLE = /(?! )[\p{C}\p{Z}]/u;
const FIELD_VALIDATIONS = ["", "Ignore", "Strict", "Warn"];

/** Kubernetes reads anything but `0` and `false` as true. */
export function flag(query: URLSearchParams, name: string): boolean | undefined {
  const value = query.get(name);
  return value === null ? undefined : !/^(0|false)$/i.test(value);
}

export function integer(query: URLSearchParams, name: string): number | undefined {
  const value = query.get(name);
  if (!value) return undefined;
  if (/^[-+]?\d+$/.test(value)) return Number(value);
  throw badRequest(`strconv.ParseInt: parsing ${JSON.stringify(value)}: invalid syntax`);
}

function refuseIfAny(kind: string, causes: StatusCause[]): void {
  if (causes.length > 0) throw invalid({ group: "meta.k8s.io", kind }, "", causes);
}

export function selectionOf(query: URLSearchParams, namespace: string): Selection {
  const labelSelector = query.get("labelSelector") ?? "";
  return { namespace, labelSelector, fieldSelector: query.get("fieldSelector") ?? "" };
}

export function logQueryOf(query: URLSearchParams): LogQuery {
  return {
    container: query.get("container") ?? undefined,
    previous: flag(query, "previous"),
    timestamps: flag(query, "timestamps"),
    tailLines: integer(query, "tailLines"),
    limitBytes: integer(query, "limitBytes"),
    sinceSeconds: integer(query, "sinceSeconds"),
    sinceTime: query.get("sinceTime") ?? undefined,
  };
}

/** Checks the parameters that lists and watches share, and gives those of a list. */
export function pagingOf(query: URLSearchParams, isWatch: boolean): Paging {
  const resourceVersion = query.get("resourceVersion") ?? "";
  const match = query.get("resourceVersionMatch") ?? "";
  const token = query.get("continue") ?? "";
  const limit = integer(query, "limit");
  integer(query, "timeoutSeconds");
  const hasInitialEvents = query.has("sendInitialEvents");

  const field = "resourceVersionMatch";
  const causes: StatusCause[] = [];
  const forbid = (when: string) =>
    causes.push(forbiddenField(field, `${field} is forbidden ${when}`));
  if (isWatch && hasInitialEvents && match !== "NotOlderThan") {
    causes.push(
      forbiddenField(field, `sendInitialEvents requires setting ${field} to NotOlderThan`),
    );
  }
  if (match !== "") {
    if (isWatch && !hasInitialEvents) forbid("for watch unless sendInitialEvents is provided");
    if (!isWatch && resourceVersion === "") forbid("unless resourceVersion is provided");
    if (!isWatch && match === "Exact" && resourceVersion === "0") {
      causes.push(forbiddenField(field, `${field} "exact" is forbidden for resourceVersion "0"`));
    }
    if (token !== "") forbid("when continue is provided");
    const valid = isWatch ? ["NotOlderThan"] : ["Exact", "NotOlderThan", ""];
    if (!valid.includes(match)) causes.push(notSupported(field, match, valid));
  }
  if (!isWatch && hasInitialEvents) {
    causes.push(forbiddenField("sendInitialEvents", "sendInitialEvents is forbidden for list"));
  }
  refuseIfAny("ListOptions", causes);

  // Version "0" is answered from Kubernetes' cache, which ignores limits.
  if (resourceVersion === "0" && token === "") return {};
  // Before `resourceVersionMatch` existed, a limit was how to ask for an exact version.
  const isExact = match === "Exact" || (match === "" && Boolean(limit) && resourceVersion !== "");
  return { limit, continue: token, resourceVersion, isExact };
}

export function editOptionsOf(
  query: URLSearchParams,
  verb: "create" | "replace" | "patch" | "apply",
  userAgent = "",
): EditOptions {
  const manager = query.get("fieldManager") ?? "";
  const dryRun = query.getAll("dryRun");
  const fieldValidation = query.get("fieldValidation") ?? "";

  const causes: StatusCause[] = [];
  if (verb === "apply" && manager === "") {
    causes.push(required("fieldManager", "is required for apply patch"));
  }
  if (verb === "patch" && query.has("force")) {
    causes.push(forbiddenField("force", "may not be specified for non-apply patch"));
  }
  if (manager.length > MAX_MANAGER_LENGTH) causes.push(tooLong("fieldManager", MAX_MANAGER_LENGTH));
  const unprintable = UNPRINTABLE.exec(manager);
  if (unprintable) {
    const code = unprintable[0].codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    const detail = `invalid character U+${code} (at position ${unprintable.index})`;
    causes.push(invalidValue("fieldManager", manager, detail));
  }
  if (dryRun.some((stage) => stage !== "All")) causes.push(notSupported("dryRun", dryRun, ["All"]));
  if (!FIELD_VALIDATIONS.includes(fieldValidation)) {
    causes.push(notSupported("fieldValidation", fieldValidation, FIELD_VALIDATIONS));
  }
  const names = { create: "Create", replace: "Update", patch: "Patch", apply: "Patch" };
  refuseIfAny(`${names[verb]}Options`, causes);

  return {
    manager: manager || userAgent.split("/", 1)[0]?.slice(0, MAX_MANAGER_LENGTH) || "unknown",
    isManagerImplied: manager === "",
    dryRun: dryRun.length > 0,
    fieldValidation: (fieldValidation || undefined) as EditOptions["fieldValidation"],
  };
}

export function deleteParametersOf(query: URLSearchParams): DeleteParameters {
  return {
    dryRun: query.getAll("dryRun"),
    gracePeriodSeconds: integer(query, "gracePeriodSeconds"),
    orphanDependents: flag(query, "orphanDependents"),
    propagationPolicy: query.get("propagationPolicy") ?? undefined,
  };
}
