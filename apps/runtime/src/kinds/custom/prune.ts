import type { KubeObject } from "@slipway/client";
import { isJsonObject, type JsonObject, type JsonValue, setOwn } from "@slipway/core";
import { cloneJson, decodeStruct, type Path, printPath } from "../../structs/decode.js";
import { DecodeError } from "../../structs/decode-error.js";
import { structNamed } from "../../structs/struct.js";
import { itemsOf, memberOf, RESOURCE_FIELDS, type Schema } from "../../validation/schema.js";
import type { Decoded } from "../kind.js";

type Walk = Readonly<{
  path: Path;
  unknown: string[];
  unknownMetadata: string[];
  keepsNulls?: boolean;
}>;

/** A copy without the fields and nulls that the schema has no place for. */
export function pruneObject(input: JsonObject, schema: Schema, keepsNulls = false): Decoded {
  const walk: Walk = { path: [], unknown: [], unknownMetadata: [], keepsNulls };
  const root = { ...schema, "x-kubernetes-embedded-resource": true };
  const object = prune({ ...input, metadata: input.metadata ?? {} }, root, false, walk);
  const unknownFields = [...walk.unknownMetadata, ...walk.unknown.sort()];
  return { object: object as KubeObject, unknownFields };
}

export function hasUnknownFields(value: JsonValue, schema: Schema): boolean {
  const walk: Walk = { path: [], unknown: [], unknownMetadata: [] };
  prune(value, schema, false, walk);
  return walk.unknown.length > 0;
}

/** A list that preserves unknown fields passes that on to its items, as `inherits`. */
function prune(
  value: JsonValue,
  schema: Schema | undefined,
  inherits: boolean,
  walk: Walk,
): JsonValue {
  if (typeof value !== "object" || value === null) return value;
  const preserves = inherits || schema?.["x-kubernetes-preserve-unknown-fields"] === true;
  if (isJsonObject(value)) return pruneFields(value, schema, preserves, walk);
  return value.map((item, index) => {
    walk.path.push(index);
    const pruned = prune(item, itemsOf(schema), preserves, walk);
    walk.path.pop();
    return pruned;
  });
}

function pruneFields(
  input: JsonObject,
  schema: Schema | undefined,
  preserves: boolean,
  walk: Walk,
) {
  const output: JsonObject = {};
  for (const key of Object.keys(input).sort()) {
    const value = input[key] ?? null;
    const member = memberOf(schema, key);
    const isStrayNull =
      value === null && member && !member.nullable && member.default === undefined;
    if (isStrayNull && !walk.keepsNulls) continue;
    walk.path.push(key);
    if (schema?.["x-kubernetes-embedded-resource"] && RESOURCE_FIELDS.includes(key)) {
      output[key] = decodeResourceField(key, value, walk);
    } else if (member || schema?.additionalProperties !== undefined) {
      setOwn(output, key, prune(value, member, false, walk));
    } else if (preserves) {
      setOwn(output, key, cloneJson(value));
    } else {
      walk.unknown.push(printPath(walk.path));
    }
    walk.path.pop();
  }
  return output;
}

function decodeResourceField(key: string, input: JsonValue, walk: Walk): JsonValue {
  if (key === "metadata") {
    const { value, unknownFields } = decodeStruct(structNamed("ObjectMeta"), input, walk.path);
    for (const field of unknownFields) walk.unknownMetadata.push(field);
    return value;
  }
  if (typeof input === "string") return input;
  const message = `${printPath(walk.path)}: Invalid value: ${JSON.stringify(input)}: must be a string`;
  throw new DecodeError(message, walk.path);
}
