import { itemsOf, propertyOf, type Schema, valuesOf } from "../validation/schema.js";

/** What is known of a value before an expression runs. The names are CEL's. */
export type Type = Readonly<{
  name: string;
  /** Of a list's items, a map's values or an optional's content. */
  item?: Type;
  /** Where the type comes from a schema, that schema. */
  schema?: Schema;
  /** The type of an object's field, if it has that field. */
  field?: (name: string) => Type | undefined;
}>;

export const DYN: Type = { name: "dyn" };
export const BOOL: Type = { name: "bool" };
export const STRING: Type = { name: "string" };
export const OPTIONAL = "optional_type";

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

const SCALARS: Record<string, string> = { integer: "int", number: "double", boolean: "bool" };
const FORMATS = new Map([
  ["byte", "bytes"],
  ["date", "google.protobuf.Timestamp"],
  ["date-time", "google.protobuf.Timestamp"],
  ["duration", "google.protobuf.Duration"],
]);

export function typeOfSchema(schema: Schema | undefined): Type {
  return { ...bareType(schema), schema };
}

function bareType(schema: Schema | undefined): Type {
  if (schema?.type === undefined || schema["x-kubernetes-int-or-string"]) return DYN;
  if (schema.type === "string") return { name: FORMATS.get(schema.format ?? "") ?? "string" };
  if (schema.type === "array") return { name: "list", item: typeOfSchema(itemsOf(schema)) };
  if (schema.type !== "object") return { name: SCALARS[schema.type] ?? "dyn" };
  if (valuesOf(schema)) return { name: "map", item: typeOfSchema(valuesOf(schema)) };
  const field = (name: string) => {
    const whole = withImpliedFields(schema);
    const names = Object.keys(whole.properties ?? {});
    const property = names.find((property) => namesInRules(property).includes(name));
    return property === undefined ? undefined : typeOfSchema(propertyOf(whole, property));
  };
  return { name: "object", field };
}

export function printType({ name, item }: Type): string {
  if (!item) return name.replace("google.protobuf.", "").toLowerCase();
  return `${name}(${name === "map" ? "string, " : ""}${printType(item)})`;
}
