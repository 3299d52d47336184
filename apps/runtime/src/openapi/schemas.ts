// The schemas that both versions of OpenAPI publish, in the form of version 3.
import { isJsonObject, type JsonObject } from "@slipway/core";
import type { ServedResource } from "../kinds/kind.js";
import { json } from "./generated/openapi-schemas.js";

export const REFERENCE = "#/components/schemas/";
export const KINDS = "x-kubernetes-group-version-kind";
export const META = "io.k8s.apimachinery.pkg.apis.meta.v1";

export type Schemas = Record<string, JsonObject>;

let parsed: Schemas | undefined;

/** Documents share these with one another: do not change them. */
export function builtinSchemas(): Schemas {
  parsed ??= JSON.parse(json) as Schemas;
  return parsed;
}

/** Custom kinds take no strategic merge patch. */
export function patchTypes(isCustom: boolean): string[] {
  const common = ["apply-patch+yaml", "json-patch+json", "merge-patch+json"];
  const types = isCustom ? common : [...common, "strategic-merge-patch+json"];
  return types.map((type) => `application/${type}`);
}

/** The schemas of a custom kind and of its list, by their published names. */
export function customSchemas(resource: ServedResource, schema: JsonObject): Schemas {
  const { group, version, kind, listKind } = resource;
  const prefix = [...group.split(".").reverse(), version].join(".");
  const items = { type: "array", items: { $ref: `${REFERENCE}${prefix}.${kind}` } };
  const properties = { ...resourceFields("ListMeta"), items };
  const list = { type: "object", required: ["items"], properties };
  return {
    [`${prefix}.${kind}`]: { ...withResourceFields(schema), [KINDS]: [{ group, kind, version }] },
    [`${prefix}.${listKind}`]: { ...list, [KINDS]: [{ group, kind: listKind, version }] },
  };
}

/** A copy in which the schemas of properties, items and map values are changed. */
export function mapChildren(
  schema: JsonObject,
  change: (child: JsonObject) => JsonObject,
): JsonObject {
  const copy = { ...schema };
  for (const key of ["items", "additionalProperties"]) {
    const child = schema[key];
    if (isJsonObject(child)) copy[key] = change(child);
  }
  if (schema.properties) {
    const properties = Object.entries(schema.properties as Schemas);
    copy.properties = Object.fromEntries(properties.map(([name, child]) => [name, change(child)]));
  }
  return copy;
}

function resourceFields(metadata: "ObjectMeta" | "ListMeta"): JsonObject {
  return {
    apiVersion: { type: "string" },
    kind: { type: "string" },
    metadata: { allOf: [{ $ref: `${REFERENCE}${META}.${metadata}` }] },
  };
}

/** A definition leaves the type and metadata of its objects, and of embedded ones, implicit. */
function withResourceFields(schema: JsonObject, isRoot = true): JsonObject {
  const copy = mapChildren(schema, (child) => withResourceFields(child, false));
  if (isRoot || schema["x-kubernetes-embedded-resource"]) {
    copy.properties = { ...(copy.properties as Schemas), ...resourceFields("ObjectMeta") };
  }
  return copy;
}
