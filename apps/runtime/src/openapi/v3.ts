import { apiVersionOf, type KubeObject, splitApiVersion } from "@slipway/client";
import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { apiPath } from "../conventions/resources.js";
import { builtinResources, customResource } from "../kinds/catalog.js";
import type { ServedResource } from "../kinds/kind.js";
import type { CustomResourceDefinition } from "../structs/generated/types.js";
import {
  builtinSchemas,
  customSchemas,
  KINDS,
  META,
  patchTypes,
  REFERENCE,
  type Schemas,
} from "./schemas.js";

/** Documents share their schemas with one another: do not change them. */
export function builtinOpenApi(apiVersion: string): JsonObject | undefined {
  const resources = builtinResources.filter((resource) => apiVersionOf(resource) === apiVersion);
  if (resources.length === 0) return undefined;
  const { group, version } = splitApiVersion(apiVersion);
  const kinds = new Set(resources.flatMap(({ kind, listKind }) => [kind, listKind]));
  const isServed = (id: JsonValue) =>
    isJsonObject(id) && id.group === group && id.version === version && kinds.has(String(id.kind));
  const schemas = Object.entries(builtinSchemas()).filter(([, schema]) =>
    (schema[KINDS] as JsonValue[] | undefined)?.some(isServed),
  );
  return document(resources, Object.fromEntries(schemas), patchTypes(false));
}

/** The document of those definitions that serve this API version. */
export function customOpenApi(crds: KubeObject[], apiVersion: string): JsonObject {
  const resources: ServedResource[] = [];
  const schemas: Schemas = {};
  for (const crd of crds as CustomResourceDefinition[]) {
    const { group, versions } = crd.spec;
    const version = versions?.find(({ name }) => `${group}/${name}` === apiVersion);
    if (!version?.served) continue;
    const resource = customResource(crd, version);
    resources.push(resource);
    Object.assign(schemas, customSchemas(resource, version.schema?.openAPIV3Schema ?? {}));
  }
  return document(resources, schemas, patchTypes(true));
}

function document(resources: ServedResource[], schemas: Schemas, mediaTypes: string[]): JsonObject {
  const paths = resources.map((resource) => patchPath(resource, mediaTypes));
  addReferenced([paths, schemas], schemas);
  return {
    openapi: "3.0.0",
    info: { title: "Kubernetes", version: "unversioned" },
    paths: Object.fromEntries(paths),
    components: { schemas },
  };
}

/** Clients find a kind's schema, and learn that the server checks fields, from its patch path. */
function patchPath(resource: ServedResource, mediaTypes: string[]): [string, JsonObject] {
  const { group, version, kind, plural, namespaced } = resource;
  const scope = namespaced ? "/namespaces/{namespace}" : "";
  const body = { schema: { $ref: `${REFERENCE}${META}.Patch` } };
  const content = Object.fromEntries(mediaTypes.map((type) => [type, body]));
  const parameter = (name: string, place: "path" | "query") => ({
    name,
    in: place,
    required: place === "path",
    schema: { type: "string" },
  });
  const inPath = namespaced ? ["name", "namespace"] : ["name"];
  const inQuery = ["dryRun", "fieldManager", "fieldValidation"];
  const patch = {
    parameters: inQuery.map((name) => parameter(name, "query")),
    requestBody: { content, required: true },
    responses: { 200: { description: "OK" } },
    "x-kubernetes-action": "patch",
    [KINDS]: { group, version, kind },
  };
  const path = `${apiPath(apiVersionOf(resource))}${scope}/${plural}/{name}`;
  return [path, { parameters: inPath.map((name) => parameter(name, "path")), patch }];
}

function addReferenced(value: JsonValue, schemas: Schemas): void {
  if (typeof value !== "object" || value === null) return;
  if (isJsonObject(value) && typeof value.$ref === "string" && value.$ref.startsWith(REFERENCE)) {
    const name = value.$ref.slice(REFERENCE.length);
    const schema = builtinSchemas()[name];
    if (schema && !(name in schemas)) {
      schemas[name] = schema;
      addReferenced(schema, schemas);
    }
  }
  for (const child of Object.values(value)) addReferenced(child, schemas);
}
