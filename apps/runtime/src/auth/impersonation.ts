import { badRequest } from "../conventions/api-errors.js";
import { NO_RESOURCE, type RequestInfo, type User } from "../conventions/request-info.js";
import type { Access } from "../engine/hooks.js";
import { accountGroups, accountOf, authenticated } from "./users.js";

const GROUP = "authentication.k8s.io";

/** The wanted user, if the real one may impersonate every part of them. */
export function impersonate(user: User, wanted: User, access: Pick<Access, "authorize">): User {
  const { username, uid, groups, extra = {} } = wanted;
  if (username === "")
    throw badRequest("requested a group, uid or extra without impersonating a user");
  const account = accountOf(username);
  const parts: Partial<RequestInfo>[] = [
    account ? { resource: "serviceaccounts", ...account } : { resource: "users", name: username },
    ...groups.map((name) => ({ resource: "groups", name })),
    ...Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((name) => ({ group: GROUP, resource: "userextras", subresource, name })),
    ),
    ...(uid ? [{ group: GROUP, resource: "uids", name: uid }] : []),
  ];
  for (const part of parts)
    access.authorize({ ...NO_RESOURCE, ...part, user, verb: "impersonate" });
  const implied = account && groups.length === 0 ? accountGroups(account.namespace) : groups;
  return authenticated({ ...wanted, groups: implied });
}
