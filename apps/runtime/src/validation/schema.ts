import { getOwn, isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import type { JSONSchemaProps } from "../structs/generated/types.js";
import type { Field } from "./field.js";

/** A definition's OpenAPI schema. It is used as it stands, so a big one costs nothing to prepare. */
export type Schema = JSONSchemaProps;

export const RESOURCE_FIELDS = ["apiVersion", "kind", "metadata"];

export function itemsOf(schema: Schema | undefined): Schema | undefined {
  return Array.isArray(schema?.items) ? undefined : schema?.items;
}

/** The schema of a map's values. */
export function valuesOf(schema: Schema | undefined): Schema | undefined {
  return typeof schema?.additionalProperties === "object" ? schema.additionalProperties : undefined;
}

export function propertyOf(schema: Schema | undefined, name: string): Schema | undefined {
  return schema?.properties && getOwn(schema.properties, name);
}

export function memberOf(schema: Schema | undefined, name: string): Schema | undefined {
  return propertyOf(schema, name) ?? valuesOf(schema);
}

/** The schemas of properties, map values and list items, each with its place in the definition. */
export function* childrenOf(schema: Schema, field: Field): Generator<[Schema, Field]> {
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    yield [property, field.at("properties").item(name)];
  }
  const [values, items] = [valuesOf(schema), itemsOf(schema)];
  if (values) yield [values, field.at("additionalProperties")];
  if (items) yield [items, field.at("items")];
}

/** Makes a test for whether a schema, or any within it, has a trait. Answers are remembered. */
export function anywhere(hasTrait: (schema: Schema) => unknown): (schema?: Schema) => boolean {
  const answers = new WeakMap<Schema, boolean>();
  return function search(schema): boolean {
    if (!schema) return false;
    let answer = answers.get(schema);
    if (answer === undefined) {
      const children = [
        itemsOf(schema),
        valuesOf(schema),
        ...Object.values(schema.properties ?? {}),
      ];
      answer = Boolean(hasTrait(schema)) || children.some(search);
      answers.set(schema, answer);
    }
    return answer;
  };
}

export const hasRules = anywhere((schema) => schema["x-kubernetes-validations"]);

/** The fields that identify an item of a list of type `map`. */
export function listKeyOf(item: JsonValue, schema: Schema): JsonObject {
  const keys = schema["x-kubernetes-list-map-keys"] ?? [];
  const entries = isJsonObject(item) ? keys.map((key) => [key, getOwn(item, key)]) : [];
  return Object.fromEntries(entries);
}

/** Finds each item's old self. Only the items of a list of type `map` have one. */
export function oldItemFinder(
  old: JsonValue | undefined,
  schema: Schema,
): (item: JsonValue) => JsonValue | undefined {
  if (!Array.isArray(old) || schema["x-kubernetes-list-type"] !== "map") return () => undefined;
  const identify = (item: JsonValue) => JSON.stringify(listKeyOf(item, schema));
  const byKey = new Map(old.toReversed().map((item) => [identify(item), item]));
  return (item) => byKey.get(identify(item));
}

const PATH_STEP = /\.([^.[\]]+)|\['((?:[^'\\]|\\.)*)'\]/gy;

/** Follows a path of fields, such as `.spec['a.b']`. Undefined if it leaves the schema. */
export function resolvePath(
  root: Schema,
  path: string,
): { schema: Schema; relative: string } | undefined {
  let schema: Schema | undefined = root;
  let relative = "";
  let length = 0;
  for (const [step, plain, quoted = ""] of path.matchAll(PATH_STEP)) {
    const name = plain ?? quoted.replace(/\\(.)/g, "$1");
    relative += propertyOf(schema, name) ? `.${name}` : `[${name}]`;
    schema = memberOf(schema, name);
    length += step.length;
  }
  if (!schema || length < path.length) return undefined;
  return { schema, relative: relative.replace(/^\./, "") };
}
