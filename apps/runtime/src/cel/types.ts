import { itemsOf, propertyOf, type Schema, valuesOf } from "../validation/schema.js";

/** What is known of a value before an expression runs. The names are CEL's. */
export type Type = Readonly<{
  name: string;
  /** Of a list's items, a map's values or an optional's content. Undefined while it is empty. */
  item?: Type;
  /** Of a map's keys. */
  key?: Type;
  /** Where the type comes from a schema, that schema. */
  schema?: Schema;
  /** The type of an object's field, if it has that field. */
  field?: (name: string) => Type | undefined;
}>;

/** Not known here, though Kubernetes may know it. */
export const DYN: Type = { name: "dyn" };
/** Not known to Kubernetes either, which refuses such a value in a few places. Told by identity. */
export const UNTYPED: Type = { name: "dyn" };
export const BOOL: Type = { name: "bool" };
export const STRING: Type = { name: "string" };
export const NULL: Type = { name: "null_type" };
export const OPTIONAL = "optional_type";

export const listOf = (item: Type | undefined): Type => ({ name: "list", item });

export function mapOf(key: Type | undefined, item: Type | undefined): Type {
  return { name: "map", key, item };
}

const NEVER_NULL = new Set("bool int uint double string bytes list map type".split(" "));

/** Whether one value could have both types. Objects of two places in a schema never do. */
export function fits(a: Type | undefined, b: Type | undefined): boolean {
  if (!a || !b || a.name === DYN.name || b.name === DYN.name) return true;
  if (a.name === NULL.name || b.name === NULL.name) {
    return !NEVER_NULL.has(a.name) && !NEVER_NULL.has(b.name);
  }
  if (a.field && b.field && a.schema && b.schema) return a.schema === b.schema;
  return a.name === b.name && fits(a.key, b.key) && fits(a.item, b.item);
}

/** Whether Kubernetes could take an expression of this type where it demands one of these. */
export function mayBe(type: Type, ...wanted: string[]): boolean {
  return wanted.includes(type.name) || (type.name === DYN.name && type !== UNTYPED);
}

/** The most that is known of a value that has one of these types. */
export function commonType(types: readonly Type[]): Type {
  return types.reduce((a, b) => either(a, b) ?? DYN);
}

function either(a: Type | undefined, b: Type | undefined): Type | undefined {
  if (!a || !b || a === b) return a ?? b;
  if (a === UNTYPED || b === UNTYPED) return UNTYPED;
  if (a.field && a.schema && a.schema === b.schema) return a;
  if (a.name !== b.name || a.field) return DYN;
  // The bounds of one alternative say nothing of the other, so the schema is dropped.
  return { name: a.name, key: either(a.key, b.key), item: either(a.item, b.item) };
}

const NAME_ONLY: Schema = {
  type: "object",
  properties: { name: { type: "string" }, generateName: { type: "string" } },
};

/** Rules see an object's type and name, whether its schema lists them or not. */
export function asResource(schema: Schema): Schema {
  const text = { type: "string" };
  const implied = { apiVersion: text, kind: text, metadata: NAME_ONLY };
  return { ...schema, properties: { ...schema.properties, ...implied } };
}

export function withImpliedFields(schema: Schema): Schema {
  return schema["x-kubernetes-embedded-resource"] ? asResource(schema) : schema;
}

export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  `true false null in as break const continue else for function if import let loop package
  namespace return var void while`.split(/\s+/),
);
const ESCAPES = { __: "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__" };

/** The names by which a rule may select a property. A reserved word has two. */
export function namesInRules(property: string): string[] {
  if (RESERVED_WORDS.has(property)) return [property, `__${property}__`];
  return [property.replace(/__|[./-]/g, (text) => ESCAPES[text as keyof typeof ESCAPES])];
}

/** The property that a rule selects by this name. */
export function propertyInRules(schema: Schema, name: string): Schema | undefined {
  const whole = withImpliedFields(schema);
  const keys = Object.keys(whole.properties ?? {});
  const key = keys.find((key) => namesInRules(key).includes(name));
  return key === undefined ? undefined : propertyOf(whole, key);
}

const SCALARS: Record<string, string> = { integer: "int", number: "double", boolean: "bool" };
const FORMATS = new Map([
  ["byte", "bytes"],
  ["date", "google.protobuf.Timestamp"],
  ["date-time", "google.protobuf.Timestamp"],
  ["duration", "google.protobuf.Duration"],
]);

export function typeOfSchema(schema: Schema | undefined): Type {
  if (schema?.["x-kubernetes-int-or-string"]) return UNTYPED;
  return { ...bareType(schema), schema };
}

function bareType(schema: Schema | undefined): Type {
  if (schema?.type === undefined) return DYN;
  if (schema.type === "string") return { name: FORMATS.get(schema.format ?? "") ?? "string" };
  if (schema.type === "array") return listOf(typeOfSchema(itemsOf(schema)));
  if (schema.type !== "object") return { name: SCALARS[schema.type] ?? "dyn" };
  if (valuesOf(schema)) return mapOf(STRING, typeOfSchema(valuesOf(schema)));
  const field = (name: string) => {
    const property = propertyInRules(schema, name);
    return property && typeOfSchema(property);
  };
  return { name: "object", field };
}

const SHORT_NAMES = new Map([
  ["google.protobuf.Timestamp", "timestamp"],
  ["google.protobuf.Duration", "duration"],
  [NULL.name, "null"],
]);

export function printType({ name, key = DYN, item = DYN }: Type): string {
  if (name === "map") return `map(${printType(key)}, ${printType(item)})`;
  if (name === "list" || name === OPTIONAL) return `${name}(${printType(item)})`;
  return SHORT_NAMES.get(name) ?? name;
}
