import { ApiError, hasReason } from "@slipway/client";
import { messageOf } from "@slipway/core";
import type { FieldPath } from "../../manifests/manifest.js";
import type { Fault } from "../merge/check.js";
import { REPLACE } from "../objects/annotations.js";
import { failure, type Member } from "../objects/member.js";
import { safeCause, safeText } from "../objects/secret-text.js";
import type { Verdict } from "../report.js";
import type { Merger } from "../target/merger.js";

/** Kubernetes has no reason code for this, and each kind words it in its own way. */
const IMMUTABLE =
  /immutable|may not (change|be changed)|cannot change|updates to .* are forbidden|can ?not be (changed|modified|updated)/i;

export type ExplainContext = Readonly<{ signal: AbortSignal; merger: Merger }>;

/** Whether an update was refused only because it changes what cannot change. */
export function isImmutableChange(error: unknown): error is ApiError {
  if (!hasReason(error, "Invalid") || error.causes.length === 0) return false;
  return error.causes.every(({ message = "" }) => IMMUTABLE.test(message));
}

/** Whether an unknown field or a wrong type may be behind it. An apply answers those with a 500. */
export function mayBeMalformed(error: unknown): boolean {
  return error instanceof ApiError && [400, 500].includes(error.failure.code);
}

/** Turns what was thrown into a failure that points at the input, and never quotes a Secret. */
export async function explain(
  error: unknown,
  member: Member,
  { signal, merger }: ExplainContext,
): Promise<Verdict> {
  if (signal.aborted && error === signal.reason) {
    return failure(member, [], "the run ended before the target had answered");
  }
  if (mayBeMalformed(error)) {
    const faults = await merger.check(member.resource, member.object).catch(() => []);
    if (faults.length > 0) return malformed(member, faults);
  }
  if (isImmutableChange(error)) {
    const advice = `To delete and create it instead, annotate it with ${REPLACE}: "true"`;
    const message = `${immutableFields(error)} is immutable. ${advice}`;
    return failure(member, parseField(error.causes[0]?.field), message);
  }
  if (hasReason(error, "Invalid") && error.causes.some(({ field }) => field)) {
    const message = error.causes.map((cause) => safeCause(member.ref, cause)).join("; ");
    return failure(member, parseField(error.causes[0]?.field), message);
  }
  return failure(member, [], safeText(member.ref, messageOf(error)));
}

export function immutableFields({ causes }: ApiError): string {
  return [...new Set(causes.map(({ field }) => field || "a field"))].join(" and ");
}

export function malformed(member: Member, faults: readonly Fault[]): Verdict {
  const lines = faults.map(({ path, message }, index) => {
    const line = index > 0 && member.manifest?.lineOf(path);
    return line ? `line ${line}: ${message}` : message;
  });
  return failure(member, faults[0]?.path ?? [], lines.join("; "));
}

/** Reads `spec.containers[0].resources.limits[cpu]`. */
function parseField(field = ""): FieldPath {
  return [...field.matchAll(/\[([^\]]*)\]|([^.[]+)/g)].map(([, inBrackets, name = ""]) => {
    if (inBrackets === undefined) return name;
    return /^\d+$/.test(inBrackets) ? Number(inBrackets) : inBrackets;
  });
}
