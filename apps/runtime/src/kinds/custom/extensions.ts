// Checks what Kubernetes adds to OpenAPI: lists without duplicates, and embedded resources.
import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { canonicalJson } from "../../conventions/canonical-json.js";
import type { ObjectMeta } from "../../structs/generated/types.js";
import type { Field } from "../../validation/field.js";
import { validateMetadata } from "../../validation/metadata.js";
import { kindName, pathSegment } from "../../validation/names.js";
import {
  anywhere,
  itemsOf,
  listKeyOf,
  memberOf,
  propertyOf,
  type Schema,
} from "../../validation/schema.js";

type Check = (value: JsonValue, schema: Schema, field: Field) => void;

/** Makes a check of a whole object from one that applies wherever the schema has a trait. */
function wherever(hasTrait: (schema: Schema) => unknown, check: Check): Check {
  const leadsToTrait = anywhere(hasTrait);
  return function walk(value, schema: Schema | undefined, field) {
    if (typeof value !== "object" || value === null || !schema || !leadsToTrait(schema)) return;
    if (hasTrait(schema)) check(value, schema, field);
    const items = Array.isArray(value) ? itemsOf(schema) : undefined;
    for (const [key, child] of Object.entries(value)) {
      const place = propertyOf(schema, key) ? field.at(key) : field.item(key);
      walk(child, items ?? memberOf(schema, key), place);
    }
  };
}

export const validateListTypes = wherever(
  (schema) => (schema["x-kubernetes-list-type"] ?? "atomic") !== "atomic",
  (list, schema, field) => {
    if (!Array.isArray(list)) return;
    const isMap = schema["x-kubernetes-list-type"] === "map";
    const counts = new Map<string, number>();
    for (const [index, item] of list.entries()) {
      if (isMap && item !== null && !isJsonObject(item)) {
        field.item(index).invalid(item, "must be an object for an array of list-type map");
        return;
      }
      const identity = isMap ? listKeyOf(item, schema) : item;
      const text = canonicalJson(identity);
      counts.set(text, (counts.get(text) ?? 0) + 1);
      if (counts.get(text) === 2) field.item(index).duplicate(identity);
    }
  },
);

export const validateEmbedded = wherever(
  (schema) => schema["x-kubernetes-embedded-resource"],
  (value, _, field) => {
    if (isJsonObject(value)) validateResource(value, field);
  },
);

function validateResource({ apiVersion, kind, metadata }: JsonObject, field: Field): void {
  for (const [key, value] of Object.entries({ apiVersion, kind })) {
    if (value === undefined) field.at(key).required("must not be empty");
    if (value === "") field.at(key).invalid(value, "must not be empty");
  }
  if (typeof apiVersion === "string" && apiVersion.split("/").length > 2) {
    field.at("apiVersion").invalid(apiVersion, `unexpected GroupVersion string: ${apiVersion}`);
  }
  if (typeof kind === "string" && kind !== "") field.at("kind").follows(kind, kindName);
  if (isJsonObject(metadata)) {
    // An embedded object needs no name.
    const named: ObjectMeta = { name: "unnamed", ...metadata };
    validateMetadata(named, undefined, pathSegment, field.at("metadata"));
  }
}
