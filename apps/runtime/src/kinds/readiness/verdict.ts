import { type Condition, type KubeObject, valueAt } from "../../cluster/object.js";

export type Readiness = Readonly<{ state: "ready" } | { state: "waiting" | "failed"; why: string }>;

export const READY: Readiness = { state: "ready" };

export const waiting = (why: string): Readiness => ({ state: "waiting", why });

export const failed = (why: string): Readiness => ({ state: "failed", why });

export function describeCondition({ type, status, reason, message }: Condition): string {
  const cause = message || reason;
  return `${type} is ${status}${cause ? `: ${cause}` : ""}`;
}

/** A counter in the status. Kubernetes leaves out those that are zero. */
export function count(object: KubeObject, name: string): number {
  return Number(valueAt(object, "status", name) ?? 0);
}
