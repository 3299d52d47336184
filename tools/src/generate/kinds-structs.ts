import { execFileSync } from "node:child_process";
import { repositoryPath } from "../paths.js";
import { capitalise, shortName } from "./names.js";

type GoField = {
  name: string;
  type: string;
  number: number;
  omitEmpty: boolean;
  omitZero: boolean;
  patchStrategy: string;
  patchMergeKey: string;
};

type Structs = Map<string, GoField[]>;

const MODIFIERS = /^(?:\*|\[\]|map\[string\])*/;
const baseOf = (type: string) => type.replace(MODIFIERS, "");

/** The structs that the given kinds reach, under short names, and the struct of each kind. */
export function readStructs(kinds: string[]): { roots: Record<string, string>; structs: Structs } {
  const options = { cwd: repositoryPath("tools/go-types"), maxBuffer: 64 * 1024 * 1024 };
  const go: { kinds: Record<string, string>; structs: Record<string, GoField[]> } = JSON.parse(
    execFileSync("go", ["run", "."], options).toString(),
  );
  const reached = new Set(kinds.map((kind) => go.kinds[kind] ?? ""));
  for (const name of reached) {
    for (const { type } of go.structs[name] ?? []) reached.add(baseOf(type));
  }
  const names = [...reached].filter((name) => name in go.structs).sort();

  /** Where two packages use a name, the core group keeps it and the others get a prefix. */
  function rename(name: string): string {
    const short = shortName(name);
    const isShared = names.some((other) => other !== name && shortName(other) === short);
    if (!isShared || name.includes("/core/v1.")) return short;
    const prefix = name.slice(0, name.lastIndexOf(".")).split("/").slice(-2);
    return prefix.map(capitalise).join("") + short;
  }
  const retype = (field: GoField): GoField => {
    const base = baseOf(field.type);
    return { ...field, type: field.type.slice(0, -base.length) + rename(base) };
  };
  return {
    roots: Object.fromEntries(kinds.map((kind) => [kind, rename(go.kinds[kind] ?? "")])),
    structs: new Map(names.map((name) => [rename(name), (go.structs[name] ?? []).map(retype)])),
  };
}

/** The rows that `structs/struct.ts` of the runtime reads. */
export function structTable(structs: Structs): Record<string, unknown[]> {
  const row = (field: GoField) => {
    const merges = field.patchStrategy.split(",").includes("merge");
    const flags = `${field.omitEmpty ? "e" : ""}${field.omitZero ? "z" : ""}${merges ? "m" : ""}`;
    const mergeKey = field.patchMergeKey ? [field.patchMergeKey] : [];
    return [field.name, field.type, field.number, flags, ...mergeKey];
  };
  return Object.fromEntries([...structs].map(([name, fields]) => [name, fields.map(row)]));
}

const LEAF_TYPES: Record<string, string> = {
  string: "string",
  bytes: "string",
  bool: "boolean",
  int32: "number",
  int64: "number",
  float64: "number",
  Time: "string",
  MicroTime: "string",
  Quantity: "string",
  IntOrString: "number | string",
  FieldsV1: "JsonObject",
  JSON: "JsonValue",
  RawExtension: "JsonValue",
  JSONSchemaPropsOrArray: "JSONSchemaProps | JSONSchemaProps[]",
  JSONSchemaPropsOrBool: "JSONSchemaProps | boolean",
  JSONSchemaPropsOrStringArray: "JSONSchemaProps | string[]",
};

/** TypeScript types for objects as decoding leaves them. */
export function declareTypes(structs: Structs): string {
  function typeOf(type: string): string {
    if (type.startsWith("*")) return typeOf(type.slice(1));
    if (type.startsWith("[]")) return `${typeOf(type.slice(2))}[]`;
    if (type.startsWith("map[string]")) return `{ [key: string]: ${typeOf(type.slice(11))} }`;
    const declared = structs.has(type) ? type : LEAF_TYPES[type];
    if (!declared) throw new Error(`The Go type ${type} has no TypeScript equivalent yet.`);
    return declared;
  }
  function members({ name, type, omitEmpty, omitZero }: GoField): string[] {
    if (name === "") return (structs.get(type) ?? []).flatMap(members);
    const isStruct = structs.has(type) || type === "Quantity" || type === "IntOrString";
    const isOptional = omitZero || (omitEmpty && !isStruct);
    const isKeptTime = /^(Micro)?Time$/.test(type) && !omitZero;
    const isNullable = isKeptTime || (!isOptional && (baseOf(type) !== type || type === "bytes"));
    const key = /^\w+$/.test(name) ? name : JSON.stringify(name);
    return [`${key}${isOptional ? "?" : ""}: ${typeOf(type)}${isNullable ? " | null" : ""}`];
  }
  const declarations = [...structs].map(
    ([name, fields]) => `export type ${name} = { ${fields.flatMap(members).join("; ")} };`,
  );
  const byName = [...structs.keys()].map((name) => `  ${name}: ${name};`);
  return [
    'import type { JsonObject, JsonValue } from "@slipway/core";',
    ...declarations,
    `export type Structs = {\n${byName.join("\n")}\n};`,
  ].join("\n");
}
