import type { KubeObject } from "@slipway/client";
import { valueAt } from "../conventions/value-at.js";
import { troubleOf } from "./pod-trouble.js";
import {
  failed,
  heldBack,
  READY,
  type Readiness,
  type ReadinessContext,
  waiting,
} from "./verdict.js";

/** How long kstatus lets a Pod go without a node. */
const SCHEDULING_PATIENCE_MS = 15_000;

export function pod(object: KubeObject, context: ReadinessContext): Readiness {
  const trouble = troubleOf(object);
  if (!trouble) return READY;
  const { kind, text } = trouble;
  if (valueAt(object, "status", "phase") === "Failed") return failed(`it has failed: ${text}`);
  if (kind === "gated") return heldBack(text, context);
  const ageMs = context.now - Date.parse(object.metadata.creationTimestamp ?? "");
  const isStranded = kind === "unschedulable" && ageMs > SCHEDULING_PATIENCE_MS;
  return kind === "crashing" || isStranded ? failed(text) : waiting(text);
}

/** For a Pod that does one task. A crash or a lack of room may pass, so only its end counts. */
export function completedPod(object: KubeObject): Readiness {
  const phase = valueAt(object, "status", "phase");
  if (phase === "Succeeded") return READY;
  const trouble = troubleOf(object)?.text;
  if (phase === "Failed") return failed(`it has failed: ${trouble}`);
  if (phase === "Running" && alwaysRestarts(object)) {
    return failed("it can never complete, since its restartPolicy is Always. Set it to Never");
  }
  return waiting(trouble ?? "it has not completed");
}

export function alwaysRestarts(pod: KubeObject): boolean {
  return (valueAt(pod, "spec", "restartPolicy") ?? "Always") === "Always";
}
