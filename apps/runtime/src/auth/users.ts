import { AUTHENTICATED, type User } from "../conventions/request-info.js";

export const ANONYMOUS = "system:anonymous";
const UNAUTHENTICATED = "system:unauthenticated";

/** Adds the group that says whether the user is known. */
export function authenticated(user: User): User {
  const group = user.username === ANONYMOUS ? UNAUTHENTICATED : AUTHENTICATED;
  const hasIt = user.groups.includes(group) || user.groups.includes(UNAUTHENTICATED);
  return hasIt ? user : { ...user, groups: [...user.groups, group] };
}

export function accountUsername(namespace: string, name: string): string {
  return `system:serviceaccount:${namespace}:${name}`;
}

export function accountGroups(namespace: string): string[] {
  return ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];
}

/** The ServiceAccount that a username stands for, if any. */
export function accountOf(username: string): { namespace: string; name: string } | undefined {
  const [, namespace, name] =
    /^system:serviceaccount:([a-z0-9-]+):([a-z0-9.-]+)$/.exec(username) ?? [];
  return namespace && name ? { namespace, name } : undefined;
}
