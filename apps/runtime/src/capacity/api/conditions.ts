import { type Condition, conditionOf, type KubeObject } from "@slipway/client";

/** Kubernetes' limit for a condition. One that quoted a huge name in full could not be stored. */
const MAX_MESSAGE_LENGTH = 32_768;

function shortened(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  // A server would replace half a character, and the status would never compare equal.
  return `${message.slice(0, MAX_MESSAGE_LENGTH - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

/** The condition as an object's status is to have it. `time` is now, as a `timestamp`. */
export function stamped(object: KubeObject, condition: Condition, time: string): Condition {
  const { type, status, reason } = condition;
  const message = shortened(condition.message ?? "");
  const before = conditionOf(object, type);
  const since = before?.status === status ? before.lastTransitionTime : undefined;
  const observedGeneration = object.metadata.generation;
  return { type, status, reason, message, observedGeneration, lastTransitionTime: since ?? time };
}
