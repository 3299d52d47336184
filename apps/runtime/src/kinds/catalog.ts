// The main thread loads this file, so it must stay clear of the big tables and of libraries.

import { apiVersionOf, type KubeObject, splitApiVersion } from "@slipway/client";
import { qualified } from "../conventions/resources.js";
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionVersion,
} from "../structs/generated/types.js";
import { json } from "./generated/resources.js";
import type { ServedResource } from "./kind.js";

const referenceFields = (name: string) =>
  ["kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"].map(
    (field) => `${name}.${field}`,
  );

const SELECTABLE_FIELDS: Record<string, string[]> = {
  events: [...referenceFields("involvedObject"), "reason", "reportingComponent", "source", "type"],
  "events.events.k8s.io": [
    ...referenceFields("regarding"),
    "reason",
    "reportingController",
    "type",
  ],
  namespaces: ["status.phase"],
  nodes: ["spec.unschedulable"],
  pods: [
    "spec.nodeName",
    "spec.restartPolicy",
    "spec.schedulerName",
    "spec.serviceAccountName",
    "spec.hostNetwork",
    "status.phase",
    "status.podIP",
    "status.nominatedNodeName",
  ],
  replicationcontrollers: ["status.replicas"],
  secrets: ["type"],
  services: ["spec.clusterIP", "spec.type"],
  "jobs.batch": ["status.successful"],
  "certificatesigningrequests.certificates.k8s.io": ["spec.signerName"],
  "resourceslices.resource.k8s.io": ["spec.nodeName", "spec.driver"],
};

const DIFFERENCES: Record<string, Partial<ServedResource>> = {
  "events.k8s.io/v1 Event": { storage: "events", storedAs: "v1" },
  "autoscaling/v1 HorizontalPodAutoscaler": { storedAs: "autoscaling/v2" },
  "v1 Endpoints": {
    warning: "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice",
  },
};

type Generated = Omit<
  ServedResource,
  "group" | "version" | "kind" | "listKind" | "storage" | "storedAs" | "selectableFields"
>;

/** Every built-in resource that stores objects, in the order of a real server's discovery. */
export const builtinResources: readonly ServedResource[] = Object.entries<Generated>(
  JSON.parse(json),
).map(([id, generated]) => {
  const [apiVersion = "", kind = ""] = id.split(" ");
  const { group, version } = splitApiVersion(apiVersion);
  const storage = qualified(generated.plural, group);
  return {
    ...generated,
    group,
    version,
    kind,
    listKind: `${kind}List`,
    storage,
    storedAs: apiVersion,
    selectableFields: SELECTABLE_FIELDS[storage] ?? [],
    ...DIFFERENCES[id],
  };
});

const VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];

/** The served versions of a definition, the preferred one first. */
export function customResources(crd: KubeObject): ServedResource[] {
  const definition = crd as CustomResourceDefinition;
  return (definition.spec.versions ?? [])
    .filter(({ served }) => served)
    .sort((a, b) => compareVersions(a.name, b.name))
    .map((version) => customResource(definition, version));
}

export function customResource(
  { spec: { group, names, scope, versions } }: CustomResourceDefinition,
  version: CustomResourceDefinitionVersion,
): ServedResource {
  const stored = versions?.find(({ storage }) => storage) ?? version;
  const resource = { group, version: version.name, kind: names.kind, plural: names.plural };
  return {
    ...resource,
    namespaced: scope === "Namespaced",
    singular: names.singular ?? names.kind.toLowerCase(),
    shortNames: names.shortNames ?? [],
    categories: names.categories ?? [],
    verbs: VERBS,
    listKind: names.listKind ?? `${names.kind}List`,
    storage: qualified(names.plural, group),
    storedAs: `${group}/${stored.name}`,
    hasStatus: version.subresources?.status !== undefined,
    hasScale: version.subresources?.scale !== undefined,
    selectableFields: (version.selectableFields ?? []).map(({ jsonPath }) => jsonPath.slice(1)),
    ...(version.deprecated && {
      warning: version.deprecationWarning ?? deprecation(resource, versions ?? []),
    }),
  };
}

function deprecation(
  resource: Pick<ServedResource, "group" | "version" | "kind">,
  versions: readonly CustomResourceDefinitionVersion[],
): string {
  const [successor] = versions
    .filter(({ served, deprecated }) => served && !deprecated)
    .map(({ name }) => name)
    .filter((name) => compareVersions(name, resource.version) < 0)
    .sort(compareVersions);
  const advice = successor ? `; use ${resource.group}/${successor} ${resource.kind}` : "";
  return `${apiVersionOf(resource)} ${resource.kind} is deprecated${advice}`;
}

/** Stable, then beta, then alpha, each with the highest numbers first; then other names, A to Z. */
export function compareVersions(a: string, b: string): number {
  const [rankA, rankB] = [rank(a), rank(b)];
  const difference = rankB.map((part, index) => part - (rankA[index] ?? 0)).find(Boolean);
  return difference ?? (a < b ? -1 : Number(a > b));
}

function rank(version: string): number[] {
  const parts = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version);
  if (!parts) return [-1, 0, 0];
  const [, major, stage = "stable", minor = 0] = parts;
  return [["alpha", "beta", "stable"].indexOf(stage), Number(major), Number(minor)];
}
