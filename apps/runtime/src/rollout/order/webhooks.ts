import { splitApiVersion } from "@slipway/client";
import type { JsonValue } from "@slipway/core";
import { listAt } from "../objects/fields.js";
import type { Member } from "../objects/member.js";
import { type Fan, groupedBy } from "./fans.js";

const WEBHOOKS = /^(Mutating|Validating)WebhookConfiguration\.admissionregistration\.k8s\.io$/;

export function isWebhookConfiguration({ type }: Member): boolean {
  return WEBHOOKS.test(type);
}

/** Until its backend is up, a webhook would turn away whatever its rules match. So those go first. */
export function webhookFans<M extends Member>(members: readonly M[]): Fan<M>[] {
  const configurations = members.filter(isWebhookConfiguration).map((member, index) => {
    const rules = listAt(member.object, "webhooks").flatMap((it) => listAt(it, "rules"));
    return { member, index, rules };
  });
  if (configurations.length === 0) return [];
  // A server never asks a webhook about a webhook configuration.
  const others = members.filter((it) => !isWebhookConfiguration(it));
  const kinds = [...groupedBy(others, ({ type }) => type).values()].map((objects) => {
    const matching = configurations.filter(({ rules }) =>
      rules.some((rule) => matchesRule(rule, objects[0] as M)),
    );
    return { objects, matching };
  });
  // Kinds that the same configurations match share a fan.
  const alike = groupedBy(kinds, ({ matching }) => matching.map(({ index }) => index).join());
  return [...alike.values()].map((shared) => ({
    prerequisites: shared.flatMap(({ objects }) => objects),
    dependents: shared[0]?.matching.map(({ member }) => member) ?? [],
    reason: "webhook",
  }));
}

function matchesRule(rule: JsonValue, { ref, resource }: Member): boolean {
  const lists = (field: string, ...accepted: string[]) =>
    listAt(rule, field).some((entry) => entry === "*" || accepted.includes(String(entry)));
  return (
    lists("apiGroups", splitApiVersion(ref.apiVersion).group) &&
    lists("resources", "*/*", resource?.plural ?? "*")
  );
}
