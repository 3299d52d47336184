import type {
  Cluster,
  DiscoveredResource,
  KubeObject,
  ObjectName,
  Resource,
} from "@slipway/client";
import { SlipwayError } from "@slipway/core";
import { notFound } from "../conventions/api-errors.js";
import { qualified } from "../conventions/resources.js";
import { UsageError } from "./exit.js";

/** Takes `KIND NAME` and `KIND/NAME` alike. */
export function splitReference(first: string, second?: string): [kind: string, name?: string] {
  const slash = first.indexOf("/");
  if (slash === -1) return [first, second];
  if (second !== undefined) throw new UsageError("Give KIND/NAME or KIND NAME, not both.");
  return [first.slice(0, slash), first.slice(slash + 1)];
}

/** Finds a resource as kubectl does: by kind, plural or short name, then `.VERSION` and `.GROUP`. */
export async function findResource(cluster: Cluster, text: string): Promise<DiscoveredResource> {
  const [name = "", ...rest] = text.toLowerCase().split(".");
  const suffix = rest.join(".");
  const { resources, failures } = await cluster.discover();
  const candidates = resources.filter(({ group, version }) => {
    return (
      suffix === "" ||
      [group, `${version}.${group}`].some((it) => `${it}.`.startsWith(`${suffix}.`))
    );
  });
  const found =
    candidates.find(({ kind, plural, singular }) =>
      [kind.toLowerCase(), plural, singular].includes(name),
    ) ?? candidates.find(({ shortNames }) => shortNames.includes(name));
  if (found) return found;
  const unknown = [...failures.keys()].join(", ");
  const advice = unknown
    ? `It may be in ${unknown}, which could not be listed.`
    : "Check the spelling, or apply its CRD.";
  throw new SlipwayError("UNKNOWN_KIND", `The target has no kind "${text}". ${advice}`);
}

/** The listable resources of a category such as `all`, each in its preferred version. */
export async function findCategory(cluster: Cluster, text: string): Promise<DiscoveredResource[]> {
  const { resources } = await cluster.discover();
  const members = new Map<string, DiscoveredResource>();
  for (const resource of resources) {
    const key = qualified(resource.plural, resource.group);
    const isMember =
      resource.categories.includes(text.toLowerCase()) && resource.verbs.includes("list");
    if (isMember && !members.has(key)) members.set(key, resource);
  }
  return [...members.values()];
}

export async function getObject(
  cluster: Cluster,
  resource: Resource,
  name: ObjectName,
): Promise<KubeObject> {
  const object = await cluster.get(resource, name);
  if (object) return object;
  const error = notFound(resource, name.name);
  if (resource.namespaced) {
    error.message += ` in the namespace ${name.namespace}. Name another with -n.`;
  }
  throw error;
}
