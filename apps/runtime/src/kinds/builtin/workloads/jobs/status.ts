import { isTrue } from "../../../../conventions/conditions.js";
import type { Job, JobStatus } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { OMITTED } from "../../../../validation/field-errors.js";
import { validateCounts } from "../template.js";

/** Conditions that need another one beside them, or that exclude it. */
const NEEDS = { Failed: "FailureTarget", Complete: "SuccessCriteriaMet" };
const EXCLUDES = [
  ["Complete", "Failed"],
  ["Complete", "FailureTarget"],
  ["SuccessCriteriaMet", "Failed"],
  ["SuccessCriteriaMet", "FailureTarget"],
] as const;

export function validateJobStatus(job: Job, root: Field, old: Job): void {
  const field = root.at("status");
  validateCounts(job, root);
  validateConditions(job.status, old.status, field.at("conditions"));
  validateProgress(job, field);
  const { failed = 0, succeeded = 0, completionTime, startTime } = job.status;
  const mayShrink =
    job.spec.completionMode === "Indexed" && job.spec.completions === job.spec.parallelism;
  if (failed < (old.status.failed ?? 0))
    field.at("failed").invalid(failed, "cannot decrease the failed counter");
  if (succeeded < (old.status.succeeded ?? 0) && !mayShrink) {
    field.at("succeeded").invalid(succeeded, "cannot decrease the succeeded counter");
  }
  if (completionTime && old.status.completionTime)
    field.allImmutable(job.status, old.status, ["completionTime"]);
  const mayRestart = job.spec.suspend || isTrue(old.status.conditions, "Suspended");
  if (old.status.startTime && startTime !== old.status.startTime && !mayRestart) {
    field.at("startTime").required("startTime cannot be removed for unsuspended job");
  }
}

function validateConditions({ conditions }: JobStatus, old: JobStatus, field: Field): void {
  const has = (type: string) => isTrue(conditions, type);
  for (const [one, other] of EXCLUDES) {
    if (has(one) && has(other))
      field.invalid(OMITTED, `cannot set ${one}=True and ${other}=true conditions`);
  }
  for (const [final, interim] of Object.entries(NEEDS)) {
    if (!has(final) || has(interim)) continue;
    field.invalid(
      OMITTED,
      `cannot set ${final}=True condition without the ${interim}=true condition`,
    );
  }
  for (const type of ["Failed", "Complete", "FailureTarget", "SuccessCriteriaMet"]) {
    if (!isTrue(old.conditions, type) || has(type)) continue;
    const terminal = type === "SuccessCriteriaMet" ? "" : "terminal ";
    field.invalid(OMITTED, `cannot disable the ${terminal}${type}=True condition`);
  }
}

function validateProgress({ spec, status }: Job, field: Field): void {
  const { startTime, completionTime, active = 0, ready = 0, terminating = 0 } = status;
  const isComplete = isTrue(status.conditions, "Complete");
  const completion = field.at("completionTime");
  if (isComplete)
    completion.present(completionTime, "completionTime is required for Complete jobs");
  else if (completionTime) {
    completion.invalid(
      completionTime,
      "cannot set completionTime when there is no Complete=True condition",
    );
  }
  if (startTime && completionTime && completionTime < startTime) {
    completion.invalid(completionTime, "must be equal to or after `startTime`");
  }
  if (ready > active) field.at("ready").invalid(ready, "cannot set more ready pods than active");
  if (!isComplete && !isTrue(status.conditions, "Failed")) return;
  for (const [name, count] of Object.entries({ active, terminating })) {
    if (count > 0) field.at(name).invalid(count, `${name}>0 is invalid for finished job`);
  }
  const neverStarts = spec.suspend && spec.completions === 0;
  if (!neverStarts)
    field.at("startTime").present(startTime, "startTime is required for finished job");
}
