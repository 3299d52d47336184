import { getOwn, isJsonObject, type JsonObject, type JsonValue, setOwn } from "@slipway/core";
import { DecodeError } from "./decode-error.js";
import { canonicalBase64, canonicalQuantity, canonicalTime, type Unparsable } from "./scalars.js";
import { type GoType, type Leaf, type Struct, type StructField, structNamed } from "./struct.js";

/** Only a CRD's schema can nest at all deeply. Real ones stay under 100. */
export const MAX_DEPTH = 400;

export type Path = (string | number)[];

/** As Kubernetes prints it: `spec.containers[0].image`. */
export function printPath(path: Readonly<Path>): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return steps.join("").slice(1);
}

/** What Go makes of the input by decoding it into the struct and encoding that again. */
export function decodeStruct(
  struct: Struct,
  input: JsonValue,
  path: Readonly<Path> = [],
): { value: JsonObject; unknownFields: string[]; hadEmptyField?: true } {
  const decoder = new Decoder(struct, path);
  const value = decoder.value(struct, input) as JsonObject;
  // Listing them is a walk of its own, so that they come in the input's order.
  const unknownFields = decoder.sawUnknownField ? listUnknown(struct, input, [...path]) : [];
  return { value, unknownFields, hadEmptyField: decoder.sawEmptyField };
}

const LEAF_ZEROS: Partial<Record<Leaf, JsonValue>> = {
  string: "",
  bool: false,
  int32: 0,
  int64: 0,
  float64: 0,
  IntOrString: 0,
  Quantity: "0",
};

export function zeroOf(type: GoType): JsonValue {
  if (type.shape === "leaf") return LEAF_ZEROS[type.name] ?? null;
  if (type.shape !== "struct") return null;
  const zero: JsonObject = {};
  for (const field of type.fields.values()) {
    if (!field.isOmitted) zero[field.name] = field.isPointer ? null : zeroOf(field.type);
  }
  return zero;
}

function isEmpty(value: JsonValue, { shape }: GoType): boolean {
  if (shape === "leaf") return !value;
  if (shape === "list") return (value as JsonValue[]).length === 0;
  for (const _ in value as JsonObject) return false;
  return true;
}

/**
 * Until Go encodes an object, it can tell an empty list or map from an absent one. Decoding here drops
 * them, and reports that as `hadEmptyField`, but for these fields: validation must see them to refuse them.
 */
const REFUSED_EMPTY = new Map([
  ["policies", "HPAScalingRules"],
  ["dependencies", "JSONSchemaProps"],
]);

const OUTSIDE_SPEC: unknown[] = ["metadata", "status"];

const isCollection = (type: GoType) => type.shape !== "leaf" || type.name === "bytes";

const STRINGS: GoType = { shape: "list", item: { shape: "leaf", name: "string" } };

/** The type that a value has in a field that takes a schema or something else. */
function alternative(type: GoType, input: JsonValue): GoType {
  if (type.shape !== "leaf" || !type.name.startsWith("JSONSchemaPropsOr")) return type;
  const schema = structNamed("JSONSchemaProps");
  if (type.name === "JSONSchemaPropsOrBool") {
    return typeof input === "boolean" ? { shape: "leaf", name: "bool" } : schema;
  }
  if (!Array.isArray(input)) return schema;
  return type.name === "JSONSchemaPropsOrArray" ? { shape: "list", item: schema } : STRINGS;
}

/** Kubernetes drops a schema's `items` unless they are a schema, or a list of at least one. */
function isIgnoredItems(type: GoType, input: JsonValue): boolean {
  if (type.shape !== "leaf" || type.name !== "JSONSchemaPropsOrArray") return false;
  return Array.isArray(input) ? input.length === 0 : typeof input !== "object";
}

type Layout = Readonly<{ fields: readonly StructField[]; positions: ReadonlyMap<string, number> }>;

const layouts = new Map<Struct, Layout>();

function layoutOf(struct: Struct): Layout {
  let layout = layouts.get(struct);
  if (!layout) {
    const fields = [...struct.fields.values()];
    layout = { fields, positions: new Map(fields.map(({ name }, position) => [name, position])) };
    layouts.set(struct, layout);
  }
  return layout;
}

class Decoder {
  sawUnknownField = false;
  sawEmptyField: true | undefined;
  readonly #root: Struct;
  readonly #path: Path;
  readonly #rootDepth: number;

  constructor(root: Struct, path: Readonly<Path>) {
    this.#root = root;
    this.#path = [...path];
    this.#rootDepth = path.length;
  }

  value(type: GoType, input: JsonValue): JsonValue {
    if (input === null) return zeroOf(type);
    if (type.shape === "leaf") return this.#leaf(type, input);
    if (type.shape === "list") {
      if (!Array.isArray(input)) throw this.#mismatch(type, input);
      return input.map((item, index) => this.#child(index, type.item, item));
    }
    if (!isJsonObject(input)) throw this.#mismatch(type, input);
    if (type.shape === "struct") return this.#struct(type, input);
    const map: JsonObject = {};
    // Storage does not tell absent bytes from empty ones.
    const absent = type.item.shape === "leaf" && type.item.name === "bytes" ? "" : null;
    for (const key of Object.keys(input).sort()) {
      setOwn(map, key, this.#child(key, type.item, input[key] ?? absent));
    }
    return map;
  }

  #child(step: string | number, type: GoType, input: JsonValue): JsonValue {
    this.#path.push(step);
    const value = this.value(type, input);
    this.#path.pop();
    return value;
  }

  #struct(struct: Struct, input: JsonObject): JsonObject {
    if (this.#path.length > MAX_DEPTH) {
      throw new DecodeError(`exceeded max depth of ${MAX_DEPTH}`, this.#path);
    }
    const output: JsonObject = {};
    const { fields, positions } = layoutOf(struct);
    // Most fields are absent, and asking an object for what it lacks is slow.
    const values = new Array<JsonValue | undefined>(fields.length);
    for (const key in input) {
      const position = positions.get(key);
      if (position === undefined) this.sawUnknownField = true;
      else values[position] = input[key];
    }
    for (let position = 0; position < fields.length; position++) {
      const { name, type, isPointer, isOmitted } = fields[position] as StructField;
      const given = values[position];
      if (given === undefined || given === null) {
        if (!isOmitted) output[name] = isPointer ? null : zeroOf(type);
        continue;
      }
      if (isIgnoredItems(type, given)) continue;
      const value = this.#child(name, type, given);
      const isUnset = isPointer ? value === null : isEmpty(value, type);
      if (!(isOmitted && isUnset) || REFUSED_EMPTY.get(name) === struct.name) output[name] = value;
      else if (isCollection(type) && !OUTSIDE_SPEC.includes(this.#path[0]))
        this.sawEmptyField = true;
    }
    return output;
  }

  #leaf(type: GoType & { name: Leaf }, input: NonNullable<JsonValue>): JsonValue {
    const isText = typeof input === "string";
    switch (type.name) {
      case "string":
        if (isText) return input;
        break;
      case "bool":
        if (typeof input === "boolean") return input;
        break;
      case "IntOrString":
        if (isText || isInteger(input, 32)) return input;
        break;
      case "int32":
      case "int64":
        if (isInteger(input, type.name === "int32" ? 32 : 64)) return input;
        break;
      case "float64":
        if (typeof input === "number") return input;
        break;
      case "Quantity":
        return this.#accept(canonicalQuantity(isText ? input : JSON.stringify(input)));
      case "Time":
      case "MicroTime":
        if (isText) return this.#accept(canonicalTime(input, type.name === "MicroTime"));
        break;
      case "bytes":
        if (isText) return this.#accept(canonicalBase64(input));
        break;
      case "FieldsV1":
        return input;
      case "JSON":
      case "RawExtension":
        return cloneJson(input);
      default:
        return this.value(alternative(type, input), input);
    }
    throw this.#mismatch(type, input);
  }

  #accept(result: string | null | Unparsable): string | null {
    if (typeof result === "string" || result === null) return result;
    throw new DecodeError(result.error, this.#path);
  }

  /** Go names the innermost struct, and the path's fields without positions or map keys. */
  #mismatch(expected: GoType, input: JsonValue): DecodeError {
    let owner = this.#root;
    let type: GoType | undefined = owner;
    const names: Path = [];
    for (const step of this.#path.slice(this.#rootDepth)) {
      type = type && alternative(type, typeof step === "number" ? [] : {});
      if (type?.shape === "struct") {
        owner = type;
        names.push(step);
      }
      type = type && childOf(type, String(step));
    }
    const wanted = goName(expected);
    const place = names.length > 0 ? `struct field ${bareName(owner)}.${names.join(".")}` : "value";
    const found = describe(input, wanted);
    const message = `json: cannot unmarshal ${found} into Go ${place} of type ${wanted}`;
    return new DecodeError(message, this.#path);
  }
}

function isInteger(value: JsonValue, bits: 32 | 64): value is number {
  if (typeof value !== "number") return false;
  // 2^63 - 1 rounds up to 2^63 as a double, so that bound has to be inclusive.
  return bits === 32
    ? (value | 0) === value
    : Number.isInteger(value) && Math.abs(value) <= 2 ** 63;
}

/** Several times faster than `structuredClone` on small values. */
export function cloneJson<T extends JsonValue>(value: T): T {
  return typeof value === "object" ? JSON.parse(JSON.stringify(value)) : value;
}

function childOf(type: GoType, key: string): GoType | undefined {
  if (type.shape === "leaf") return undefined;
  return type.shape === "struct" ? type.fields.get(key)?.type : type.item;
}

/** Without the prefix that tells apart the structs of one name in different API groups. */
function bareName({ name }: Struct): string {
  return name.replace(/^[A-Z][a-z]+V\d(?=[A-Z])/, "");
}

const GO_NAMES = { IntOrString: "int32", Time: "string", MicroTime: "string", bytes: "[]uint8" };

function goName(type: GoType): string {
  if (type.shape === "leaf") return getOwn(GO_NAMES, type.name) ?? type.name;
  if (type.shape === "struct") return `v1.${bareName(type)}`;
  return `${type.shape === "list" ? "[]" : "map[string]"}${goName(type.item)}`;
}

function describe(input: JsonValue, wanted: string): string {
  if (typeof input === "number" && wanted.startsWith("int")) return `number ${input}`;
  if (typeof input === "boolean") return "bool";
  return Array.isArray(input) ? "array" : typeof input;
}

function listUnknown(
  declared: GoType,
  input: JsonValue,
  path: Path,
  found: string[] = [],
): string[] {
  const type = alternative(declared, input);
  if (type.shape === "leaf" || typeof input !== "object" || input === null) return found;
  for (const [key, value] of Object.entries(input)) {
    const child = childOf(type, key);
    path.push(type.shape === "list" ? Number(key) : key);
    if (child) listUnknown(child, value, path, found);
    else found.push(printPath(path));
    path.pop();
  }
  return found;
}
