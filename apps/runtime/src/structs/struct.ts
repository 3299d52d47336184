import { getOwn } from "@slipway/core";
import { json } from "./generated/structs.js";
import type { Structs } from "./generated/types.js";

/** A type that has its own JSON form. The names are Go's. */
export type Leaf =
  | "string"
  | "bool"
  | "int32"
  | "int64"
  | "float64"
  | "bytes"
  | "Time"
  | "MicroTime"
  | "Quantity"
  | "IntOrString"
  | "FieldsV1"
  | "JSON"
  | "RawExtension"
  | "JSONSchemaPropsOrArray"
  | "JSONSchemaPropsOrBool"
  | "JSONSchemaPropsOrStringArray";

export type Struct = Readonly<{
  shape: "struct";
  name: keyof Structs;
  /** In Go's order, with the fields of embedded structs spliced in, as JSON has them. */
  fields: Map<string, StructField>;
  /** By protobuf number. An embedded struct is one field here, with an empty name. */
  numbered: Map<number, StructField>;
}>;

export type GoType =
  | Struct
  | Readonly<{ shape: "list" | "map"; item: GoType }>
  | Readonly<{ shape: "leaf"; name: Leaf }>;

export type StructField = Readonly<{
  name: string;
  type: GoType;
  isPointer: boolean;
  /** Whether JSON leaves the field out when it is unset. */
  isOmitted: boolean;
  merges: boolean;
  mergeKey: string | undefined;
}>;

/** Flags: `e` for omitempty, `z` for omitzero, `m` for the patch strategy "merge". */
type Row = [name: string, type: string, number: number, flags: string, mergeKey?: string];

/** A struct's name gives its rows; "apiVersion kind" gives the name of that kind's struct. */
let table: Record<string, Row[] | keyof Structs> | undefined;
const structs = new Map<string, Struct>();

function entry(key: string): Row[] | keyof Structs | undefined {
  table ??= JSON.parse(json);
  return table && getOwn(table, key);
}

export function structOfKind(apiVersion: string, kind: string): Struct | undefined {
  const name = entry(`${apiVersion} ${kind}`);
  return typeof name === "string" ? structNamed(name) : undefined;
}

export function structNamed(name: keyof Structs): Struct {
  const known = structs.get(name);
  if (known) return known;
  const struct: Struct = { shape: "struct", name, fields: new Map(), numbered: new Map() };
  structs.set(name, struct); // Before its fields, which may refer to it.
  for (const row of entry(name) as Row[]) {
    const field = fieldOf(row);
    struct.numbered.set(row[2], field);
    const isEmbedded = field.name === "" && field.type.shape === "struct";
    for (const member of isEmbedded ? field.type.fields.values() : [field]) {
      struct.fields.set(member.name, member);
    }
  }
  return struct;
}

/** Go takes these for structs, and `omitempty` never drops a struct. */
const STRUCT_LEAVES = ["Time", "MicroTime", "Quantity", "IntOrString", "RawExtension", "JSON"];

function fieldOf([name, text, , flags, mergeKey]: Row): StructField {
  const isPointer = text.startsWith("*");
  const type = typeOf(text.slice(Number(isPointer)));
  const isStruct = !isPointer && (type.shape === "struct" || STRUCT_LEAVES.includes(text));
  const isOmitted = flags.includes("z") || (flags.includes("e") && !isStruct);
  return { name, type, isPointer, isOmitted, merges: flags.includes("m"), mergeKey };
}

function typeOf(text: string): GoType {
  if (text.startsWith("[]")) return { shape: "list", item: typeOf(text.slice("[]".length)) };
  if (text.startsWith("map[string]")) {
    return { shape: "map", item: typeOf(text.slice("map[string]".length)) };
  }
  return entry(text) ? structNamed(text as keyof Structs) : { shape: "leaf", name: text as Leaf };
}

/** The type at the bottom of any lists and maps. */
export function elementOf(type: GoType): Exclude<GoType, { item: GoType }> {
  return "item" in type ? elementOf(type.item) : type;
}
