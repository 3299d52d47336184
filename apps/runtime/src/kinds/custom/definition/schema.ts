import { DecodeError } from "../../../structs/decode-error.js";
import type { Field } from "../../../validation/field.js";
import {
  childrenOf,
  hasRules,
  itemsOf,
  propertyOf,
  RESOURCE_FIELDS,
  type Schema,
} from "../../../validation/schema.js";
import { hasUnknownFields } from "../prune.js";
import { validateValue } from "../values.js";
import { alternativesOf, requireType, validateStructural } from "./structural.js";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED = [
  "id",
  "additionalItems",
  "patternProperties",
  "definitions",
  "dependencies",
  "$ref",
  "$schema",
] as const;

const LIST_TYPE = "x-kubernetes-list-type";
const LIST_KEYS = "x-kubernetes-list-map-keys";
const MAP_TYPE = "x-kubernetes-map-type";
const PRESERVES = "x-kubernetes-preserve-unknown-fields";

/** Each stage relies on what the ones before it have checked. */
export async function validateSchema(root: Schema, field: Field) {
  if (root.nullable) field.at("nullable").forbidden("nullable cannot be true at the root");
  for (const name of RESOURCE_FIELDS) {
    if (propertyOf(root, name)?.default === undefined) continue;
    field.at(`properties[${name}].default`).forbidden(`must not be set in top-level ${name}`);
  }
  const isSound = field.passes(() => {
    const isReadable = validateKeywords(root, field);
    if (isReadable && field.passes(() => validateStructural(root, field)))
      validateDefaults(root, field);
  });
  if (!isSound || !hasRules(root)) return;
  const { checkRules } = await import("../rules/check-rules.js");
  checkRules(root, field);
}

/** False if the schema uses a keyword that leaves its structure unknown. */
function validateKeywords(schema: Schema, field: Field): boolean {
  let isReadable = field.passes(() => validateSupported(schema, field));
  if (schema.type) field.at("type").oneOf(schema.type, TYPES);
  if (schema.type === "null")
    field.at("type").forbidden("type cannot be set to null, use nullable as an alternative");
  if (schema.uniqueItems) {
    field
      .at("uniqueItems")
      .forbidden(
        "uniqueItems cannot be set to true since the runtime complexity becomes quadratic",
      );
  }
  if (schema.properties && (schema.additionalProperties ?? true) !== true) {
    field
      .at("additionalProperties")
      .forbidden("additionalProperties and properties are mutual exclusive");
  }
  if (schema[MAP_TYPE] !== undefined) {
    requireType(schema, "object", `must be object if ${MAP_TYPE} is specified`, field);
    field.at(MAP_TYPE).oneOf(schema[MAP_TYPE], ["atomic", "granular"]);
  }
  validateList(schema, field);
  for (const [child, place] of [...childrenOf(schema, field), ...alternativesOf(schema, field)]) {
    isReadable = validateKeywords(child, place) && isReadable;
  }
  return isReadable;
}

function validateSupported(schema: Schema, field: Field): void {
  for (const key of UNSUPPORTED) {
    if (schema[key] !== undefined) field.at(key).forbidden(`${key} is not supported`);
  }
  if (Array.isArray(schema.items) && schema.items.length > 0)
    field.at("items").forbidden("items must be a schema object and not an array");
  if (schema[PRESERVES] === false) field.at(PRESERVES).invalid(false, "must be true or undefined");
}

function validateList(schema: Schema, field: Field): void {
  const { [LIST_TYPE]: listType, [LIST_KEYS]: keys } = schema;
  const items = itemsOf(schema);
  if (keys && listType !== "map") {
    const detail = `must be map if ${LIST_KEYS} is non-empty`;
    if (listType === undefined) field.at(LIST_TYPE).required(detail);
    else field.at(LIST_TYPE).invalid(listType, detail);
  }
  if (listType === undefined) return;
  requireType(schema, "array", `must be array if ${LIST_TYPE} is specified`, field);
  field.at(LIST_TYPE).oneOf(listType, ["atomic", "set", "map"]);
  if (items?.nullable && listType !== "atomic") {
    field.at("items.nullable").forbidden(`cannot be nullable when ${LIST_TYPE} is ${listType}`);
  }
  if (listType === "set" && items) validateSetItems(items, field.at("items"));
  if (listType === "map") validateMapKeys(keys ?? [], items, field);
}

function validateSetItems(items: Schema, field: Field): void {
  const detail = `must be atomic as item of a list with ${LIST_TYPE}=set`;
  if (items.type === "object" && items[MAP_TYPE] !== "atomic")
    field.at(MAP_TYPE).invalid(null, detail);
  if ((items[LIST_TYPE] ?? "atomic") !== "atomic")
    field.at(LIST_TYPE).invalid(items[LIST_TYPE], detail);
}

function validateMapKeys(keys: string[], items: Schema | undefined, field: Field): void {
  const condition = `if parent array's ${LIST_TYPE} is map`;
  field.at(LIST_KEYS).present(keys, `must not be empty if ${LIST_TYPE} is map`);
  if (!items) field.at("items").required(`must have a schema if ${LIST_TYPE} is map`);
  else if (items.type !== "object")
    field.at("items.type").invalid(items.type ?? "", `must be object ${condition}`);
  if (items?.type !== "object") return;
  if (new Set(keys).size < keys.length)
    field.at(LIST_KEYS).invalid(keys, "must not contain duplicate entries");
  if (keys.some((key) => !propertyOf(items, key)))
    field.at(LIST_KEYS).invalid(keys, "entries must all be names of item properties");
  const required = new Set(items.required);
  for (const key of keys) {
    const property = propertyOf(items, key);
    if (!property) continue;
    const place = field.at("items.properties").item(key);
    const lead = `this property is in ${LIST_KEYS}, so it`;
    if (property.type === "array" || property.type === "object")
      place.at("type").invalid("object", `must be a scalar type ${condition}`);
    if (!required.has(key) && property.default === undefined)
      place.at("default").required(`${lead} must have a default or be a required property`);
    if (property.nullable) place.at("nullable").forbidden(`${lead} cannot be nullable`);
  }
}

function validateDefaults(schema: Schema, field: Field, isMetadata = false): void {
  field.ifSet("default", schema.default, (value, place) => {
    try {
      if (!isMetadata && hasUnknownFields(value, schema))
        place.invalid(value, "must not have unknown fields");
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      place.invalid(value, error.message);
    }
    validateValue(value, undefined, schema, place);
  });
  const metadata = schema["x-kubernetes-embedded-resource"] && propertyOf(schema, "metadata");
  for (const [child, place] of childrenOf(schema, field))
    validateDefaults(child, place, isMetadata || child === metadata);
}
