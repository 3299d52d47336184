// Every group, version and resource in one reply, in place of a request for each version.
import { apiVersionOf, splitApiVersion } from "@slipway/client";
import type { Engine } from "../../engine/engine.js";
import { publishedResources, publishedVersions } from "../../engine/read/published.js";
import type { PublishedResource, TypeName } from "../../kinds/kind.js";

export const AGGREGATED_TYPE =
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

function describe(resource: PublishedResource): object {
  const { isCustom, shortNames, categories } = resource;
  // For a built-in kind, Kubernetes leaves out a group and version that are the resource's own.
  const responseKind = ({ group, version, kind }: TypeName): TypeName =>
    isCustom || apiVersionOf({ group, version }) !== apiVersionOf(resource)
      ? { group, version, kind }
      : { group: "", version: "", kind };
  const subresources = resource.subresources.map(({ name, type = resource, verbs }) => {
    return { subresource: name, responseKind: responseKind(type), verbs };
  });
  return {
    resource: resource.plural,
    responseKind: responseKind(resource),
    scope: resource.namespaced ? "Namespaced" : "Cluster",
    singularResource: resource.singular,
    verbs: resource.verbs,
    ...(shortNames.length > 0 && { shortNames }),
    ...(categories.length > 0 && { categories }),
    ...(subresources.length > 0 && { subresources }),
  };
}

/** `/api` has the core group, and `/apis` all the others. */
export function aggregatedDiscovery({ catalog, hooks }: Engine, isCore: boolean): object {
  const groups = new Map<string, object[]>();
  for (const apiVersion of publishedVersions(catalog)) {
    const { group, version } = splitApiVersion(apiVersion);
    if (isCore !== (group === "")) continue;
    const resources = publishedResources(catalog, apiVersion, hooks.hasKubelets).map(describe);
    groups.set(group, [...(groups.get(group) ?? []), { version, resources, freshness: "Current" }]);
  }
  const items = [...groups].map(([name, versions]) => ({
    metadata: name ? { name } : {},
    versions,
  }));
  return {
    kind: "APIGroupDiscoveryList",
    apiVersion: "apidiscovery.k8s.io/v2",
    metadata: {},
    items,
  };
}
