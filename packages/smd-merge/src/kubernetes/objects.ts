import { describeType, isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { MergeError } from "../errors.js";
import { asMap } from "../typed/containers.js";
import type { MergeType } from "../typed/schema.js";
import type { TypedValue } from "../typed/typed-value.js";

export type Identity = Readonly<{ apiVersion: string; kind: string }>;

/**
 * The type of a result that was made from a `T`. A literal says nothing of the fields that a write
 * adds, so it gives a `JsonObject`. An interface, a class, or a type that has `managedFields` is kept.
 */
export type Written<T> = [keyof T] extends [never]
  ? JsonObject
  : T extends Literal
    ? "managedFields" extends OptionalKeys<NonNullable<T["metadata"]>>
      ? T
      : JsonObject
    : T;

/** JSON as the compiler infers it: in `[{ a }, { b }]`, the first item gains a `b?: undefined`. */
type Literal = { readonly [key: string]: LiteralValue };

type LiteralValue =
  undefined | null | boolean | number | string | readonly LiteralValue[] | Literal;

type OptionalKeys<T> = { [Key in keyof T]-?: undefined extends T[Key] ? Key : never }[keyof T];

/** Refuses a list, text or a promise, which would read as an object with nothing in it. */
export function asObject(name: string, value: unknown): JsonObject {
  if (isJsonObject(value)) return value;
  const message = `Expected ${name} to be a Kubernetes object, got ${describeType(value)}.`;
  throw new MergeError("INVALID_OBJECT", message);
}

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
