import { splitApiVersion } from "@slipway/client";
import * as builtinKinds from "@slipway/client/kinds";
import { CRD, type Member } from "../objects/member.js";
import type { Fan } from "./fans.js";

const BUILTIN_GROUPS = new Set(Object.values(builtinKinds).map(({ group }) => group));

/** What an operator runs as, its rights, the way to its webhooks, and where it keeps credentials. */
const PARTS_OF_OPERATORS = new Set([
  ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].map((kind) => `${kind}.apps`),
  ...["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"].map(
    (kind) => `${kind}.rbac.authorization.k8s.io`,
  ),
  ...["Pod", "ReplicationController", "ServiceAccount", "Service", "Secret", "ConfigMap"],
]);

/**
 * For removal only. A custom resource may have a finalizer that only its operator removes, and nothing
 * says which workload that is. A CRD counts too, since it takes its resources along.
 */
export function operatorFan<M extends Member>(members: readonly M[]): Fan<M> {
  const isCustom = ({ type, ref }: M) =>
    type === CRD || !BUILTIN_GROUPS.has(splitApiVersion(ref.apiVersion).group);
  return {
    prerequisites: members.filter(({ type }) => PARTS_OF_OPERATORS.has(type)),
    dependents: members.filter(isCustom),
    reason: "backend",
    // Custom resources may wait for each other to go, so none of them may have to go last.
    hubAmong: "prerequisites",
  };
}
