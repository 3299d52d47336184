// Their match conditions are compiled by the admission plugin `policy-checks.ts`.
import type {
  MutatingWebhook,
  MutatingWebhookConfiguration,
} from "../../../../structs/generated/types.js";
import type { Field, TextRule } from "../../../../validation/field.js";
import { dnsSubdomain } from "../../../../validation/names.js";
import { validateClientConfig, validateReviewVersions } from "../../../../validation/webhook.js";
import { filling, type Group, type Rules } from "../../rules.js";
import {
  defaultMatching,
  FAILURE_POLICIES,
  validateConditions,
  validateMatching,
  validateRule,
} from "./request-matching.js";

function defaultWebhook(webhook: MutatingWebhook): void {
  webhook.failurePolicy ??= "Fail";
  defaultMatching(webhook);
  webhook.timeoutSeconds ??= 10;
}

const fullyQualified: TextRule = (name) => {
  const problems = dnsSubdomain(name);
  if (problems.length > 0 || name.split(".").length >= 3) return problems;
  return ["should be a domain with at least three segments separated by dots"];
};

function validateWebhook(webhook: MutatingWebhook, field: Field): void {
  const { sideEffects, timeoutSeconds = 10 } = webhook;
  field.at("name").needs(webhook.name, fullyQualified);
  field.each("rules", webhook.rules, validateRule);
  field.at("failurePolicy").oneOf(webhook.failurePolicy, FAILURE_POLICIES);
  validateMatching(webhook, field);
  if (sideEffects === null)
    field.at("sideEffects").required("must specify one of None, NoneOnDryRun");
  else field.at("sideEffects").oneOf(sideEffects, ["None", "NoneOnDryRun"]);
  if (timeoutSeconds < 1 || timeoutSeconds > 30) {
    field
      .at("timeoutSeconds")
      .invalid(timeoutSeconds, "the timeout value must be between 1 and 30 seconds");
  }
  field.at("reinvocationPolicy").oneOf(webhook.reinvocationPolicy, ["IfNeeded", "Never"]);
  validateClientConfig(webhook.clientConfig, field.at("clientConfig"));
  validateReviewVersions(
    webhook.admissionReviewVersions,
    field.at("admissionReviewVersions"),
    "must specify one of v1, v1beta1",
  );
  validateConditions(webhook.matchConditions, field);
}

const webhooks: Rules<MutatingWebhookConfiguration> = {
  replaceNeedsVersion: true,
  allowsBareFinalizers: true,
  countsEmptyAsChange: true,
  generation: (configuration) => configuration.webhooks,
  validate(configuration, root) {
    const names = new Set<string>();
    root.each("webhooks", configuration.webhooks, (webhook, field) => {
      validateWebhook(webhook, field);
      if (webhook.name) field.at("name").unique(webhook.name, names);
    });
  },
};

export const webhookKinds: Group = {
  defaults: {
    ValidatingWebhook: defaultWebhook,
    MutatingWebhook(webhook) {
      defaultWebhook(webhook);
      webhook.reinvocationPolicy ??= "Never";
    },
    RuleWithOperations: filling({ scope: "*" }),
    AdmissionregistrationV1ServiceReference: filling({ port: 443 }),
  },
  kinds: { ValidatingWebhookConfiguration: webhooks, MutatingWebhookConfiguration: webhooks },
};
