import type { Rule } from "../rights.js";

type PolicyRule = {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
};

const VERB_ORDER = ["get", "list", "watch", "create", "update", "patch", "delete"];
const API_VERSION = "rbac.authorization.k8s.io/v1";

export type Account = Readonly<{ name: string; namespace: string; labels: Record<string, string> }>;

/** A role and its binding for the cluster, and for each namespace, where there is any right. */
export function rolesFor(
  rules: readonly Rule[],
  account: Account,
  namespaces?: readonly string[],
): object[] {
  const byScope = new Map<string, Rule[]>();
  for (const rule of rules) {
    const scopes = rule.namespace ? [rule.namespace] : (rule.kind.namespaced && namespaces) || [""];
    for (const scope of scopes) byScope.set(scope, [...(byScope.get(scope) ?? []), rule]);
  }
  const { name, labels } = account;
  const subjects = [{ kind: "ServiceAccount", name, namespace: account.namespace }];
  return [...byScope.keys()].sort().flatMap((scope) => {
    const kind = scope === "" ? "ClusterRole" : "Role";
    const metadata = { name, namespace: scope || undefined, labels };
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind, name };
    return [
      { apiVersion: API_VERSION, kind, metadata, rules: policyRules(byScope.get(scope) ?? []) },
      { apiVersion: API_VERSION, kind: `${kind}Binding`, metadata, roleRef, subjects },
    ];
  });
}

/** One rule for each resource and set of names. */
function policyRules(rules: readonly Rule[]): PolicyRule[] {
  const byTarget = new Map<string, PolicyRule>();
  for (const { kind, subresource, names, verbs } of rules) {
    const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
    const target = [kind.group, resource, names].join(" ");
    const all = new Set([...(byTarget.get(target)?.verbs ?? []), ...verbs]);
    byTarget.set(target, {
      apiGroups: [kind.group],
      resources: [resource],
      resourceNames: names && [...names],
      verbs: [...new Set([...VERB_ORDER.filter((verb) => all.has(verb)), ...all])],
    });
  }
  return [...byTarget].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, rule]) => rule);
}
