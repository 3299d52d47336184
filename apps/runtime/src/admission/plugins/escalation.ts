// Nobody may grant what they do not hold, unless they may `escalate` or `bind` that role.
import { jsonEqual } from "@slipway/core";
import { RBAC_GROUP } from "../../auth/rbac.js";
import { missingRights } from "../../auth/rules.js";
import { notFound } from "../../conventions/api-errors.js";
import { MASTERS, NO_RESOURCE } from "../../conventions/request-info.js";
import type { ClusterRole, PolicyRule, RoleBinding } from "../../structs/generated/types.js";
import type { Facts } from "../attributes.js";
import { CREATE_OR_UPDATE, type Plugin, type PluginContext } from "./plugin.js";

const EVERYTHING: PolicyRule[] = [
  { verbs: ["*"], apiGroups: ["*"], resources: ["*"] },
  { verbs: ["*"], nonResourceURLs: ["*"] },
];

const COMMON = {
  operations: CREATE_OR_UPDATE,
  readsRoles: true,
  isIdle: ({ facts }: { facts: Facts }) => facts.user.groups.includes(MASTERS),
};

/** A collector must be able to release a role that it could not have written. */
function changesOnlyOwnership(
  object: ClusterRole | RoleBinding,
  old: typeof object | undefined,
): boolean {
  const essence = ({ metadata: { labels = {}, annotations = {} }, ...rest }: typeof object) => ({
    ...rest,
    labels,
    annotations,
  });
  return old !== undefined && jsonEqual(essence(object), essence(old));
}

function may<T>(
  verb: string,
  resource: string,
  name: string,
  { user, namespace, roles }: PluginContext<T>,
): boolean {
  return roles().decide({
    ...NO_RESOURCE,
    user,
    verb,
    group: RBAC_GROUP,
    resource,
    namespace,
    name,
  }).allowed;
}

function refuseUnlessHeld<T>(
  wanted: PolicyRule[],
  { user, namespace, roles, refuse }: PluginContext<T>,
): void {
  const { rules, errors } = roles().rulesFor(user, namespace);
  const missing = missingRights(rules, wanted);
  if (missing.length === 0) return;
  const groups = user.groups.map((it) => JSON.stringify(it)).join(" ");
  const lead = `user ${JSON.stringify(user.username)} (groups=[${groups}]) is attempting to grant RBAC permissions not currently held`;
  const tail = errors.length > 0 ? `; resolution errors: [${errors.join(", ")}]` : "";
  throw refuse(`${lead}:\n${missing.join("\n")}${tail}`);
}

export const roleEscalation: Plugin<ClusterRole> = {
  ...COMMON,
  storages: [`roles.${RBAC_GROUP}`, `clusterroles.${RBAC_GROUP}`],
  validate(role, context) {
    const { old, versions, user, roles, refuse } = context;
    if (changesOnlyOwnership(role, old)) return;
    if (may("escalate", versions[0].plural, old?.metadata.name ?? "", context)) return;
    refuseUnlessHeld(role.rules ?? [], context);
    const aggregates = [role, old].some((it) => it?.aggregationRule?.clusterRoleSelectors);
    if (aggregates && missingRights(roles().rulesFor(user, "").rules, EVERYTHING).length > 0) {
      throw refuse("must have cluster-admin privileges to use the aggregationRule");
    }
  },
};

export const bindingEscalation: Plugin<RoleBinding> = {
  ...COMMON,
  storages: [`rolebindings.${RBAC_GROUP}`, `clusterrolebindings.${RBAC_GROUP}`],
  validate(binding, context) {
    const { roleRef } = binding;
    if (changesOnlyOwnership(binding, context.old)) return;
    if (may("bind", `${roleRef.kind.toLowerCase()}s`, roleRef.name, context)) return;
    const rules = context.roles().rulesOf(roleRef, context.namespace);
    // Kubernetes names the request's resource here, though it is the role that is missing.
    if (!rules) throw notFound(context.versions[0], roleRef.name);
    refuseUnlessHeld(rules, context);
  },
};
