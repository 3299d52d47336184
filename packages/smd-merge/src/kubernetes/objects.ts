import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { MergeError } from "../errors.js";
import { asMap } from "../typed/containers.js";
import type { MergeType } from "../typed/schema.js";
import type { TypedValue } from "../typed/typed-value.js";

export type Identity = Readonly<{ apiVersion: string; kind: string }>;

export function identityOf(object: JsonObject): Identity {
  const { apiVersion, kind } = asMap(object);
  if (typeof apiVersion === "string" && typeof kind === "string" && apiVersion && kind) {
    return { apiVersion, kind };
  }
  throw new MergeError("INVALID_OBJECT", "Expected an object with an apiVersion and a kind.");
}

export function metadataOf(object: JsonValue): JsonObject {
  return asMap(asMap(object).metadata ?? null);
}

export function withMetadata(object: JsonObject, fields: JsonObject): JsonObject {
  return { ...object, metadata: { ...metadataOf(object), ...fields } };
}

export function withoutManagedFields(object: JsonObject): JsonObject {
  const { metadata } = object;
  if (!isJsonObject(metadata) || !("managedFields" in metadata)) return object;
  const { managedFields: _, ...rest } = metadata;
  return { ...object, metadata: rest };
}

/** The content of an object as a server holds it, where list items may share a key. */
export function typedContent(object: JsonObject, type: MergeType): TypedValue {
  return type.validate(withoutManagedFields(object), { allowDuplicates: true });
}
