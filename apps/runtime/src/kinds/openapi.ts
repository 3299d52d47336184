import { apiVersionOf, type KubeObject, splitApiVersion } from "@slipway/client";
import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { apiPath } from "../conventions/resources.js";
import { builtinResources, customResource } from "./catalog.js";
import { json } from "./generated/openapi-schemas.js";
import type { CustomResourceDefinition } from "./generated/types.js";
import type { ServedResource } from "./kind.js";

const REFERENCE = "#/components/schemas/";
const KINDS = "x-kubernetes-group-version-kind";
const META = "io.k8s.apimachinery.pkg.apis.meta.v1";

const PATCH_TYPES = ["apply-patch+yaml", "json-patch+json", "merge-patch+json"];
const BUILTIN_PATCH_TYPES = [...PATCH_TYPES, "strategic-merge-patch+json"];

type Schemas = Record<string, JsonObject>;

let parsed: Schemas | undefined;

function builtinSchemas(): Schemas {
  parsed ??= JSON.parse(json) as Schemas;
  return parsed;
}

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
  return document(resources, Object.fromEntries(schemas), BUILTIN_PATCH_TYPES);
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
    const prefix = [...group.split(".").reverse(), version.name].join(".");
    const kindOf = (kind: string) => ({ [KINDS]: [{ group, kind, version: version.name }] });
    const name = `${prefix}.${resource.kind}`;
    const schema = withResourceFields(version.schema?.openAPIV3Schema ?? {}, true);
    resources.push(resource);
    schemas[name] = { ...schema, ...kindOf(resource.kind) };
    schemas[`${prefix}.${resource.listKind}`] = { ...listOf(name), ...kindOf(resource.listKind) };
  }
  return document(resources, schemas, PATCH_TYPES);
}

function resourceFields(metadata: "ObjectMeta" | "ListMeta"): JsonObject {
  return {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: { allOf: [{ $ref: `${REFERENCE}${META}.${metadata}` }] },
  };
}

function listOf(name: string): JsonObject {
  const items = { type: "array", items: { $ref: `${REFERENCE}${name}` } };
  const properties = { ...resourceFields("ListMeta"), items };
  return { type: "object", required: ["items"], properties };
}

/** A definition leaves the type and metadata of its objects, and of embedded ones, implicit. */
function withResourceFields(schema: JsonObject, isRoot = false): JsonObject {
  const copy = { ...schema };
  for (const key of ["items", "additionalProperties"]) {
    const child = schema[key];
    if (isJsonObject(child)) copy[key] = withResourceFields(child);
  }
  if (schema.properties) {
    const properties = Object.entries(schema.properties as Schemas);
    copy.properties = Object.fromEntries(
      properties.map(([name, child]) => [name, withResourceFields(child)]),
    );
  }
  if (isRoot || schema["x-kubernetes-embedded-resource"]) {
    copy.properties = { ...(copy.properties as Schemas), ...resourceFields("ObjectMeta") };
  }
  return copy;
}

function document(resources: ServedResource[], schemas: Schemas, patchTypes: string[]): JsonObject {
  const paths = resources.map((resource) => patchPath(resource, patchTypes));
  addReferenced([paths, schemas], schemas);
  return {
    openapi: "3.0.0",
    info: { title: "Kubernetes", version: "unversioned" },
    paths: Object.fromEntries(paths),
    components: { schemas },
  };
}

/** Clients find a kind's schema, and learn that the server checks fields, from its patch path. */
function patchPath(resource: ServedResource, patchTypes: string[]): [string, JsonObject] {
  const { group, version, kind, plural, namespaced } = resource;
  const scope = namespaced ? "/namespaces/{namespace}" : "";
  const body = { schema: { $ref: `${REFERENCE}${META}.Patch` } };
  const content = Object.fromEntries(patchTypes.map((type) => [`application/${type}`, body]));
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
