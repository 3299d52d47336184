// A structural schema gives every field a type, outside of `allOf`, `anyOf`, `oneOf` and `not`.
import { jsonEqual, messageOf } from "@slipway/core";
import type { Field } from "../../../validation/field.js";
import { compilePattern } from "../../../validation/pattern.js";
import { childrenOf, itemsOf, propertyOf, type Schema } from "../../../validation/schema.js";

const EMBEDDED = "x-kubernetes-embedded-resource";
const INT_OR_STRING = "x-kubernetes-int-or-string";
const PRESERVES = "x-kubernetes-preserve-unknown-fields";

export function validateStructural(root: Schema, field: Field): void {
  if (root.additionalProperties !== undefined)
    field.at("additionalProperties").forbidden("must not be used at the root");
  if (root.type && root.type !== "object")
    field.at("type").invalid(root.type, "must be object at the root");
  validateResourceFields(root, field);
  const {
    type: _,
    default: __,
    properties = {},
    ...constraints
  } = propertyOf(root, "metadata") ?? {};
  const isPlain = Object.keys(properties).every(
    (name) => name === "name" || name === "generateName",
  );
  if (!isPlain || Object.keys(constraints).length > 0) {
    const detail =
      "must not specify anything other than name and generateName, but metadata is implicitly specified";
    field.at("properties[metadata]").forbidden(detail);
  }
  for (const [alternative, place] of alternativesOf(root, field))
    validateDeclared(alternative, place, root, field);
  validateNode(root, "at the root", field);
}

function validateNode(schema: Schema, where: string, field: Field): void {
  if (schema.type === "array" && !schema.items) field.at("items").required("must be specified");
  if (schema[EMBEDDED]) validateEmbedded(schema, field);
  else if (!schema.type && !schema[INT_OR_STRING] && !schema[PRESERVES])
    field.at("type").required(`must not be empty ${where}`);
  for (const key of schema[INT_OR_STRING] ? ([PRESERVES, EMBEDDED] as const) : []) {
    if (schema[key]) field.at(key).invalid(true, `must be false if ${INT_OR_STRING} is true`);
  }
  validatePattern(schema, field);
  validateAlternatives(schema, field);
  for (const [child, place] of childrenOf(schema, field)) {
    validateNode(
      child,
      child === schema.items ? "for specified array items" : "for specified object fields",
      place,
    );
  }
}

function validatePattern({ pattern }: Schema, field: Field): void {
  try {
    if (pattern) compilePattern(pattern);
  } catch (error) {
    field
      .at("pattern")
      .invalid(pattern, `must be a valid regular expression, but isn't: ${messageOf(error)}`);
  }
}

export function requireType(schema: Schema, wanted: string, detail: string, field: Field): void {
  if (!schema.type) field.at("type").required(detail);
  else if (schema.type !== wanted) field.at("type").invalid(schema.type, detail);
}

function validateEmbedded(schema: Schema, field: Field): void {
  requireType(schema, "object", `must be object if ${EMBEDDED} is true`, field);
  if (schema.additionalProperties !== undefined)
    field.at("additionalProperties").forbidden(`must not be used if ${EMBEDDED} is set`);
  if (!schema[PRESERVES] && !schema.properties)
    field
      .at("properties")
      .required(`must not be empty if ${EMBEDDED} is true without ${PRESERVES}`);
  validateResourceFields(schema, field);
}

function validateResourceFields(schema: Schema, field: Field): void {
  for (const [name, type] of Object.entries({
    apiVersion: "string",
    kind: "string",
    metadata: "object",
  })) {
    const property = propertyOf(schema, name);
    if (property && property.type !== type)
      field.at(`properties[${name}].type`).invalid(property.type ?? "", `must be ${type}`);
  }
}

export function* alternativesOf(schema: Schema, field: Field): Generator<[Schema, Field]> {
  for (const key of ["allOf", "anyOf", "oneOf"] as const) {
    for (const [index, alternative] of schema[key]?.entries() ?? [])
      yield [alternative, field.at(key).item(index)];
  }
  if (schema.not) yield [schema.not, field.at("not")];
}

/** The one pair of alternatives that may name types. */
const INTEGER_OR_STRING = [{ type: "integer" }, { type: "string" }];

function validateAlternatives(schema: Schema, field: Field): void {
  const exempt = jsonEqual(schema.anyOf, INTEGER_OR_STRING) ? schema.anyOf : undefined;
  for (const [alternative, place] of alternativesOf(schema, field)) {
    if (!exempt?.includes(alternative)) validateConstraintsOnly(alternative, place);
  }
}

/** What an alternative may not say, and the word for each one's absence. */
const STRUCTURE: [keyof Schema, string][] = [
  ["type", "empty"],
  ["additionalProperties", "undefined"],
  ["default", "undefined"],
  ["title", "empty"],
  ["description", "empty"],
  ["nullable", "false"],
  [PRESERVES, "false"],
  [EMBEDDED, "false"],
  [INT_OR_STRING, "false"],
  ["x-kubernetes-list-map-keys", "empty"],
  ["x-kubernetes-list-type", "undefined"],
  ["x-kubernetes-map-type", "undefined"],
  ["x-kubernetes-validations", "empty"],
];

function validateConstraintsOnly(schema: Schema, field: Field): void {
  for (const [key, absent] of STRUCTURE) {
    if (schema[key] !== undefined) field.at(key).forbidden(`must be ${absent} to be structural`);
  }
  validatePattern(schema, field);
  validateAlternatives(schema, field);
  for (const [child, place] of childrenOf(schema, field)) validateConstraintsOnly(child, place);
}

/** Whatever an alternative of the root constrains must also be declared outside it. */
function validateDeclared(
  constraint: Schema,
  at: Field,
  declared: Schema | undefined,
  field: Field,
): void {
  if (!declared) {
    field.required(`because it is defined in ${at.path}`);
    return;
  }
  for (const [alternative, place] of alternativesOf(constraint, at))
    validateDeclared(alternative, place, declared, field);
  for (const [name, property] of Object.entries(constraint.properties ?? {})) {
    const step = `properties[${name}]`;
    validateDeclared(property, at.at(step), propertyOf(declared, name), field.at(step));
  }
  const items = itemsOf(constraint);
  if (items) validateDeclared(items, at.at("items"), itemsOf(declared), field.at("items"));
}
