import type { Condition, KubeObject } from "@slipway/client";
import { valueAt } from "../conventions/value-at.js";

export type Readiness = Readonly<
  | {
      state: "ready";
      /** What else the user should know, such as what was not waited for since the spec rules it out. */
      note?: string;
    }
  | {
      state: "waiting" | "failed";
      why: string;
      /** The last lines of a container that crashed. */
      logs?: readonly string[];
    }
>;

export type ReadinessRule = (object: KubeObject, context: ReadinessContext) => Readiness;

export type ReadinessContext = Readonly<{
  /** Epoch milliseconds. */
  now: number;
  /** Whether something waits for this object. A Job must then complete, not merely start. */
  isPrerequisite: boolean;
  /** Takes the place of the kind's own rule. */
  rule?: ReadinessRule;
}>;

export const READY: Readiness = { state: "ready" };

export const readyBut = (note: string): Readiness => ({ state: "ready", note });

export const waiting = (why: string): Readiness => ({ state: "waiting", why });

export const failed = (why: string): Readiness => ({ state: "failed", why });

/** Someone else decides when it goes ahead, so only what depends on it waits for that. */
export function heldBack(why: string, { isPrerequisite }: ReadinessContext): Readiness {
  return isPrerequisite ? waiting(why) : readyBut(why);
}

export function describeCondition({ type, status, reason, message }: Condition): string {
  const cause = message && reason ? `${message} (${reason})` : message || reason;
  return `${type} is ${status}${cause ? `: ${cause}` : ""}`;
}

/** A counter in the status. Kubernetes leaves out those that are zero. */
export function count(object: KubeObject, name: string): number {
  return Number(valueAt(object, "status", name) ?? 0);
}
