import { matchesSelector } from "@slipway/bimultimap";
import { jsonEqual } from "@slipway/core";
import type { Job, JobSpec, PodTemplateSpec } from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { readSelector } from "../../../../validation/labels.js";
import { dnsLabel, domainPrefixedPath } from "../../../../validation/names.js";
import { validateTemplate } from "../../pod/spec/spec.js";
import { countsSpec, type Group, type Rules } from "../../rules.js";
import { validateSelection } from "../template.js";
import { validateFailurePolicy } from "./failure-policy.js";
import { validateJobStatus } from "./status.js";
import { validateSuccessPolicy } from "./success-policy.js";

const MAX_LABEL_LENGTH = 63;
const MAX_INDEXES = 100_000;
const MAX_INDEXES_OF_LARGE_JOB = 10_000;
const UID_LABEL = "batch.kubernetes.io/controller-uid";

function defaultJob({ metadata, spec }: Job): void {
  if (spec.parallelism === undefined) spec.completions ??= 1;
  spec.parallelism ??= 1;
  spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1;
  // The very same map, as in Kubernetes, so that the Job also gets the labels generated later.
  if (spec.template.metadata.labels) metadata.labels ??= spec.template.metadata.labels;
  spec.manualSelector ??= false;
  spec.completionMode ??= "NonIndexed";
  spec.suspend ??= false;
  spec.podReplacementPolicy ??= spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed";
}

function generatedLabels({ metadata: { name = "", uid = "" } }: Job): Record<string, string> {
  return {
    [UID_LABEL]: uid,
    "batch.kubernetes.io/job-name": name,
    "controller-uid": uid,
    "job-name": name,
  };
}

function generateSelector(job: Job): void {
  const { metadata, spec } = job;
  const labels = spec.template.metadata.labels ?? {};
  for (const [key, value] of Object.entries(generatedLabels(job))) labels[key] ??= value;
  spec.template.metadata.labels = labels;
  // A real server copies these only on reading, after it has checked the length of the name.
  if ((metadata.name ?? "").length <= MAX_LABEL_LENGTH) metadata.labels ??= labels;
  const matchLabels = { [UID_LABEL]: metadata.uid ?? "", ...spec.selector?.matchLabels };
  spec.selector = { ...spec.selector, matchLabels };
}

function validateGeneratedSelector(job: Job, old: Job | undefined, spec: Field): void {
  const expected = generatedLabels(job);
  // A Job from before the prefixed labels existed goes on without them.
  const isRequired = (key: string) => !old || key in (old.spec.template.metadata.labels ?? {});
  const { labels } = job.spec.template.metadata;
  for (const [key, value] of Object.entries(expected)) {
    if (isRequired(key) && labels?.[key] !== value)
      spec.at("template.metadata.labels").item(key).invalid(labels, `must be '${value}'`);
  }
  const selector = readSelector(job.spec.selector);
  if (selector && !matchesSelector(selector, expected)) {
    spec.at("selector").invalid(job.spec.selector, "`selector` not auto-generated");
  }
}

/** What a Job and a CronJob's template have in common. */
export function validateJobSpec(spec: JobSpec, field: Field): void {
  field.allNonNegative(spec, [
    "parallelism",
    "completions",
    "activeDeadlineSeconds",
    "backoffLimit",
    "ttlSecondsAfterFinished",
    "backoffLimitPerIndex",
    "maxFailedIndexes",
  ]);
  validateIndexing(spec, field);
  validateFailurePolicy(spec, field);
  field.at("managedBy").follows(spec.managedBy, domainPrefixedPath);
  field.at("managedBy").atMostBytes(spec.managedBy, MAX_LABEL_LENGTH);
  const replacements = spec.podFailurePolicy ? ["Failed"] : ["Failed", "TerminatingOrFailed"];
  field.at("podReplacementPolicy").oneOf(spec.podReplacementPolicy, replacements);
  validateTemplate(spec.template, field.at("template"));
  const policy = spec.template.spec.restartPolicy;
  const restart = field.at("template.spec.restartPolicy");
  if (policy === "Always") restart.required('valid values: "OnFailure", "Never"');
  else restart.oneOf(policy, ["OnFailure", "Never"]);
  if (policy === "OnFailure" && spec.podFailurePolicy) {
    restart.invalid(policy, 'only "Never" is supported when podFailurePolicy is specified');
  }
}

function validateIndexing(spec: JobSpec, field: Field): void {
  if (spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined) {
    field.at("backoffLimitPerIndex").required("when maxFailedIndexes is specified");
  }
  field.at("completionMode").oneOf(spec.completionMode, ["NonIndexed", "Indexed"]);
  if (spec.completionMode === "Indexed") {
    validateIndexed(spec, field);
    return;
  }
  for (const name of ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] as const) {
    if (spec[name] !== undefined)
      field.at(name).invalid(spec[name], "requires indexed completion mode");
  }
}

function validateIndexed(spec: JobSpec, field: Field): void {
  const { completions, maxFailedIndexes, successPolicy } = spec;
  const failed = field.at("maxFailedIndexes");
  // The status lists failed indexes, so a Job with very many must keep that list short.
  const isLarge = (completions ?? 0) > MAX_INDEXES && spec.backoffLimitPerIndex !== undefined;
  const max = isLarge ? MAX_INDEXES_OF_LARGE_JOB : MAX_INDEXES;
  field.at("parallelism").atMost(spec.parallelism, max);
  failed.atMost(maxFailedIndexes, max);
  if (isLarge && maxFailedIndexes === undefined)
    failed.required(`must be specified when completions is above ${MAX_INDEXES}`);
  if (completions === undefined) {
    field.at("completions").required("when completion mode is Indexed");
    return;
  }
  if ((maxFailedIndexes ?? completions) > completions)
    failed.invalid(maxFailedIndexes, "must be less than or equal to completions");
  if (successPolicy) validateSuccessPolicy(successPolicy, completions, field.at("successPolicy"));
}

/** Each Pod of an Indexed Job has the Job's name and its index as a host name. */
function validateHostNames({ metadata: { name }, spec }: Job, field: Field): void {
  if (spec.completionMode !== "Indexed" || !spec.completions || spec.completions < 0) return;
  const last = `${name}-${spec.completions - 1}`;
  if (dnsLabel(last).length > 0)
    field.invalid(name, `will not able to create pod with invalid DNS label: ${last}`);
}

/** What may not change even before a suspended Job has first started. */
function withoutPlacement({ metadata, spec }: PodTemplateSpec) {
  const { labels, annotations, ...identity } = metadata;
  const { nodeSelector, tolerations, schedulingGates, affinity, ...fixed } = spec;
  return [identity, fixed, affinity?.podAffinity, affinity?.podAntiAffinity].map(
    (part) => part ?? null,
  );
}

function validateChange({ spec }: Job, old: Job, field: Field): void {
  if (spec.completionMode !== "Indexed") field.allImmutable(spec, old.spec, ["completions"]);
  else if (![undefined, old.spec.completions, spec.parallelism].includes(spec.completions)) {
    field
      .at("completions")
      .invalid(spec.completions, "can only be modified in tandem with spec.parallelism");
  }
  field.allImmutable(spec, old.spec, ["selector"]);
  const isOnlyMoved =
    old.spec.suspend &&
    !old.status.startTime &&
    jsonEqual(withoutPlacement(spec.template), withoutPlacement(old.spec.template));
  if (!isOnlyMoved) field.allImmutable(spec, old.spec, ["template"]);
  field.allImmutable(spec, old.spec, [
    "completionMode",
    "podFailurePolicy",
    "backoffLimitPerIndex",
    "managedBy",
    "successPolicy",
  ]);
}

const job: Rules<Job> = {
  ...countsSpec,
  orphansByDefault: true,
  prepare(object, old) {
    if (!old && !object.spec.manualSelector) generateSelector(object);
  },
  validate(object, root, old) {
    const { spec } = object;
    const field = root.at("spec");
    if (!spec.manualSelector && spec.selector) validateGeneratedSelector(object, old, field);
    validateHostNames(object, root.at("metadata.name"));
    validateJobSpec(spec, field);
    if (!spec.selector) field.at("selector").required();
    validateSelection(spec, field);
    if (old) validateChange(object, old, field);
  },
  validateStatus: validateJobStatus,
  selectable: ({ status }) => ({ "status.successful": String(status.succeeded ?? 0) }),
};

export const jobs: Group = {
  defaults: {
    Job: defaultJob,
    PodFailurePolicyOnPodConditionsPattern(pattern) {
      pattern.status ||= "True";
    },
  },
  kinds: { Job: job },
};
