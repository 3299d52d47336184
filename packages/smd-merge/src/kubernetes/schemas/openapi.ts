import { getOwn, isJsonObject } from "@slipway/core";
import { MergeError } from "../../errors.js";
import { Compiler } from "../../schema/compile.js";
import type { TypeDefinition } from "../../schema/definition.js";
import { MergeType } from "../../typed/schema.js";
import { type Model, toDefinition } from "./model.js";
import type { Schemas } from "./schemas.js";

/** The kinds of parsed OpenAPI v3 documents, as a server gives them under `/openapi/v3`. */
export function schemasFromOpenApi(...documents: readonly object[]): Schemas {
  const models = documents.flatMap((document) => {
    const schemas = (document as { components?: { schemas?: unknown } })?.components?.schemas;
    if (isJsonObject(schemas)) return Object.entries(schemas);
    throw new MergeError(
      "INVALID_SCHEMA",
      "Expected an OpenAPI v3 document with components.schemas, such as /openapi/v3/apis/apps/v1.",
    );
  });
  return schemasFromModels(Object.fromEntries(models) as Record<string, Model>);
}

/** A model is converted and compiled only when a kind that uses it is asked for. */
export function schemasFromModels(models: Record<string, Model>): Schemas {
  const definitions = new Map<string, TypeDefinition>();
  const compiler = new Compiler((name) => {
    const model = getOwn(models, name);
    if (model !== undefined && !definitions.has(name)) {
      definitions.set(name, toDefinition(name, model));
    }
    return definitions.get(name);
  });

  const kinds = new Map<string, { model: string; type?: MergeType }>();
  for (const [name, model] of Object.entries(models)) {
    for (const { group, version, kind } of model["x-kubernetes-group-version-kind"] ?? []) {
      kinds.set(`${group ? `${group}/` : ""}${version} ${kind}`, { model: name });
    }
  }
  return {
    typeOf(apiVersion, kind) {
      const entry = kinds.get(`${apiVersion} ${kind}`);
      if (entry === undefined || entry.type !== undefined) return entry?.type;
      const compiled = compiler.compile(entry.model);
      entry.type = compiled && MergeType.of(compiled);
      return entry.type;
    },
  };
}
