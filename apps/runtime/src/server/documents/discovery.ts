import { createHash } from "node:crypto";
import { apiVersionOf, splitApiVersion } from "@slipway/client";
import { apiPath } from "../../conventions/resources.js";
import type { Catalog } from "../../engine/catalog.js";
import type { Engine } from "../../engine/engine.js";
import { publishedResources, publishedVersions } from "../../engine/read/published.js";
import type { PublishedResource } from "../../kinds/kind.js";

export const VERSION_INFO = {
  major: "1",
  minor: "34",
  emulationMajor: "1",
  emulationMinor: "34",
  gitVersion: "v1.34.3+slipway",
  gitTreeState: "clean",
  compiler: "node",
  platform: `${process.platform}/${process.arch}`,
};

function apiGroups(catalog: Catalog) {
  const served = publishedVersions(catalog).map(splitApiVersion);
  const names = new Set(served.map(({ group }) => group).filter(Boolean));
  return [...names].map((name) => {
    const versions = served
      .filter(({ group }) => group === name)
      .map(({ version }) => ({ groupVersion: `${name}/${version}`, version }));
    return { name, versions, preferredVersion: versions[0] };
  });
}

/** Changes when the storage version does, which is all that clients may assume. */
function storageVersionHash(storedAs: string, kind: string): string {
  const digest = createHash("sha256").update(
    `${storedAs.includes("/") ? "" : "/"}${storedAs}/${kind}`,
  );
  return digest.digest().subarray(0, 8).toString("base64");
}

function describe(resource: PublishedResource): object[] {
  const { plural, singular, namespaced, kind, verbs, shortNames, categories, storedAs } = resource;
  const main = {
    name: plural,
    singularName: singular,
    namespaced,
    kind,
    verbs,
    ...(shortNames.length > 0 && { shortNames }),
    ...(categories.length > 0 && { categories }),
    storageVersionHash: storedAs && storageVersionHash(storedAs, kind),
  };
  const subresources = resource.subresources.map(({ name, verbs, type }) => ({
    name: `${plural}/${name}`,
    singularName: "",
    namespaced,
    ...(type && apiVersionOf(type) !== apiVersionOf(resource)
      ? type
      : { kind: type?.kind ?? kind }),
    verbs,
  }));
  return [main, ...subresources];
}

function resourceList({ catalog, hooks }: Engine, groupVersion: string): object | undefined {
  const resources = publishedResources(catalog, groupVersion, hooks.hasKubelets).flatMap(describe);
  if (resources.length === 0) return undefined;
  return { kind: "APIResourceList", apiVersion: "v1", groupVersion, resources };
}

/** The discovery document at a path, if there is one. */
export function discoveryDocument(engine: Engine, path: string): object | undefined {
  const { catalog } = engine;
  const [root, ...rest] = path.split("/").filter(Boolean);
  if (root === "api" && rest.length === 0) {
    return { kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs: [] };
  }
  if (rest.length === 0) {
    return { kind: "APIGroupList", apiVersion: "v1", groups: apiGroups(catalog) };
  }
  if (root === "api" || rest.length > 1) return resourceList(engine, rest.join("/"));
  const group = apiGroups(catalog).find(({ name }) => name === rest[0]);
  return group && { kind: "APIGroup", apiVersion: "v1", ...group };
}

export function openApiIndex(catalog: Catalog): object {
  const paths = catalog.apiVersions().map((apiVersion) => {
    const path = apiPath(apiVersion);
    return [path.slice(1), { serverRelativeURL: `/openapi/v3${path}` }];
  });
  return { paths: Object.fromEntries(paths) };
}
