import type { KubeObject } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { listAt } from "./fields.js";

/** The rules of all the webhooks in a configuration. */
export function webhookRulesOf(configuration: KubeObject): JsonValue[] {
  return listAt(configuration, "webhooks").flatMap((webhook) => listAt(webhook, "rules"));
}

/** Whether one of a rule's lists, such as `apiGroups`, has `*` or one of these values. */
export function ruleLists(rule: JsonValue, field: string, ...values: string[]): boolean {
  return listAt(rule, field).some((entry) => entry === "*" || values.includes(String(entry)));
}
