// Their expressions are compiled by the admission plugin `policy-checks.ts`.
import type {
  MatchResources,
  MutatingWebhook,
  MutatingWebhookConfiguration,
  RuleWithOperations,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "../../generated/types.js";
import type { Field, TextRule } from "../../validation/field.js";
import { validateSelector } from "../../validation/labels.js";
import { dnsSubdomain } from "../../validation/names.js";
import { validateClientConfig, validateReviewVersions } from "../../validation/webhook.js";
import { countsSpec, filling, type Group, IGNORES_METADATA, type Rules } from "../rules.js";

const COMMON = { replaceNeedsVersion: true, allowsBareFinalizers: true };
const FAILURE_POLICIES = ["Fail", "Ignore"];
const OPERATIONS = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];

function defaultMatching(match: MatchResources): void {
  match.matchPolicy ??= "Equivalent";
  match.namespaceSelector ??= {};
  match.objectSelector ??= {};
}

function defaultWebhook(webhook: MutatingWebhook): void {
  webhook.failurePolicy ??= "Fail";
  defaultMatching(webhook);
  webhook.timeoutSeconds ??= 10;
}

function validateMatching(match: MatchResources, field: Field): void {
  field.at("matchPolicy").oneOf(match.matchPolicy, ["Equivalent", "Exact"]);
  validateSelector(match.namespaceSelector, field.at("namespaceSelector"));
  validateSelector(match.objectSelector, field.at("objectSelector"));
  field.each("resourceRules", match.resourceRules, validateRule);
  field.each("excludeResourceRules", match.excludeResourceRules, validateRule);
}

const WILDCARD_LISTS = [
  ["operations", "operations"],
  ["apiGroups", "API groups"],
  ["apiVersions", "API versions"],
] as const;

function validateRule(rule: RuleWithOperations, field: Field): void {
  for (const [name, noun] of WILDCARD_LISTS) {
    const list = rule[name] ?? [];
    field.at(name).present(list);
    if (list.length > 1 && list.includes("*"))
      field.at(name).invalid(list, `if '*' is present, must not specify other ${noun}`);
  }
  field.each("operations", rule.operations, (operation, item) => item.oneOf(operation, OPERATIONS));
  field.at("resources").present(rule.resources);
  field.at("scope").oneOf(rule.scope, ["*", "Cluster", "Namespaced"]);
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
}

const webhooks: Rules<MutatingWebhookConfiguration> = {
  ...COMMON,
  generation: (configuration) => configuration.webhooks,
  validate(configuration, root) {
    const names = new Set<string>();
    root.each("webhooks", configuration.webhooks, (webhook, field) => {
      validateWebhook(webhook, field);
      if (webhook.name) field.at("name").unique(webhook.name, names);
    });
  },
};

const policy: Rules<ValidatingAdmissionPolicy> = {
  ...COMMON,
  ...countsSpec,
  statusIgnores: IGNORES_METADATA,
  validate({ spec }, root) {
    const field = root.at("spec");
    field.at("failurePolicy").oneOf(spec.failurePolicy, FAILURE_POLICIES);
    if (!spec.matchConstraints) field.at("matchConstraints").required();
    field.ifSet("matchConstraints", spec.matchConstraints, (match, place) => {
      validateMatching(match, place);
      place.at("resourceRules").present(match.resourceRules);
    });
    for (const name of spec.validations || spec.auditAnnotations
      ? []
      : ["validations", "auditAnnotations"]) {
      field.at(name).required("validations or auditAnnotations must contain at least one item");
    }
    field.each("validations", spec.validations, ({ expression }, item) =>
      item.at("expression").present(expression.trim(), "expression is not specified"),
    );
  },
};

const binding: Rules<ValidatingAdmissionPolicyBinding> = {
  ...COMMON,
  ...countsSpec,
  validate({ spec }, root) {
    const field = root.at("spec");
    const actions = spec.validationActions;
    field.at("policyName").needs(spec.policyName, dnsSubdomain);
    field.ifSet("matchResources", spec.matchResources, validateMatching);
    field.at("validationActions").present(actions, "at least one validation action is required");
    field.each("validationActions", actions, (action, item) =>
      item.oneOf(action, ["Audit", "Deny", "Warn"]),
    );
    if (actions?.includes("Deny") && actions.includes("Warn")) {
      const why =
        "repeating the same validation failure information in the API response and headers serves no purpose";
      field
        .at("validationActions")
        .invalid(actions, `must not contain both Deny and Warn (${why})`);
    }
  },
};

export const admission: Group = {
  defaults: {
    ValidatingWebhook: defaultWebhook,
    MutatingWebhook(webhook) {
      defaultWebhook(webhook);
      webhook.reinvocationPolicy ??= "Never";
    },
    MatchResources: defaultMatching,
    RuleWithOperations: filling({ scope: "*" }),
    NamedRuleWithOperations: filling({ scope: "*" }),
    AdmissionregistrationV1ServiceReference: filling({ port: 443 }),
    ValidatingAdmissionPolicySpec: filling({ failurePolicy: "Fail" }),
  },
  kinds: {
    ValidatingWebhookConfiguration: webhooks,
    MutatingWebhookConfiguration: webhooks,
    ValidatingAdmissionPolicy: policy,
    ValidatingAdmissionPolicyBinding: binding,
  },
};
