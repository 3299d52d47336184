/** One kind in one version: enough to address its objects. */
export type Resource = Readonly<{
  /** "" for the core group. */
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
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

/** A name with its API group, as messages have it: `deployments.apps`, `Deployment.apps`, `pods`. */
export function qualified(name: string, group: string): string {
  return group === "" ? name : `${name}.${group}`;
}

/** The path under which a group version is served, such as `/apis/apps/v1`. */
export function apiPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

function builtin(group: string, kind: string, plural: string, namespaced: boolean): Resource {
  return { group, version: "v1", kind, plural, namespaced };
}

// Every cluster serves these, so they need no discovery.
export const CONFIG_MAPS = builtin("", "ConfigMap", "configmaps", true);
export const EVENTS = builtin("", "Event", "events", true);
export const JOBS = builtin("batch", "Job", "jobs", true);
export const NAMESPACES = builtin("", "Namespace", "namespaces", false);
export const CRDS = builtin(
  "apiextensions.k8s.io",
  "CustomResourceDefinition",
  "customresourcedefinitions",
  false,
);

export function isCrd({
  apiVersion,
  kind,
}: Readonly<{ apiVersion: string; kind: string }>): boolean {
  return kind === CRDS.kind && apiVersion.startsWith(`${CRDS.group}/`);
}
