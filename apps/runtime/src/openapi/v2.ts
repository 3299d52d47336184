import { apiVersionOf, type KubeObject } from "@slipway/client";
import type { JsonObject } from "@slipway/core";
import { customResource } from "../kinds/catalog.js";
import type { PublishedResource, TypeName } from "../kinds/kind.js";
import type { CustomResourceDefinition } from "../structs/generated/types.js";
import {
  builtinSchemas,
  customSchemas,
  KINDS,
  mapChildren,
  REFERENCE,
  type Schemas,
} from "./schemas.js";
import { DEFINITIONS, pathsOf } from "./v2-paths.js";

const PRESERVES = "x-kubernetes-preserve-unknown-fields";

/** The one document that describes every served resource. */
export function openApiV2(
  resources: readonly PublishedResource[],
  crds: readonly KubeObject[],
  serverVersion: string,
): JsonObject {
  const builtin = Object.entries(builtinSchemas()).map(([name, it]) => [name, downgrade(it)]);
  const custom = (crds as CustomResourceDefinition[]).flatMap(customDefinitions);
  // A CRD in a group such as `v1.api.k8s.io` must not replace a built-in definition.
  const definitions: Schemas = Object.fromEntries([...custom, ...builtin]);

  const idOf = (type: TypeName) => `${apiVersionOf(type)} ${type.kind}`;
  const names = new Map<string, string>();
  for (const [name, schema] of Object.entries(definitions)) {
    for (const type of (schema[KINDS] ?? []) as TypeName[]) names.set(idOf(type), name);
  }
  const paths = resources.flatMap((it) => pathsOf(it, (type) => names.get(idOf(type))));
  return {
    swagger: "2.0",
    info: { title: "Kubernetes", version: serverVersion },
    paths: Object.fromEntries(paths),
    definitions,
  };
}

function customDefinitions(crd: CustomResourceDefinition): [string, JsonObject][] {
  const served = (crd.spec.versions ?? []).filter((version) => version.served);
  return served.flatMap((version) => {
    const schemas = customSchemas(
      customResource(crd, version),
      version.schema?.openAPIV3Schema ?? {},
    );
    return Object.entries(schemas).map(([name, schema]): [string, JsonObject] => {
      const isFreeForm = schema[PRESERVES] === true;
      return [
        name,
        downgrade(isFreeForm ? { type: "object", [KINDS]: schema[KINDS] ?? [] } : schema),
      ];
    });
  });
}

/** What version 2 cannot express is left unchecked, so that no client refuses a valid object. */
function downgrade(schema: JsonObject): JsonObject {
  const { allOf, anyOf, oneOf, not, nullable, default: _, ...kept } = schema;
  const reference = schema.$ref ?? (allOf as JsonObject[] | undefined)?.[0]?.$ref;
  if (typeof reference === "string") {
    return { ...kept, $ref: reference.replace(REFERENCE, DEFINITIONS) };
  }
  // Quantity and IntOrString. The alternatives in a CRD's schema name no type.
  if ((oneOf as JsonObject[] | undefined)?.some(({ type }) => type === "string")) {
    return { ...kept, type: "string" };
  }

  const required = requiredOf(schema);
  if (required.length > 0) kept.required = required;
  else delete kept.required;
  if (nullable || schema[PRESERVES]) {
    delete kept.items;
    delete kept.properties;
    if (nullable || kept.type === "object" || kept.type === "array") delete kept.type;
  }
  return mapChildren(kept, downgrade);
}

/** Clients take a null for a missing field, so one that may be null is not required. */
function requiredOf(schema: JsonObject): string[] {
  const properties = (schema.properties ?? {}) as Schemas;
  if ((schema.additionalProperties as JsonObject | undefined)?.nullable) return [];
  const stated = ((schema.required ?? []) as string[]).filter((it) => !properties[it]?.nullable);
  const isTyped = schema["x-kubernetes-embedded-resource"] && !schema[PRESERVES];
  return isTyped ? [...new Set([...stated, "kind", "apiVersion"])] : stated;
}
