import { splitApiVersion } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { groupBy } from "../../conventions/group-by.js";
import type { Member } from "../objects/member.js";
import { ruleLists, webhookRulesOf } from "../objects/webhook-rules.js";
import type { Fan } from "./fans.js";

const WEBHOOKS = /^(Mutating|Validating)WebhookConfiguration\.admissionregistration\.k8s\.io$/;

export function isWebhookConfiguration({ type }: Member): boolean {
  return WEBHOOKS.test(type);
}

/** Until its backend is up, a webhook would turn away whatever its rules match. So those go first. */
export function webhookFans<M extends Member>(members: readonly M[]): Fan<M>[] {
  const configurations = members.filter(isWebhookConfiguration).map((member, index) => {
    return { member, index, rules: webhookRulesOf(member.object) };
  });
  if (configurations.length === 0) return [];
  // A server never asks a webhook about a webhook configuration.
  const others = members.filter((it) => !isWebhookConfiguration(it));
  const kinds = [...groupBy(others, ({ type }) => type).values()].map((objects) => {
    const matching = configurations.filter(({ rules }) =>
      rules.some((rule) => matchesRule(rule, objects[0] as M)),
    );
    return { objects, matching };
  });
  // Kinds that the same configurations match share a fan.
  const alike = groupBy(kinds, ({ matching }) => matching.map(({ index }) => index).join());
  return [...alike.values()].map((shared) => ({
    prerequisites: shared.flatMap(({ objects }) => objects),
    dependents: shared[0]?.matching.map(({ member }) => member) ?? [],
    reason: "webhook",
  }));
}

function matchesRule(rule: JsonValue, { ref, resource }: Member): boolean {
  return (
    ruleLists(rule, "apiGroups", splitApiVersion(ref.apiVersion).group) &&
    ruleLists(rule, "resources", "*/*", resource?.plural ?? "*")
  );
}
