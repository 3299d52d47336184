// Some clients build their methods from these paths, so each served verb has its operation.
import { apiVersionOf } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { apiPath } from "../conventions/resources.js";
import type { PublishedResource, TypeName } from "../kinds/kind.js";
import { KINDS, META, patchTypes } from "./schemas.js";

export const DEFINITIONS = "#/definitions/";

/** The name of a kind's definition. */
type Lookup = (type: TypeName) => string | undefined;

/** Query parameters and their types. */
type Query = Readonly<Record<string, string>>;

const SELECTING: Query = {
  continue: "string",
  fieldSelector: "string",
  labelSelector: "string",
  limit: "integer",
  resourceVersion: "string",
  resourceVersionMatch: "string",
  timeoutSeconds: "integer",
};
const LISTING: Query = {
  ...SELECTING,
  allowWatchBookmarks: "boolean",
  sendInitialEvents: "boolean",
  watch: "boolean",
};
const WRITING: Query = { dryRun: "string", fieldManager: "string", fieldValidation: "string" };
const DELETING: Query = {
  dryRun: "string",
  gracePeriodSeconds: "integer",
  orphanDependents: "boolean",
  propagationPolicy: "string",
};

type Operation = Readonly<{
  method: string;
  /** The verb in discovery, if it is not the action's name. */
  verb?: string;
  /** How its `operationId` starts. */
  id: string;
  query: Query;
  body?: "object" | "Patch" | "DeleteOptions";
  reply: "object" | "list" | "Status" | "WatchEvent";
}>;

const WATCH: Operation = {
  method: "get",
  verb: "watch",
  id: "watch",
  query: LISTING,
  reply: "WatchEvent",
};
const DELETE = { method: "delete", id: "delete", body: "DeleteOptions", reply: "Status" } as const;
const WRITE = { query: WRITING, body: "object", reply: "object" } as const;

/** By their `x-kubernetes-action`. */
const OPERATIONS = {
  list: { method: "get", id: "list", query: LISTING, reply: "list" },
  post: { ...WRITE, method: "post", verb: "create", id: "create" },
  deletecollection: { ...DELETE, query: { ...SELECTING, ...DELETING } },
  get: { method: "get", id: "read", query: {}, reply: "object" },
  put: { ...WRITE, method: "put", verb: "update", id: "replace" },
  patch: {
    ...WRITE,
    method: "patch",
    id: "patch",
    query: { ...WRITING, force: "boolean" },
    body: "Patch",
  },
  delete: { ...DELETE, query: DELETING },
  watch: WATCH,
  watchlist: WATCH,
} satisfies Record<string, Operation>;

type Action = keyof typeof OPERATIONS;

/** One path. `noun` ends the ids of its operations. */
type Place = Readonly<{
  path: string;
  noun: string;
  actions: readonly Action[];
  type: TypeName;
  verbs: readonly string[];
}>;

export function pathsOf(resource: PublishedResource, lookUp: Lookup): [string, JsonObject][] {
  return placesOf(resource).flatMap((place): [string, JsonObject][] => {
    const operations = place.actions.flatMap((action) => {
      const { method, verb = action }: Operation = OPERATIONS[action];
      if (!place.verbs.includes(verb)) return [];
      return [[method, operationOf(action, place, resource, lookUp)]];
    });
    if (operations.length === 0) return [];
    const parameters = [...place.path.matchAll(/\{(\w+)\}/g)].map(([, name]) => {
      return { name, in: "path", required: true, type: "string", uniqueItems: true };
    });
    const path = apiPath(apiVersionOf(resource)) + place.path;
    return [[path, { ...Object.fromEntries(operations), parameters }]];
  });
}

function placesOf(resource: PublishedResource): Place[] {
  const { group, version, kind, plural, namespaced, verbs } = resource;
  const many = `${namespaced ? "/namespaces/{namespace}" : ""}/${plural}`;
  const one = `${many}/{name}`;
  const noun = namespaced ? `Namespaced${kind}` : kind;
  const place = (path: string, noun: string, ...actions: Action[]): Place => {
    return { path, noun, actions, type: { group, version, kind }, verbs };
  };
  const everywhere = [
    place(`/${plural}`, `${kind}ForAllNamespaces`, "list"),
    place(`/watch/${plural}`, `${kind}ListForAllNamespaces`, "watchlist"),
  ];
  return [
    place(many, noun, "list", "post", "deletecollection"),
    place(one, noun, "get", "put", "patch", "delete"),
    place(`/watch${many}`, `${noun}List`, "watchlist"),
    place(`/watch${one}`, noun, "watch"),
    ...(namespaced ? everywhere : []),
    ...resource.subresources.map(({ name, verbs, type }) => ({
      ...place(`${one}/${name}`, noun + capitalised(name), "get", "put", "patch", "post"),
      verbs,
      ...(type && { type }),
    })),
  ];
}

function operationOf(
  action: Action,
  { noun, type }: Place,
  { group, version, listKind, isCustom }: PublishedResource,
  lookUp: Lookup,
): JsonObject {
  const { id, query, body, reply }: Operation = OPERATIONS[action];
  const schemaOf = (part: string): JsonObject => {
    const isOwn = part === "object" || part === "list";
    const kind = part === "list" ? listKind : type.kind;
    const name = isOwn ? lookUp({ ...type, kind }) : `${META}.${part}`;
    return name ? { $ref: DEFINITIONS + name } : { type: "object" };
  };
  const parameters: JsonObject[] = Object.entries(query).map(([name, type]) => {
    return { name, in: "query", type, uniqueItems: true };
  });
  if (body) {
    const required = body !== "DeleteOptions";
    parameters.unshift({ name: "body", in: "body", required, schema: schemaOf(body) });
  }
  const words = (group.replace(/\.k8s\.io$/, "") || "core").split(/[.-]/);
  const scope = [...words, version].map(capitalised).join("");
  const code = action === "post" ? 201 : 200;
  return {
    operationId: `${id}${scope}${action === "deletecollection" ? "Collection" : ""}${noun}`,
    consumes: body === "Patch" ? patchTypes(isCustom) : ["application/json", "application/yaml"],
    produces: ["application/json"],
    parameters,
    responses: {
      [code]: { description: code === 201 ? "Created" : "OK", schema: schemaOf(reply) },
    },
    "x-kubernetes-action": action,
    [KINDS]: type,
  };
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
