// How many of a PodDisruptionBudget's Pods may be evicted now.
import type { ObjectOf, Stored } from "@slipway/client";
import { PodDisruptionBudget } from "@slipway/client/kinds";
import { withCondition } from "../../../conventions/conditions.js";
import { countOrPercent } from "../../../conventions/count-or-percent.js";
import { type Decision, earliest, normal, setStatus, warning } from "../../shared/actions.js";
import { isReady, type LivePod } from "../../shared/pods.js";
import type { Scale } from "./owners-scale.js";

export type LiveBudget = Stored<ObjectOf<typeof PodDisruptionBudget>>;

const ALLOWED = "DisruptionAllowed";
/** An evicted Pod that is not being deleted after this long counts as healthy again. */
const DELETION_TIMEOUT_MS = 120_000;

/** Only a whole `minAvailable` says what it needs without knowing how many Pods there should be. */
export function needsScale({ spec }: LiveBudget): boolean {
  return spec.maxUnavailable !== undefined || typeof spec.minAvailable === "string";
}

/** `scale` is that of the Pods' owners, if the budget needs it. */
export function decideBudget(
  budget: LiveBudget,
  pods: readonly LivePod[],
  scale: Scale | undefined,
  now: number,
): Decision {
  if (scale && "problem" in scale) return failSafe(budget, scale.problem, now);
  const { metadata, spec, status } = budget;
  const expectedPods = scale?.replicas ?? (spec.minAvailable === undefined ? 0 : pods.length);
  const desiredHealthy =
    spec.maxUnavailable === undefined
      ? countOrPercent(spec.minAvailable, expectedPods, Math.ceil)
      : Math.max(0, expectedPods - countOrPercent(spec.maxUnavailable, expectedPods, Math.ceil));

  const staying = pods.filter((pod) => !pod.metadata.deletionTimestamp);
  const disrupted = unconfirmedEvictions(budget, staying, now);
  const healthy = staying.filter((pod) => isReady(pod) && !disrupted.has(pod.metadata.name));
  const disruptionsAllowed = expectedPods > 0 ? Math.max(0, healthy.length - desiredHealthy) : 0;

  const observedGeneration = metadata.generation;
  const verdict =
    disruptionsAllowed > 0
      ? { status: "True", reason: "SufficientPods" }
      : { status: "False", reason: "InsufficientPods" };
  const condition = { type: ALLOWED, ...verdict, message: "", observedGeneration };
  const writes = setStatus(PodDisruptionBudget, budget, {
    observedGeneration,
    expectedPods,
    desiredHealthy,
    currentHealthy: healthy.length,
    disruptionsAllowed,
    disruptedPods: Object.fromEntries(disrupted),
    conditions: withCondition(status.conditions, condition, now),
  });
  return {
    actions: writes.length > 0 ? [writes, eventsFor(budget, pods, scale?.hasUnmanagedPods)] : [],
    wakeAt: earliest([...disrupted.values()].map(lapseOf)),
  };
}

function lapseOf(evictedAt: string): number {
  return Date.parse(evictedAt) + DELETION_TIMEOUT_MS;
}

/** The time of each eviction whose Pod does not show it yet, by the Pod's name. */
function unconfirmedEvictions({ status }: LiveBudget, staying: readonly LivePod[], now: number) {
  const names = new Set(staying.map(({ metadata }) => metadata.name));
  const evictions = Object.entries(status.disruptedPods ?? {});
  return new Map(evictions.filter(([name, time]) => names.has(name) && now < lapseOf(time)));
}

function eventsFor(budget: LiveBudget, pods: readonly LivePod[], hasUnmanagedPods = false) {
  if (pods.length === 0) return [normal(budget, "NoPods", "No matching pods found")];
  const message =
    'Pods selected by this PodDisruptionBudget were found to be unmanaged. As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.';
  return hasUnmanagedPods ? [warning(budget, "UnmanagedPods", message)] : [];
}

/** While it is unknown how many Pods there should be, none may be evicted. */
function failSafe(budget: LiveBudget, problem: string, now: number): Decision {
  const { status } = budget;
  const { observedGeneration } = status;
  const failed = { type: ALLOWED, status: "False", reason: "SyncFailed", message: problem };
  const conditions = withCondition(status.conditions, { ...failed, observedGeneration }, now);
  const next = { ...status, disruptionsAllowed: 0, conditions };
  const writes = setStatus(PodDisruptionBudget, budget, next);
  const message = `Failed to calculate the number of expected pods: ${problem}`;
  const event = warning(budget, "CalculateExpectedPodCountFailed", message);
  return { actions: writes.length > 0 ? [writes, event] : [] };
}
