import { jsonEqual } from "@slipway/core";
import type {
  ClusterRole,
  PolicyRule,
  RbacV1Subject,
  RoleBinding,
} from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import { validateSelector } from "../../../validation/labels.js";
import { dnsSubdomain, pathSegment } from "../../../validation/names.js";
import type { Group, Rules } from "../rules.js";

const RBAC = "rbac.authorization.k8s.io";
const COMMON = { name: pathSegment, createsOnReplace: true };

function validateRule(rule: PolicyRule, isNamespaced: boolean, field: Field): void {
  const { verbs, apiGroups, resources, resourceNames, nonResourceURLs: urls } = rule;
  field.at("verbs").present(verbs, "verbs must contain at least one value");
  if (!urls) {
    field.at("apiGroups").present(apiGroups, "resource rules must supply at least one api group");
    field.at("resources").present(resources, "resource rules must supply at least one resource");
    return;
  }
  const place = field.at("nonResourceURLs");
  if (isNamespaced) place.invalid(urls, "namespaced rules cannot apply to non-resource URLs");
  if (apiGroups ?? resources ?? resourceNames) {
    place.invalid(urls, "rules cannot apply to both regular resources and non-resource URLs");
  }
}

const role: Rules<ClusterRole> = {
  ...COMMON,
  validate({ kind, rules, aggregationRule }, root) {
    root.each("rules", rules, (rule, field) => validateRule(rule, kind === "Role", field));
    if (!aggregationRule) return;
    const name = "aggregationRule.clusterRoleSelectors";
    const selectors = aggregationRule.clusterRoleSelectors;
    root
      .at(name)
      .present(
        selectors,
        "at least one clusterRoleSelector required if aggregationRule is non-nil",
      );
    root.each(name, selectors, (selector, field) => {
      if (!field.passes(() => validateSelector(selector, field)))
        field.invalid(null, "invalid label selector.");
    });
  },
};

function validateSubject(subject: RbacV1Subject, isNamespaced: boolean, field: Field): void {
  const { kind, name, apiGroup = "", namespace } = subject;
  field.at("name").present(name);
  if (kind === "ServiceAccount") {
    if (name) field.at("name").follows(name, dnsSubdomain);
    field.at("apiGroup").oneOf(apiGroup, [""]);
    if (!isNamespaced) field.at("namespace").present(namespace);
  } else if (kind === "User" || kind === "Group") {
    field.at("apiGroup").oneOf(apiGroup, [RBAC]);
  } else {
    field.at("kind").notSupported(kind, ["ServiceAccount", "User", "Group"]);
  }
}

const binding: Rules<RoleBinding> = {
  ...COMMON,
  validate({ kind, roleRef, subjects }, root, old) {
    const isNamespaced = kind === "RoleBinding";
    root.at("roleRef.apiGroup").oneOf(roleRef.apiGroup, [RBAC]);
    root
      .at("roleRef.kind")
      .oneOf(roleRef.kind, isNamespaced ? ["Role", "ClusterRole"] : ["ClusterRole"]);
    root.at("roleRef.name").needs(roleRef.name, pathSegment);
    root.each("subjects", subjects, (subject, field) =>
      validateSubject(subject, isNamespaced, field),
    );
    if (old && !jsonEqual(roleRef, old.roleRef))
      root.at("roleRef").invalid(roleRef, "cannot change roleRef");
  },
};

export const rbac: Group = {
  defaults: {
    RoleRef(reference) {
      reference.apiGroup ||= RBAC;
    },
    RbacV1Subject(subject) {
      if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ??= RBAC;
    },
  },
  kinds: { Role: role, ClusterRole: role, RoleBinding: binding, ClusterRoleBinding: binding },
};
