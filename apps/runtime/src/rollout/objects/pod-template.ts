import type { JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { textAt } from "./fields.js";
import type { Member } from "./member.js";

const IN_SPEC = ["spec", "template"];
const TEMPLATE_PATHS = new Map([
  ["Pod", []],
  ["CronJob.batch", ["spec", "jobTemplate", ...IN_SPEC]],
]);

/** A Pod, or a workload's template for one. Custom workloads keep theirs where a Deployment does. */
export function templateOf({ type, object }: Member): JsonValue | undefined {
  const template = valueAt(object, ...(TEMPLATE_PATHS.get(type) ?? IN_SPEC));
  return valueAt(template, "spec", "containers") ? template : undefined;
}

/** The name of the ServiceAccount that the member's Pods run as, if it has Pods. */
export function accountOf(member: Member): string | undefined {
  const pod = valueAt(templateOf(member), "spec");
  if (!pod) return undefined;
  return textAt(pod, "serviceAccountName") || textAt(pod, "serviceAccount") || "default";
}
