import { messageOf } from "@slipway/core";
import type { CallOptions, Discovery } from "../cluster.js";
import {
  apiVersionOf,
  type DiscoveredResource,
  type Resource,
  splitApiVersion,
} from "../resource.js";
import { apiPath } from "./paths.js";
import type { Transport } from "./transport.js";

/** Asks for everything in one reply. A server that cannot gives its plain list of versions. */
const AGGREGATED =
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

type Names = { verbs?: string[]; shortNames?: string[]; categories?: string[] };

type AggregatedVersion = {
  version: string;
  freshness?: string;
  resources?: (Names & {
    resource: string;
    singularResource?: string;
    scope: string;
    responseKind?: { kind: string };
  })[];
};

type Root = {
  items?: { metadata?: { name?: string }; versions?: AggregatedVersion[] }[];
  versions?: string[];
  groups?: { versions: { groupVersion: string }[] }[];
};

type ResourceList = {
  resources?: (Names & {
    name: string;
    singularName?: string;
    kind: string;
    namespaced: boolean;
  })[];
};

/** What one API version serves, or why that is not known. */
type Listing = Readonly<{ apiVersion: string; resources: DiscoveredResource[]; failure?: string }>;

export async function discover(transport: Transport, options: CallOptions): Promise<Discovery> {
  const roots = await Promise.all(
    ["/api", "/apis"].map((path) => transport.json<Root>({ ...options, path, accept: AGGREGATED })),
  );
  const listings = await Promise.all(
    roots.flatMap(({ items = [], versions = [], groups = [] }) => {
      const aggregated = items.flatMap(({ metadata, versions: served = [] }) =>
        served.map((version) => fromAggregated(metadata?.name ?? "", version)),
      );
      const grouped = groups.flatMap((group) => group.versions.map((it) => it.groupVersion));
      const listed = [...versions, ...grouped].map((it) => listVersion(transport, it, options));
      return [...aggregated, ...listed];
    }),
  );
  const failures = listings.flatMap(({ apiVersion, failure }) =>
    failure ? [[apiVersion, failure] as const] : [],
  );
  return { resources: listings.flatMap(({ resources }) => resources), failures: new Map(failures) };
}

/** Whether the server lists the resource. */
export async function isServed(transport: Transport, resource: Resource, options?: CallOptions) {
  const { parent, plural } = resource;
  const path = apiPath(apiVersionOf(parent ?? resource));
  const listed = await transport.json<ResourceList>({ ...options, path });
  const wanted = parent ? `${parent.plural}/${plural}` : plural;
  return listed.resources?.some(({ name }) => name === wanted) ?? false;
}

function namesOf({ verbs, shortNames, categories }: Names) {
  return { verbs: verbs ?? [], shortNames: shortNames ?? [], categories: categories ?? [] };
}

function fromAggregated(group: string, served: AggregatedVersion): Listing {
  const { version, freshness, resources = [] } = served;
  const apiVersion = apiVersionOf({ group, version });
  if (freshness === "Stale") {
    return { apiVersion, resources: [], failure: "the service behind it is not answering" };
  }
  const described = resources.map((item) => ({
    group,
    version,
    kind: item.responseKind?.kind ?? "",
    plural: item.resource,
    singular: item.singularResource ?? "",
    namespaced: item.scope === "Namespaced",
    ...namesOf(item),
  }));
  return { apiVersion, resources: described.filter(({ kind }) => kind !== "") };
}

async function listVersion(
  transport: Transport,
  apiVersion: string,
  options: CallOptions,
): Promise<Listing> {
  try {
    const call = { ...options, path: apiPath(apiVersion), waitsForBackends: false };
    const { resources = [] } = await transport.json<ResourceList>(call);
    const described = resources.map((item) => ({
      ...splitApiVersion(apiVersion),
      kind: item.kind,
      plural: item.name,
      singular: item.singularName ?? "",
      namespaced: item.namespaced,
      ...namesOf(item),
    }));
    return { apiVersion, resources: described.filter(({ plural }) => !plural.includes("/")) };
  } catch (error) {
    options.signal?.throwIfAborted();
    return { apiVersion, resources: [], failure: messageOf(error) };
  }
}
