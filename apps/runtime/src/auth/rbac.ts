import { matchesSelector } from "@slipway/bimultimap";
import { ApiError, type KubeObject } from "@slipway/client";
import { forbidden } from "../conventions/api-errors.js";
import { joinErrors } from "../conventions/join-errors.js";
import { MASTERS, type RequestInfo, type User } from "../conventions/request-info.js";
import type {
  ClusterRole,
  PolicyRule,
  RbacV1Subject,
  RoleBinding,
  RoleRef,
} from "../structs/generated/types.js";
import { readSelector } from "../validation/labels.js";
import { json as builtinRoles } from "./generated/roles.js";
import { allows } from "./rules.js";
import { accountUsername } from "./users.js";

export const RBAC_GROUP = "rbac.authorization.k8s.io";
export const RBAC_STORAGES = ["roles", "rolebindings", "clusterroles", "clusterrolebindings"].map(
  (plural) => `${plural}.${RBAC_GROUP}`,
);

export type Verdict = Readonly<{ allowed: boolean; reason?: string }>;

type Grant = Readonly<{
  binding: RoleBinding;
  subject: RbacV1Subject;
  rules: PolicyRule[] | undefined;
}>;

const quote = JSON.stringify;
const idOf = (kind = "", namespace = "", name = ""): string => `${kind}/${namespace}/${name}`;

/** The roles and bindings at one moment. A built-in one counts unless one of its name is stored. */
export class Rbac {
  readonly #roles = new Map<string, ClusterRole>();
  /** By namespace, which is "" for the whole cluster. */
  readonly #bindings = new Map<string, RoleBinding[]>();
  readonly #aggregated = new Map<ClusterRole, PolicyRule[]>();

  constructor(stored: readonly KubeObject[]) {
    const all: KubeObject[] = [...JSON.parse(builtinRoles), ...stored];
    const byId = new Map(
      all.map((it) => [idOf(it.kind, it.metadata.namespace, it.metadata.name), it]),
    );
    for (const [id, object] of byId) {
      const { namespace = "" } = object.metadata;
      if (!object.roleRef) this.#roles.set(id, object as ClusterRole);
      else {
        const bindings = this.#bindings.get(namespace) ?? [];
        bindings.push(object as RoleBinding);
        this.#bindings.set(namespace, bindings);
      }
    }
  }

  decide(info: RequestInfo): Verdict {
    if (info.user.groups.includes(MASTERS)) return { allowed: true };
    const grants = this.#grants(info.user, info.namespace);
    const grant = grants.find(({ rules }) => rules?.some((rule) => allows(rule, info)));
    if (grant) return { allowed: true, reason: `RBAC: allowed by ${describe(grant)}` };
    const error = joinErrors(errorsOf(grants));
    return { allowed: false, reason: error && `RBAC: ${error}` };
  }

  /** What a user's bindings grant in a namespace, and which of their roles are missing. */
  rulesFor(user: User, namespace: string): { rules: PolicyRule[]; errors: string[] } {
    const grants = this.#grants(user, namespace);
    return { rules: grants.flatMap(({ rules }) => rules ?? []), errors: errorsOf(grants) };
  }

  /** Undefined if there is no such role. */
  rulesOf({ kind, name }: RoleRef, namespace: string): PolicyRule[] | undefined {
    const role = this.#roles.get(idOf(kind, kind === "Role" ? namespace : "", name));
    if (!role?.aggregationRule) return role && (role.rules ?? []);
    const rules = this.#aggregated.get(role) ?? this.#aggregate(role);
    this.#aggregated.set(role, rules);
    return rules;
  }

  #aggregate(root: ClusterRole): PolicyRule[] {
    // A set's loop also visits what is added during it, and each role once, so cycles end.
    const members = new Set([root]);
    for (const { aggregationRule } of members) {
      for (const given of aggregationRule?.clusterRoleSelectors ?? []) {
        const selector = readSelector(given);
        for (const role of this.#roles.values()) {
          const isSelected = selector && matchesSelector(selector, role.metadata.labels);
          if (isSelected && role.kind === "ClusterRole") members.add(role);
        }
      }
    }
    return [...members].flatMap((role) => (role.aggregationRule ? [] : (role.rules ?? [])));
  }

  #grants(user: User, namespace: string): Grant[] {
    const grants: Grant[] = [];
    for (const scope of new Set(["", namespace])) {
      for (const binding of this.#bindings.get(scope) ?? []) {
        const subject = binding.subjects?.find((it) => isSubject(user, it, scope));
        if (subject) grants.push({ binding, subject, rules: this.rulesOf(binding.roleRef, scope) });
      }
    }
    return grants;
  }
}

function isSubject(user: User, { kind, name, namespace }: RbacV1Subject, scope: string): boolean {
  if (kind === "Group") return user.groups.includes(name);
  return user.username === (kind === "User" ? name : accountUsername(namespace || scope, name));
}

function describe({ binding: { kind, metadata, roleRef }, subject }: Grant): string {
  const name = [metadata.name, metadata.namespace].filter(Boolean).join("/");
  const isAccount = subject.kind === "ServiceAccount";
  const who = isAccount
    ? `${subject.name}/${subject.namespace || metadata.namespace}`
    : subject.name;
  return `${kind} ${quote(name)} of ${roleRef.kind} ${quote(roleRef.name)} to ${subject.kind} ${quote(who)}`;
}

function errorsOf(grants: readonly Grant[]): string[] {
  const missing = grants.filter(({ rules }) => !rules).map(({ binding }) => binding.roleRef);
  return missing.map(
    ({ kind, name }) => `${kind.toLowerCase()}.${RBAC_GROUP} ${quote(name)} not found`,
  );
}

export function denial(info: RequestInfo, reason: string | undefined): ApiError {
  const { user, verb, group, resource, subresource, namespace, name, path } = info;
  const lead = `User ${quote(user.username)} cannot ${verb}`;
  const tail = reason ? `: ${reason}` : "";
  if (path !== undefined) {
    const message = `forbidden: ${lead} path ${quote(path)}${tail}`;
    return new ApiError({ code: 403, reason: "Forbidden", message, details: {} });
  }
  const what = `resource ${quote(subresource ? `${resource}/${subresource}` : resource)}`;
  const where = namespace ? `in the namespace ${quote(namespace)}` : "at the cluster scope";
  return forbidden(
    { group, plural: resource },
    name,
    `${lead} ${what} in API group ${quote(group)} ${where}${tail}`,
  );
}
