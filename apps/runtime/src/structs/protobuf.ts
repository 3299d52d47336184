import { type JsonObject, type JsonValue, messageOf, setOwn } from "@slipway/core";
import { PbfReader } from "pbf";
import { decodeStruct, MAX_DEPTH, zeroOf } from "./decode.js";
import { DecodeError } from "./decode-error.js";
import { type GoType, type Leaf, type Struct, structNamed, structOfKind } from "./struct.js";

const MAGIC = Buffer.from("k8s\0");
const VARINT = 0;
const FIXED_64 = 1;
const DELIMITED = 2;
const FIXED_32 = 5;

/** One field's value on the wire: a number, or bytes whose meaning depends on the field's type. */
type Wire = number | Buffer;

/** The object in a Kubernetes protobuf body, as its sender would have written it in JSON. */
export function decodeProtobuf(bytes: Uint8Array): JsonObject {
  const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) {
    throw new DecodeError("provided data does not appear to be a protobuf message");
  }
  const envelope = lastOfEach(body.subarray(MAGIC.length));
  const typeMeta = lastOfEach(envelope.get(1));
  const apiVersion = textOf(typeMeta.get(1));
  const kind = textOf(typeMeta.get(2));
  // Every API group has its own name for the same options.
  const struct = structOfKind(kind === "DeleteOptions" ? "v1" : apiVersion, kind);
  if (!struct) {
    const [quotedKind, quotedVersion] = [kind, apiVersion].map((text) => JSON.stringify(text));
    throw new DecodeError(`no kind ${quotedKind} is registered for version ${quotedVersion}`);
  }
  // The wire holds every unset field too; decoding drops those that JSON would leave out.
  return decodeStruct(struct, { ...readStruct(struct, envelope.get(2), 0), apiVersion, kind })
    .value;
}

function malformed(why: string): DecodeError {
  return new DecodeError(`proto: ${why}`);
}

function* fieldsOf(message: Wire | undefined): Generator<[number, Wire]> {
  const bytes = bytesOf(message);
  const reader = new PbfReader(bytes);
  while (reader.pos < bytes.length) {
    const tag = readVarint(reader);
    if (tag < 8 || tag >= 2 ** 31) throw malformed("illegal tag");
    if ((tag & 7) === VARINT) {
      yield [tag >> 3, readVarint(reader)];
      continue;
    }
    const length = lengthOf(tag & 7, reader);
    if (length < 0 || reader.pos + length > bytes.length) throw malformed("unexpected EOF");
    reader.pos += length;
    yield [tag >> 3, bytes.subarray(reader.pos - length, reader.pos)];
  }
}

function lengthOf(wireType: number, reader: PbfReader): number {
  if (wireType === DELIMITED) return readVarint(reader);
  if (wireType === FIXED_64) return 8;
  if (wireType === FIXED_32) return 4;
  throw malformed(`illegal wireType ${wireType}`);
}

function readVarint(reader: PbfReader): number {
  let value: number;
  try {
    value = reader.readVarint(true);
  } catch (error) {
    throw malformed(messageOf(error));
  }
  // pbf reads past the end without complaint.
  if (reader.pos > reader.length) throw malformed("unexpected EOF");
  return value;
}

function lastOfEach(message: Wire | undefined): Map<number, Wire> {
  return new Map(fieldsOf(message));
}

function bytesOf(wire: Wire | undefined): Buffer {
  if (typeof wire === "number") throw malformed("wrong wireType: expected bytes");
  return wire ?? Buffer.alloc(0);
}

function numberOf(wire: Wire | undefined): number {
  if (typeof wire === "object") throw malformed("wrong wireType: expected a varint");
  return wire ?? 0;
}

function textOf(wire: Wire | undefined): string {
  return bytesOf(wire).toString();
}

function readStruct(struct: Struct, message: Wire | undefined, depth: number): JsonObject {
  if (depth > MAX_DEPTH) throw malformed(`exceeded max depth of ${MAX_DEPTH}`);
  const output: JsonObject = {};
  for (const [number, wire] of fieldsOf(message)) {
    const field = struct.numbered.get(number);
    if (!field) continue;
    const { name, type } = field;
    if (type.shape === "list") {
      output[name] ??= [];
      (output[name] as JsonValue[]).push(read(type.item, wire, depth));
    } else if (type.shape === "map") {
      const entry = lastOfEach(wire);
      const value = entry.has(2) ? read(type.item, entry.get(2), depth) : zeroOf(type.item);
      output[name] ??= {};
      setOwn(output[name] as JsonObject, textOf(entry.get(1)), value);
    } else if (name === "") {
      Object.assign(output, read(type, wire, depth));
    } else {
      output[name] = read(type, wire, depth);
    }
  }
  return output;
}

function read(type: GoType, wire: Wire | undefined, depth: number): JsonValue {
  if (type.shape === "struct") return readStruct(type, wire, depth + 1);
  if (type.shape === "leaf") return readLeaf(type.name, wire, depth);
  // A list that is a map's value is wrapped in a message of its own.
  return allOf(1, wire).map((item) => read(type.item, item, depth));
}

function allOf(wanted: number, message: Wire | undefined): Wire[] {
  return [...fieldsOf(message)].filter(([number]) => number === wanted).map(([, wire]) => wire);
}

function readLeaf(leaf: Leaf, wire: Wire | undefined, depth: number): JsonValue {
  switch (leaf) {
    case "string":
      return textOf(wire);
    case "bytes":
      return bytesOf(wire).toString("base64");
    case "bool":
      return numberOf(wire) !== 0;
    case "int32":
    case "int64":
      return numberOf(wire);
    case "float64":
      return readDouble(bytesOf(wire));
    default:
      return readWrapped(leaf, wire, depth);
  }
}

/** The types that are a message on the wire, and something simpler in JSON. */
function readWrapped(leaf: Leaf, wire: Wire | undefined, depth: number): JsonValue {
  const parts = lastOfEach(wire);
  const schema = (part?: Wire) => readStruct(structNamed("JSONSchemaProps"), part, depth + 1);
  if (parts.size === 0) return null;
  switch (leaf) {
    case "Time":
    case "MicroTime":
      return timeOf(numberOf(parts.get(1)), numberOf(parts.get(2)));
    case "Quantity":
      return textOf(parts.get(1));
    case "IntOrString":
      return numberOf(parts.get(1)) === 1 ? textOf(parts.get(3)) : numberOf(parts.get(2));
    case "JSONSchemaPropsOrArray":
      return parts.has(1) ? schema(parts.get(1)) : allOf(2, wire).map(schema);
    case "JSONSchemaPropsOrStringArray":
      return parts.has(1) ? schema(parts.get(1)) : allOf(2, wire).map(textOf);
    case "JSONSchemaPropsOrBool":
      return parts.has(2) ? schema(parts.get(2)) : numberOf(parts.get(1)) !== 0;
    default:
      return parseJson(textOf(parts.get(1)), depth);
  }
}

function readDouble(bytes: Buffer): number {
  const value = bytes.length === 8 ? bytes.readDoubleLE() : Number.NaN;
  if (!Number.isFinite(value)) throw malformed("expected a finite double");
  return value;
}

function timeOf(seconds: number, nanos: number): string {
  const date: string | null = new Date(seconds * 1000).toJSON();
  if (date === null) throw malformed("time out of range");
  const micros = String(Math.floor(nanos / 1000)).padStart(6, "0");
  return date.replace(".000Z", `.${micros}Z`);
}

function parseJson(text: string, depth: number): JsonValue {
  let value: JsonValue;
  try {
    value = text === "" ? null : JSON.parse(text);
  } catch {
    throw malformed("a field that must hold JSON does not");
  }
  if (nestsDeeper(value, MAX_DEPTH - depth)) throw malformed(`exceeded max depth of ${MAX_DEPTH}`);
  return value;
}

function nestsDeeper(value: JsonValue, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels <= 0 || Object.values(value).some((child) => nestsDeeper(child, levels - 1));
}
