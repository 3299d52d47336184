// From JSON Schema to the subset of OpenAPI that a CRD takes. Nothing that constrains is dropped.
import { getOwn, isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { DefinitionError } from "../errors.js";
import { withDefaults } from "./defaults.js";
import type { OpenApiSchema } from "./openapi.js";
import { LOST } from "./standard-schema.js";

const KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields";

/** Where a node is. `references` are those being expanded, by which a cycle is found. */
type Place = Readonly<{ root: JsonObject; path: string; references: readonly string[] }>;

type Translate = (value: JsonValue, node: JsonObject, place: Place) => OpenApiSchema;

function refuse({ path }: Place, problem: string): never {
  throw new DefinitionError(path, `${problem}.`);
}

function below(place: Place, step: string): Place {
  return { ...place, path: place.path + step };
}

/** Go's RE2 lacks lookaround and back references, and spells code points in another way. */
function re2(pattern: JsonValue, place: Place): string {
  return String(pattern).replace(/\\u\{?([\da-f]{4})\}?|\\.|\(\?<?[=!]/gis, (token, digits) => {
    if (/^(\(|\\[1-9k])/.test(token)) {
      refuse(
        place,
        `Kubernetes' patterns cannot have "${token}". Use a simpler one, or a CEL rule`,
      );
    }
    return digits ? `\\x{${digits}}` : token;
  });
}

/** These mean the same in both. The server ignores or warns of others, and reads `duration` as Go's. */
const FORMATS = new Set(
  "date date-time email hostname ipv4 ipv6 uri uuid byte password int32 int64 float double".split(
    " ",
  ),
);

const AS_THEY_ARE =
  "type description title default enum multipleOf minLength maxLength minItems maxItems " +
  "minProperties maxProperties required nullable example";
const NOTES =
  "$schema $id $defs definitions $comment id examples readOnly writeOnly deprecated " +
  "contentEncoding contentMediaType";

const exclusive =
  (bound: "minimum" | "maximum", keyword: string, sign: number): Translate =>
  (value, node) => {
    const inclusive = node[bound];
    const isTighter = typeof inclusive !== "number" || sign * Number(value) >= sign * inclusive;
    return isTighter ? { [bound]: value, [keyword]: true } : {};
  };

/** Later rows win, so an exclusive bound comes after its inclusive one. */
const KEYWORDS: Readonly<Record<string, Translate>> = {
  ...Object.fromEntries(NOTES.split(" ").map((keyword) => [keyword, () => ({})])),
  ...Object.fromEntries(
    AS_THEY_ARE.split(" ").map((keyword) => [
      keyword,
      (value: JsonValue) => ({ [keyword]: value }),
    ]),
  ),
  // Libraries give every integer the bounds of a double, which say nothing to a reader.
  minimum: (minimum) => (minimum === Number.MIN_SAFE_INTEGER ? {} : { minimum }),
  maximum: (maximum) => (maximum === Number.MAX_SAFE_INTEGER ? {} : { maximum }),
  exclusiveMinimum: exclusive("minimum", "exclusiveMinimum", 1),
  exclusiveMaximum: exclusive("maximum", "exclusiveMaximum", -1),
  const: (value) => ({ enum: [value] }),
  format: (format) => (FORMATS.has(String(format)) ? { format } : {}),
  pattern: (pattern, _node, place) => ({ pattern: re2(pattern, place) }),
  items: (items, _node, place) => ({ items: translate(items, below(place, "[*]")) }),
  uniqueItems(isUnique, { items }, place) {
    const isScalar =
      isJsonObject(items) && !["object", "array", undefined].includes(items.type as string);
    if (isUnique && !isScalar) refuse(place, "only a list of scalars can have unique items");
    return isUnique ? { "x-kubernetes-list-type": "set" } : {};
  },
  properties(fields, _node, place) {
    const entries = Object.entries(fields as JsonObject).map(([name, field]) => {
      return [name, translate(field, below(place, `.${name}`))];
    });
    return { properties: Object.fromEntries(entries) };
  },
  additionalProperties(values, { properties }, place) {
    if (values === false) return {};
    const translated = translate(values, below(place, ".*"));
    if (translated[KEEPS_UNKNOWN] && !translated.type) return { [KEEPS_UNKNOWN]: true };
    if (Object.keys(properties ?? {}).length === 0) return { additionalProperties: translated };
    return refuse(place, "an object cannot have both named fields and a type for all others");
  },
  propertyNames(names, _node, place) {
    if (Object.keys(names as JsonObject).every((keyword) => keyword === "type")) return {};
    return refuse(place, "a map's keys cannot be constrained. Use an object, or a CEL rule");
  },
  allOf(parts, _node, place) {
    const patterns = (parts as JsonObject[]).map(({ pattern, type, ...rest }) => {
      if (pattern && Object.keys(rest).length === 0) return { pattern: re2(pattern, place) };
      return refuse(place, "a CRD cannot express an intersection. Use one object");
    });
    return { allOf: patterns };
  },
};

/** `path` names the root in errors. */
export function structuralSchema(root: JsonObject, path: string): OpenApiSchema {
  return translate(root, { root, path, references: [] });
}

function translate(given: JsonValue, place: Place): OpenApiSchema {
  const node = given === true ? {} : given;
  if (!isJsonObject(node)) return refuse(place, "no value fits this schema");
  if (node[LOST]) refuse(place, String(node[LOST]));
  if (node.prefixItems) {
    refuse(place, "a CRD cannot express a tuple. Use an object, or a list of one type");
  }
  if (isJsonObject(node.propertyNames) && node.propertyNames.enum) {
    return translate(asObject(node), place);
  }
  if (node.$ref) return expand(node, place);
  if (node.anyOf || node.oneOf || Array.isArray(node.type)) return union(node, place);

  const schema: OpenApiSchema = {};
  for (const [keyword, value] of Object.entries(node)) {
    if (keyword.startsWith("x-kubernetes-")) schema[keyword] = value;
    else if (!getOwn(KEYWORDS, keyword)) refuse(place, `a CRD cannot express "${keyword}"`);
  }
  for (const [keyword, translateKeyword] of Object.entries(KEYWORDS)) {
    const value = node[keyword];
    if (value !== undefined) Object.assign(schema, translateKeyword(value, node, place));
  }
  return withType(schema, place);
}

/** A map whose keys are listed is an object with those fields. */
function asObject({ propertyNames, additionalProperties = true, ...rest }: JsonObject): JsonObject {
  const names = (propertyNames as { enum: string[] }).enum;
  return {
    ...rest,
    properties: Object.fromEntries(names.map((name) => [name, additionalProperties])),
  };
}

/** Every node needs a type, or must say that it takes anything. */
function withType(schema: OpenApiSchema, place: Place): OpenApiSchema {
  if (schema.type === "null") refuse(place, "a CRD has no type for null alone");
  if (schema.type === "array") schema.items ??= translate(true, place);
  if (schema.default === null) delete schema.default;
  // The server checks a default against the CEL rules as it is, with no defaults inside it.
  if (schema.default !== undefined) schema.default = withDefaults(schema.default, schema);
  if (schema.type || schema["x-kubernetes-int-or-string"]) return schema;
  if (!Array.isArray(schema.enum)) return { ...schema, [KEEPS_UNKNOWN]: true, nullable: true };
  const [type, ...others] = new Set(schema.enum.flatMap((it) => (it === null ? [] : typeof it)));
  if (!type || others.length > 0) refuse(place, "the values of an enum must all have one type");
  return schema.enum.includes(null) ? orNull({ type, ...schema }, place) : { type, ...schema };
}

function expand({ $ref, ...rest }: JsonObject, place: Place): OpenApiSchema {
  const reference = String($ref);
  if (reference === "#" || place.references.includes(reference)) {
    refuse(place, "a CRD cannot express a recursive type. Use z.unknown() or the like from here");
  }
  const steps = reference.split("/").slice(1);
  const target = steps.reduce<JsonValue | undefined>(
    (node, step) => (isJsonObject(node) ? getOwn(node, decodeURIComponent(step)) : undefined),
    place.root,
  );
  if (!isJsonObject(target)) refuse(place, `the reference ${reference} leads nowhere`);
  return translate(
    { ...target, ...rest },
    { ...place, references: [...place.references, reference] },
  );
}

/** The unions that a CRD has a way to say: with null, of constants, and of an integer and a string. */
function union({ anyOf, oneOf, ...rest }: JsonObject, place: Place): OpenApiSchema {
  const { type: types, ...shared } = rest;
  const listed = anyOf ?? oneOf ?? (types as string[]).map((type) => ({ type }));
  const all = listed as JsonObject[];
  const members = all.filter((member) => member.type !== "null" && member.const !== null);
  const schema = unionOf(members, shared, place);
  return members.length === all.length ? schema : orNull(schema, place);
}

/** To the server null is in no enum, even one that lists it. A pattern is not asked about null. */
function orNull({ enum: values, ...schema }: OpenApiSchema, place: Place): OpenApiSchema {
  if (!Array.isArray(values)) return { ...schema, nullable: true };
  if (schema.type !== "string") {
    refuse(place, "only an enum of strings can be null. Make it optional");
  }
  const choices = values.flatMap((value) => value?.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") ?? []);
  return { ...schema, pattern: `^(${choices.join("|")})$`, nullable: true };
}

function unionOf(members: JsonObject[], shared: JsonObject, place: Place): OpenApiSchema {
  if (members.length === 1) return translate({ ...members[0], ...shared }, place);
  const translated = members.map((member) => translate(member, place));
  if (translated.every((member) => member.enum)) {
    return translate(
      { ...shared, enum: translated.flatMap((it) => it.enum as JsonValue[]) },
      place,
    );
  }
  const types = translated.map(({ type }) => type).sort();
  if (types.join() === "integer,string") {
    // Each keyword applies to values of its own type alone, so both members' can stand together.
    const { type, ...limits } = Object.assign({}, ...translated);
    const isFaithful = translated.every((member) => !member.enum);
    const base = translate({ ...shared, "x-kubernetes-int-or-string": true }, place);
    if (isFaithful) return { ...limits, ...base };
  }
  const advice = "Use one object whose fields are optional, with a CEL rule";
  return refuse(place, `a CRD cannot express a union of ${types.join(" and ")}. ${advice}`);
}
