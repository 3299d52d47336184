// Their expressions are compiled by the admission plugin `policy-checks.ts`.

import { RESERVED_WORDS } from "../../../../cel/types.js";
import type {
  AuditAnnotation,
  ParamKind,
  ParamRef,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
  Validation,
  Variable,
} from "../../../../structs/generated/types.js";
import type { Field } from "../../../../validation/field.js";
import { validateSelector } from "../../../../validation/labels.js";
import {
  dns1035Label,
  dnsSubdomain,
  kindName,
  pathSegment,
  qualifiedName,
} from "../../../../validation/names.js";
import { countsSpec, filling, type Group, IGNORES_METADATA, type Rules } from "../../rules.js";
import {
  defaultMatching,
  FAILURE_POLICIES,
  validateConditions,
  validateMatching,
} from "./request-matching.js";

const COMMON = { replaceNeedsVersion: true, allowsBareFinalizers: true };
const REASONS = ["Forbidden", "Invalid", "RequestEntityTooLarge"];
const MAX_AUDIT_ANNOTATIONS = 20;
const MAX_AUDIT_EXPRESSION_BYTES = 5 * 1024;

function validateParamKind({ apiVersion, kind }: ParamKind, field: Field): void {
  const place = field.at("apiVersion");
  const [version = "", group, extra] = (apiVersion ?? "").split("/").reverse();
  if (!apiVersion) place.required();
  else if (extra !== undefined)
    place.invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
  else {
    if (group) place.follows(group, dnsSubdomain);
    if (version) place.follows(version, dns1035Label);
    else place.invalid(apiVersion, "version must be specified");
  }
  field.at("kind").needs(kind, kindName);
}

function validateVariable({ name, expression }: Variable, field: Field): void {
  if (!name.trim()) field.at("name").required("name is not specified");
  else if (!/^[_a-z]\w*$/i.test(name) || RESERVED_WORDS.has(name))
    field.at("name").invalid(name, "must be a valid CEL identifier");
  field.at("expression").present(expression.trim(), "expression is not specified");
}

function validateValidation(validation: Validation, field: Field): void {
  field.at("expression").present(validation.expression.trim(), "expression is not specified");
  for (const name of ["messageExpression", "message"] as const) {
    if (validation[name]?.trim() === "")
      field.at(name).invalid(validation[name], "must be non-empty if specified");
  }
  if (/[\n\r]/.test(validation.message?.trim() ?? ""))
    field.at("message").invalid(validation.message, "must not contain line breaks");
  field.at("reason").oneOf(validation.reason, REASONS);
}

function validateAuditAnnotations(list: AuditAnnotation[], policy: string, field: Field): void {
  const keys = new Set<string>();
  if (list.length > MAX_AUDIT_ANNOTATIONS) {
    const detail = `must not have more than ${MAX_AUDIT_ANNOTATIONS} auditAnnotations`;
    field.at("auditAnnotations").invalid(list, detail);
  }
  field.each("auditAnnotations", list, ({ key, valueExpression }, item) => {
    const [source, place] = [valueExpression.trim(), item.at("valueExpression")];
    item.at("key").follows(`${policy}/${key}`, qualifiedName);
    place.present(source, "valueExpression is not specified");
    if (Buffer.byteLength(source) > MAX_AUDIT_EXPRESSION_BYTES)
      place.required(`must not exceed ${MAX_AUDIT_EXPRESSION_BYTES} bytes in length`);
    item.at("key").unique(key, keys);
  });
}

function validateParamRef(reference: ParamRef, field: Field): void {
  const { name, selector, parameterNotFoundAction: action } = reference;
  field.at("name").follows(name, pathSegment);
  validateSelector(selector, field.at("selector"));
  if (name && selector)
    field.forbidsAll(reference, ["name", "selector"], "name and selector are mutually exclusive");
  if (!name && !selector) field.required("one of name or selector must be specified");
  field.at("parameterNotFoundAction").needsOneOf(action, ["Deny", "Allow"]);
}

const policy: Rules<ValidatingAdmissionPolicy> = {
  ...COMMON,
  ...countsSpec,
  statusIgnores: IGNORES_METADATA,
  validate({ metadata, spec }, root) {
    const field = root.at("spec");
    field.at("failurePolicy").oneOf(spec.failurePolicy, FAILURE_POLICIES);
    field.ifSet("paramKind", spec.paramKind, validateParamKind);
    if (!spec.matchConstraints) field.at("matchConstraints").required();
    field.ifSet("matchConstraints", spec.matchConstraints, (match, place) => {
      validateMatching(match, place);
      place.at("resourceRules").present(match.resourceRules);
    });
    validateConditions(spec.matchConditions, field);
    field.each("variables", spec.variables, validateVariable);
    if (!spec.validations && !spec.auditAnnotations) {
      for (const name of ["validations", "auditAnnotations"])
        field.at(name).required("validations or auditAnnotations must contain at least one item");
    }
    field.each("validations", spec.validations, validateValidation);
    validateAuditAnnotations(spec.auditAnnotations ?? [], metadata.name ?? "", field);
  },
};

const binding: Rules<ValidatingAdmissionPolicyBinding> = {
  ...COMMON,
  ...countsSpec,
  validate({ spec }, root) {
    const field = root.at("spec");
    const actions = spec.validationActions;
    field.at("policyName").needs(spec.policyName, dnsSubdomain);
    field.ifSet("paramRef", spec.paramRef, validateParamRef);
    field.ifSet("matchResources", spec.matchResources, validateMatching);
    field.at("validationActions").present(actions, "at least one validation action is required");
    const seen = new Set<string>();
    field.each("validationActions", actions, (action, item) => {
      item.oneOf(action, ["Audit", "Deny", "Warn"]);
      item.unique(action, seen);
    });
    if (actions?.includes("Deny") && actions.includes("Warn")) {
      const why =
        "repeating the same validation failure information in the API response and headers serves no purpose";
      field
        .at("validationActions")
        .invalid(actions, `must not contain both Deny and Warn (${why})`);
    }
  },
};

export const policies: Group = {
  defaults: {
    MatchResources: defaultMatching,
    NamedRuleWithOperations: filling({ scope: "*" }),
    ValidatingAdmissionPolicySpec: filling({ failurePolicy: "Fail" }),
  },
  kinds: { ValidatingAdmissionPolicy: policy, ValidatingAdmissionPolicyBinding: binding },
};
