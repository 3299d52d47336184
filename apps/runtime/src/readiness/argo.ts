// What Argo CD waits for, beyond kstatus, before it starts the next wave or phase.
import { conditionOf, type KubeObject } from "@slipway/client";
import { valueAt } from "../conventions/value-at.js";
import { alwaysRestarts, completedPod, pod } from "./pod.js";
import {
  describeCondition,
  failed,
  READY,
  type Readiness,
  type ReadinessRule,
  waiting,
} from "./verdict.js";

export const ARGO_RULES: ReadonlyMap<string, ReadinessRule> = new Map<string, ReadinessRule>([
  ["Pod", (object, context) => (alwaysRestarts(object) ? pod : completedPod)(object, context)],
  ["Service", (it) => (valueAt(it, "spec", "type") === "LoadBalancer" ? addressed(it) : READY)],
  ["Ingress.networking.k8s.io", addressed],
  ["HorizontalPodAutoscaler.autoscaling", autoscaler],
  ["Workflow.argoproj.io", workflow],
]);

function addressed(object: KubeObject): Readiness {
  const addresses = valueAt(object, "status", "loadBalancer", "ingress");
  const hasAddress = Array.isArray(addresses) && addresses.length > 0;
  return hasAddress ? READY : waiting("its load balancer has no address yet");
}

function autoscaler(object: KubeObject): Readiness {
  const able = conditionOf(object, "AbleToScale");
  return able?.status === "False" ? waiting(describeCondition(able)) : READY;
}

function workflow(object: KubeObject): Readiness {
  const phase = valueAt(object, "status", "phase") ?? "Pending";
  if (phase === "Succeeded") return READY;
  const message = valueAt(object, "status", "message");
  const why = `its phase is ${phase}${message ? `: ${message}` : ""}`;
  return phase === "Failed" || phase === "Error" ? failed(why) : waiting(why);
}
