/** One kind in one version: enough to address its objects. */
export type Resource = Readonly<{
  /** "" for the core group. */
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Set for a subresource of another kind than its parent. `plural` is then its name: `scale`. */
  parent?: Resource;
}>;

/** A resource as discovery lists it. */
export type DiscoveredResource = Resource &
  Readonly<{
    singular: string;
    shortNames: readonly string[];
    categories: readonly string[];
    verbs: readonly string[];
  }>;

export function apiVersionOf({ group, version }: Pick<Resource, "group" | "version">): string {
  return group === "" ? version : `${group}/${version}`;
}

/** The core group is "". */
export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}
