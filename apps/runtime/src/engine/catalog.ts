import { apiVersionOf, type KubeObject, type Resource, splitApiVersion } from "@slipway/client";
import { CustomResourceDefinition, Namespace } from "@slipway/client/kinds";
import { qualified } from "../conventions/resources.js";
import { builtinResources, compareVersions, customResources } from "../kinds/catalog.js";
import type { ServedResource } from "../kinds/kind.js";
import { sharedBytes } from "../pool/shared-bytes.js";
import type { CrdOutline, StoredObject } from "./stored-object.js";

export const CRD_STORAGE = qualified(
  CustomResourceDefinition.plural,
  CustomResourceDefinition.group,
);
export const NAMESPACE_STORAGE = Namespace.plural;

/** A CRD as tasks name it. Its bytes are shared, not copied, and read only on a cache miss. */
export type CrdRef = Readonly<{ hash: string; bytes: Uint8Array }>;

/** A served resource, with the CRD that defines it unless it is built in. */
export type Endpoint = Readonly<{ resource: ServedResource; crd?: CrdRef }>;

export function isEstablished({ status }: CrdOutline): boolean {
  const established = status.conditions?.find(({ type }) => type === "Established");
  return established?.status === "True";
}

/** The resources that are served now. */
export class Catalog {
  /** By API version, then by plural. */
  readonly #versions = new Map<string, Map<string, Endpoint>>();
  /** By storage name. A CRD that serves no version still has one here, for the collectors. */
  readonly #storages = new Map<string, Endpoint[]>();

  constructor() {
    for (const resource of builtinResources) this.#add({ resource }, true);
  }

  find(resource: Pick<Resource, "group" | "version" | "plural">): Endpoint | undefined {
    return this.#versions.get(apiVersionOf(resource))?.get(resource.plural);
  }

  findType(apiVersion: string, kind: string): Endpoint | undefined {
    return this.endpointsOf(apiVersion).find(({ resource }) => resource.kind === kind);
  }

  /** Any version of a kind. */
  findKind(group: string, kind: string): Endpoint | undefined {
    for (const endpoints of this.#storages.values()) {
      const found = endpoints.find(
        ({ resource }) => resource.kind === kind && resource.group === group,
      );
      if (found) return found;
    }
    return undefined;
  }

  /** Built-in groups come first, and within a group the preferred version. */
  apiVersions(): string[] {
    const served = [...this.#versions.keys()].map(splitApiVersion);
    const groups = [...new Set(served.map(({ group }) => group))];
    const byGroup = (a: { group: string }, b: { group: string }): number =>
      groups.indexOf(a.group) - groups.indexOf(b.group);
    served.sort((a, b) => byGroup(a, b) || compareVersions(a.version, b.version));
    return served.map(apiVersionOf);
  }

  endpointsOf(apiVersion: string): Endpoint[] {
    return [...(this.#versions.get(apiVersion)?.values() ?? [])];
  }

  /** The endpoint, and then the others that show the same objects. */
  equivalents(endpoint: Endpoint): Endpoint[] {
    const all = this.#storages.get(endpoint.resource.storage) ?? [];
    return [endpoint, ...all.filter((it) => it !== endpoint)];
  }

  /** Some way to reach the objects of a storage, preferring one that needs no conversion. */
  forStorage(storage: string): Endpoint | undefined {
    const endpoints = this.#storages.get(storage);
    const native = endpoints?.find(({ resource }) => apiVersionOf(resource) === resource.storedAs);
    return native ?? endpoints?.[0];
  }

  /** Stops serving a built-in API version. What is stored in it stays. */
  withhold(apiVersion: string): void {
    this.#versions.delete(apiVersion);
  }

  /** Follows a CRD, whose name is its storage's. Returns whether its endpoints were replaced. */
  define(name: string, crd: StoredObject | undefined): boolean {
    const before = this.#storages.get(name) ?? [];
    // A CRD cannot take over a built-in resource.
    if (before.some((endpoint) => !endpoint.crd)) return false;
    const outline = crd?.outline && isEstablished(crd.outline) ? crd.outline : undefined;
    const served = outline ? resourcesOf(name, outline) : [];
    const resources = served.length > 0 || !outline ? served : unservedResources(name, outline);
    const describe = (list: readonly ServedResource[]): string => JSON.stringify(list);
    const isSame =
      before[0]?.crd?.hash === outline?.hash &&
      describe(before.map(({ resource }) => resource)) === describe(resources);
    if (isSame) return false;

    for (const { resource } of before) this.#remove(resource);
    if (!crd || !outline) return true;
    const shared = { hash: outline.hash, bytes: sharedBytes(crd.json) };
    for (const resource of resources) this.#add({ resource, crd: shared }, served.length > 0);
    return true;
  }

  #add(endpoint: Endpoint, isServed: boolean): void {
    const { resource } = endpoint;
    this.#storages.set(resource.storage, [
      ...(this.#storages.get(resource.storage) ?? []),
      endpoint,
    ]);
    if (!isServed) return;
    const endpoints = this.#versions.get(apiVersionOf(resource)) ?? new Map();
    this.#versions.set(apiVersionOf(resource), endpoints.set(resource.plural, endpoint));
  }

  #remove(resource: ServedResource): void {
    this.#storages.delete(resource.storage);
    const endpoints = this.#versions.get(apiVersionOf(resource));
    endpoints?.delete(resource.plural);
    if (endpoints?.size === 0) this.#versions.delete(apiVersionOf(resource));
  }
}

function resourcesOf(name: string, { spec, status }: CrdOutline): ServedResource[] {
  const crd: KubeObject = {
    apiVersion: apiVersionOf(CustomResourceDefinition),
    kind: CustomResourceDefinition.kind,
    metadata: { name },
    spec: { ...spec, names: status.acceptedNames ?? spec.names },
  };
  return customResources(crd);
}

function unservedResources(name: string, outline: CrdOutline): ServedResource[] {
  const versions = outline.spec.versions.map((version) => ({ ...version, served: true }));
  return resourcesOf(name, { ...outline, spec: { ...outline.spec, versions } });
}
