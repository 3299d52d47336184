import { findCondition } from "../../../conventions/conditions.js";
import { isActive, isTerminal, type LivePod } from "../../shared/pods.js";
import { rulingOn } from "./failure-policy.js";
import { IndexSet } from "./index-set.js";
import { hasFailed, type LiveJob } from "./job.js";
import type { Progress } from "./progress.js";

/** The interim condition that seals a Job's fate. The final one follows once its Pods have ended. */
export type Verdict = Readonly<{
  type: "SuccessCriteriaMet" | "FailureTarget";
  reason?: string | undefined;
  message?: string | undefined;
}>;

type Facts = Readonly<{ job: LiveJob; pods: readonly LivePod[]; progress: Progress; now: number }>;

/** The type, the reason, and a test that gives the message. The first that applies decides. */
const RULES: readonly [Verdict["type"], string, (facts: Facts) => string | false | undefined][] = [
  ["FailureTarget", "PodFailurePolicy", failedByPolicy],
  ["FailureTarget", "BackoffLimitExceeded", pastBackoffLimit],
  ["FailureTarget", "DeadlineExceeded", pastDeadline],
  ["FailureTarget", "MaxFailedIndexesExceeded", tooManyFailedIndexes],
  ["FailureTarget", "FailedIndexes", endedWithFailedIndexes],
  ["SuccessCriteriaMet", "SuccessPolicy", succeededByPolicy],
  ["SuccessCriteriaMet", "CompletionsReached", reachedCompletions],
];

export function verdictOn(facts: Facts): Verdict | undefined {
  for (const type of ["SuccessCriteriaMet", "FailureTarget"] as const) {
    const earlier = findCondition(facts.job.status.conditions, type);
    if (earlier?.status === "True")
      return { type, reason: earlier.reason, message: earlier.message };
  }
  for (const [type, reason, test] of RULES) {
    const message = test(facts);
    if (message) return { type, reason, message };
  }
  return undefined;
}

/** When the Job's time is up, in epoch ms. The time stands still while it is suspended. */
export function deadlineOf({ spec, status }: LiveJob): number | undefined {
  if (spec.activeDeadlineSeconds === undefined || !status.startTime || spec.suspend)
    return undefined;
  return Date.parse(status.startTime) + spec.activeDeadlineSeconds * 1000;
}

function failedByPolicy({ job, pods }: Facts) {
  const rulings = pods.filter((pod) => hasFailed(job, pod)).map((pod) => rulingOn(job, pod));
  return rulings.find(({ action }) => action === "FailJob")?.message;
}

function pastBackoffLimit({ job: { spec }, pods, progress }: Facts) {
  const limit = spec.backoffLimit ?? 0;
  const restarts = pods
    .filter((pod) => !isTerminal(pod) && pod.spec.restartPolicy === "OnFailure")
    .flatMap(({ status }) => [status.initContainerStatuses ?? [], status.containerStatuses ?? []])
    .flat()
    .reduce((sum, { restartCount }) => sum + restartCount, 0);
  const isPast = progress.failed > limit || restarts >= Math.max(1, limit);
  return isPast && "Job has reached the specified backoff limit";
}

function pastDeadline({ job, now }: Facts) {
  return (deadlineOf(job) ?? Infinity) <= now && "Job was active longer than specified deadline";
}

function tooManyFailedIndexes({ job, progress }: Facts) {
  const isPast = progress.failedIndexes.size > (job.spec.maxFailedIndexes ?? Infinity);
  return isPast && "Job has exceeded the specified maximal number of failed indexes";
}

function endedWithFailedIndexes({ job, progress: { failedIndexes, succeeded } }: Facts) {
  const hasEnded = failedIndexes.size + succeeded >= (job.spec.completions ?? 0);
  return hasEnded && failedIndexes.size > 0 && "Job has failed indexes";
}

function succeededByPolicy({ job: { spec }, progress: { completedIndexes: done } }: Facts) {
  const rules = spec.successPolicy?.rules ?? [];
  const matched = rules.findIndex(({ succeededIndexes, succeededCount }) => {
    if (succeededIndexes === undefined) return done.size >= (succeededCount ?? Infinity);
    const named = IndexSet.parse(succeededIndexes, spec.completions ?? 0);
    const inBoth = named.size + done.size - named.union(done).size;
    return inBoth > 0 && inBoth >= Math.min(named.size, succeededCount ?? Infinity);
  });
  return matched >= 0 && `Matched rules at index ${matched}`;
}

/** Without `completions`, the first Pod that succeeds says that the work is done. */
function reachedCompletions({ job, pods, progress }: Facts) {
  const isReached = progress.succeeded >= (job.spec.completions ?? 1) && !pods.some(isActive);
  return isReached && "Reached expected number of succeeded pods";
}
