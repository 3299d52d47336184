// What a reconcile's outcome makes of an object's status. All of it is pure.
import type { Condition } from "@slipway/client";
import { isJsonObject, type JsonObject, messageOf } from "@slipway/core";
import { FinalError } from "../errors.js";
import type { Live } from "../resources.js";

/** The longest message that Kubernetes' own Condition type takes. */
const MAX_MESSAGE_LENGTH = 32_768;

export type ConditionInput = Readonly<{
  type: string;
  status: boolean | "True" | "False" | "Unknown";
  /** One word in CamelCase, for programs. */
  reason?: string | undefined;
  message?: string | undefined;
}>;

/** What is absent stays as it is. */
export type Report = Readonly<{
  status?: JsonObject | undefined;
  conditions?: readonly ConditionInput[] | undefined;
  /** Shown as the Ready condition, until a reconcile succeeds. */
  failure?: Failure | undefined;
}>;

export type Failure = Readonly<{ reason: string; message: string; isFinal: boolean }>;

type Occasion = Readonly<{
  manager: string;
  /** That of the object which the reconcile was given. */
  generation: number | undefined;
  time: string;
  /** Whether the kind has `status.observedGeneration`, and one in each condition. */
  hasGenerations: boolean;
}>;

/** Tells a failure from a Ready condition that `reconcile` returned, after a restart too. */
const FAILURE_PREFIX = "Reconcile failed: ";

export function failureOf(error: unknown): Failure {
  const isFinal = error instanceof FinalError;
  return { reason: isFinal ? error.reason : "ReconcileError", message: messageOf(error), isFinal };
}

export function statusOf(object: Live): JsonObject {
  return (object as { status?: JsonObject }).status ?? {};
}

/** Fields and conditions that other managers wrote are kept, unless the report has them too. */
export function nextStatus(live: Live, report: Report, occasion: Occasion): JsonObject {
  const { conditions: stored, ...fields } = statusOf(live);
  const owned = ownedStatus(live, occasion.manager);
  const next: JsonObject = {};
  for (const [name, value] of Object.entries(fields)) {
    if (!(report.status && `f:${name}` in owned)) next[name] = value;
  }
  Object.assign(next, report.status);

  // A status that was read and spread brings its conditions along.
  const previous = (report.status?.conditions ?? stored ?? []) as Condition[];
  const hasOwners = (live.metadata.managedFields?.length ?? 0) > 0;
  const conditions = nextConditions(previous, owned["f:conditions"], report, {
    ...occasion,
    hasOwners,
  });
  if (conditions.length > 0) next.conditions = conditions;
  else delete next.conditions;
  // While it is being retried, the generation has not been dealt with.
  const isObserved = !report.failure || report.failure.isFinal;
  if (occasion.hasGenerations && occasion.generation !== undefined && isObserved) {
    next.observedGeneration = occasion.generation;
  }
  return next;
}

function ownedStatus({ metadata }: Live, manager: string): JsonObject {
  const entries = metadata.managedFields?.filter((entry) => entry.manager === manager) ?? [];
  return Object.assign({}, ...entries.map(({ fieldsV1 }) => fieldsV1?.["f:status"]));
}

function nextConditions(
  previous: readonly Condition[],
  owned: unknown,
  { conditions, failure }: Report,
  occasion: Occasion & Readonly<{ hasOwners: boolean }>,
): Condition[] {
  const given: readonly ConditionInput[] = failure
    ? [{ type: "Ready", status: false, ...failure, message: FAILURE_PREFIX + failure.message }]
    : (conditions ?? []);
  const isFailure = ({ message }: Condition) => message?.startsWith(FAILURE_PREFIX) === true;
  // An object that was created empty, or whose record was erased, has no record of who wrote what.
  const isOurs = (condition: Condition) =>
    isJsonObject(owned)
      ? `k:${JSON.stringify({ type: condition.type })}` in owned
      : !occasion.hasOwners && isFailure(condition);
  const isOutdated = (condition: Condition) =>
    isOurs(condition) && (conditions !== undefined || isFailure(condition));

  const byType = new Map(previous.map((condition) => [condition.type, condition]));
  for (const input of given) {
    byType.set(input.type, conditionFor(input, byType.get(input.type), occasion));
  }
  const isGiven = ({ type }: Condition) => given.some((input) => input.type === type);
  return [...byType.values()].filter((condition) => isGiven(condition) || !isOutdated(condition));
}

function conditionFor(
  { type, status: given, reason, message = "" }: ConditionInput,
  previous: Condition | undefined,
  { generation, time, hasGenerations }: Occasion,
): Condition {
  const status = typeof given === "string" ? given : given ? "True" : "False";
  return {
    type,
    status,
    ...(reason && { reason }),
    // Go clients need a message in a custom kind's condition. A built-in kind drops an empty one.
    ...((message || hasGenerations) && { message: message.slice(0, MAX_MESSAGE_LENGTH) }),
    lastTransitionTime: (previous?.status === status && previous.lastTransitionTime) || time,
    ...(hasGenerations && generation !== undefined && { observedGeneration: generation }),
  };
}
