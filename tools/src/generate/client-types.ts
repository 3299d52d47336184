// Declares the schemas of Kubernetes' OpenAPI documents as TypeScript types.
import { capitalise, shortName } from "./names.js";

export type Schema = {
  $ref?: string;
  allOf?: Schema[];
  type?: string;
  enum?: string[];
  items?: Schema;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
};

export type Schemas = ReadonlyMap<string, Schema>;

/** By short name: types with an encoding of their own, and those that the client declares by hand. */
const KNOWN_TYPES: Record<string, string> = {
  ObjectMeta: "ObjectMeta",
  Time: "string",
  MicroTime: "string",
  Quantity: "string",
  IntOrString: "number | string",
  JSON: "JsonValue",
  RawExtension: "JsonValue",
  JSONSchemaPropsOrArray: "JSONSchemaProps | JSONSchemaProps[]",
  JSONSchemaPropsOrBool: "JSONSchemaProps | boolean",
  JSONSchemaPropsOrStringArray: "JSONSchemaProps | string[]",
};

const SCALARS: Record<string, string> = {
  string: "string",
  boolean: "boolean",
  integer: "number",
  number: "number",
};

function targetOf(schema: Schema): string | undefined {
  return (schema.allOf?.[0] ?? schema).$ref?.split("/").at(-1);
}

export function referencesOf(schema: Schema): string[] {
  const target = targetOf(schema);
  if (target) return shortName(target) in KNOWN_TYPES ? [] : [target];
  const { items, additionalProperties, properties = {} } = schema;
  const parts = [items, additionalProperties, ...Object.values(properties)];
  return parts.flatMap((part) => (part ? referencesOf(part) : []));
}

/**
 * Names each schema that the kinds reach. Where several share a short name, the first kind keeps
 * it, or else the core group. The others get their group and version in front: `EventsV1Event`.
 */
export function nameTypes(kinds: readonly string[], schemas: Schemas): Map<string, string> {
  const reached = new Set(kinds);
  for (const id of reached) {
    for (const target of referencesOf(schemas.get(id) ?? {})) reached.add(target);
  }
  const sharing = (id: string) => [...reached].filter((it) => shortName(it) === shortName(id));
  function nameOf(id: string): string {
    const rivals = sharing(id);
    const keeper =
      rivals.find((it) => kinds.includes(it)) ?? rivals.find((it) => it.includes(".core.v1."));
    if (rivals.length === 1 || keeper === id) return shortName(id);
    return id.split(".").slice(-3).map(capitalise).join("");
  }
  return new Map([...reached].sort().map((id) => [id, nameOf(id)]));
}

export function typeOf(schema: Schema, names: ReadonlyMap<string, string>): string {
  const target = targetOf(schema);
  const { type = "", items, additionalProperties } = schema;
  if (items) return `${typeOf(items, names).replace(/^.* \| .*$/, "($&)")}[]`;
  if (additionalProperties) return `{ [key: string]: ${typeOf(additionalProperties, names)} }`;
  if (schema.enum) return `Enum<${schema.enum.map((it) => JSON.stringify(it)).join(" | ")}>`;
  const known = target ? (names.get(target) ?? KNOWN_TYPES[shortName(target)]) : SCALARS[type];
  if (known) return known;
  throw new Error(`The schema ${JSON.stringify(schema)} has no TypeScript equivalent yet.`);
}
