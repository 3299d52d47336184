/** Who is asking, in the shape of the API's `UserInfo`. */
export type User = Readonly<{
  username: string;
  uid?: string;
  groups: string[];
  extra?: Record<string, string[]>;
}>;

/** What is asked, and by whom. Whatever does not apply is "". */
export type RequestInfo = Readonly<{
  user: User;
  verb: string;
  group: string;
  /** The plural. */
  resource: string;
  subresource: string;
  namespace: string;
  name: string;
  /** Present only if the request is not about a resource. */
  path?: string;
}>;

export const NO_RESOURCE = { group: "", resource: "", subresource: "", namespace: "", name: "" };

/** Its members may do anything, whatever the roles say. */
export const MASTERS = "system:masters";
export const AUTHENTICATED = "system:authenticated";

export const ADMIN: User = { username: "admin", groups: [MASTERS, AUTHENTICATED] };

/** The author of the engine's own writes. */
export const SYSTEM: User = { username: "system:apiserver", groups: [MASTERS, AUTHENTICATED] };
