// What a PodDisruptionBudget says to an eviction. It goes by its status, which a controller keeps.
import { ApiError, timestamp } from "@slipway/client";
import { forbidden } from "../../conventions/api-errors.js";
import { isTrue, withCondition } from "../../conventions/conditions.js";
import type { Pod, PodDisruptionBudget } from "../../structs/generated/types.js";

type Status = PodDisruptionBudget["status"];

const BUDGET = { group: "policy", plural: "poddisruptionbudget" };
const ALLOWED = "DisruptionAllowed";
/** Evictions that the budget's controller has yet to confirm. */
const MAX_DISRUPTED_PODS = 2000;
const UNPROCESSED_RETRY_SECONDS = 10;

/** A Pod that has not started, has ended or is on its way out serves nobody. */
export function isProtectable({ metadata, status: { phase = "" } }: Pod): boolean {
  return !metadata.deletionTimestamp && !["Pending", "Succeeded", "Failed"].includes(phase);
}

/** The budget's status once the Pod is counted against it, unless it goes free. Throws to refuse. */
export function charge(budget: PodDisruptionBudget, pod: Pod, now: number): Status | undefined {
  const { metadata, spec, status } = budget;
  const { name = "", generation = 0 } = metadata;
  const { currentHealthy, desiredHealthy, disruptionsAllowed, disruptedPods = {} } = status;
  const isMet = desiredHealthy > 0 && currentHealthy >= desiredHealthy;
  const sparesUnready = !isMet && spec.unhealthyPodEvictionPolicy !== "AlwaysAllow";
  if (!isTrue(pod.status.conditions, "Ready") && !sparesUnready) return undefined;

  if ((status.observedGeneration ?? 0) < generation) {
    throw violation(`${name} is still being processed by the server.`, UNPROCESSED_RETRY_SECONDS);
  }
  if (disruptionsAllowed < 0) throw forbidden(BUDGET, name, "pdb disruptions allowed is negative");
  if (Object.keys(disruptedPods).length > MAX_DISRUPTED_PODS) {
    const why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller";
    throw forbidden(BUDGET, name, why);
  }
  if (disruptionsAllowed === 0) {
    throw violation(
      `${name} needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`,
    );
  }
  return {
    ...status,
    disruptionsAllowed: disruptionsAllowed - 1,
    disruptedPods: { ...disruptedPods, [pod.metadata.name ?? ""]: timestamp(now) },
    ...(disruptionsAllowed === 1 && { conditions: exhausted(status, now) }),
  };
}

function exhausted({ conditions = [], observedGeneration }: Status, now: number) {
  const condition = { type: ALLOWED, status: "False", reason: "InsufficientPods", message: "" };
  return withCondition(conditions, { ...condition, observedGeneration }, now);
}

function violation(why: string, retryAfterSeconds?: number): ApiError {
  const cause = { reason: "DisruptionBudget", message: `The disruption budget ${why}` };
  return new ApiError({
    code: 429,
    reason: "TooManyRequests",
    message: "Cannot evict pod as it would violate the pod's disruption budget.",
    details: { causes: [cause], retryAfterSeconds },
  });
}
