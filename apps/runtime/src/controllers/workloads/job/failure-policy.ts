import { keyOf, nameOf } from "@slipway/client";
import type { PodFailurePolicyRule } from "@slipway/client/kinds";
import type { LivePod } from "../../shared/pods.js";
import type { LiveJob } from "./job.js";

type Ruling = Readonly<{ action: PodFailurePolicyRule["action"]; message?: string }>;

/** What the first matching rule of the Job's `podFailurePolicy` makes of a failed Pod. */
export function rulingOn({ spec }: LiveJob, pod: LivePod): Ruling {
  for (const [index, rule] of spec.podFailurePolicy?.rules.entries() ?? []) {
    const finding = findExitCode(rule, pod) ?? findCondition(rule, pod);
    if (!finding) continue;
    const { action } = rule;
    return { action, message: `${finding} matching ${action} rule at index ${index}` };
  }
  return { action: "Count" };
}

function findExitCode({ onExitCodes: wanted }: PodFailurePolicyRule, pod: LivePod) {
  if (!wanted) return undefined;
  const { containerStatuses = [], initContainerStatuses = [] } = pod.status;
  for (const { name, state } of [...containerStatuses, ...initContainerStatuses]) {
    const code = state?.terminated?.exitCode;
    if (!code || name !== (wanted.containerName ?? name)) continue;
    if (wanted.values.includes(code) !== (wanted.operator === "In")) continue;
    return `Container ${name} for pod ${keyOf(nameOf(pod))} failed with exit code ${code}`;
  }
  return undefined;
}

function findCondition({ onPodConditions: wanted = [] }: PodFailurePolicyRule, pod: LivePod) {
  const found = pod.status.conditions?.find(({ type, status }) =>
    wanted.some((pattern) => pattern.type === type && pattern.status === status),
  );
  return found && `Pod ${keyOf(nameOf(pod))} has condition ${found.type}`;
}
