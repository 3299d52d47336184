import type { JsonValue } from "@slipway/core";

/** A schema in the format of Kubernetes' structured-merge-diff, parsed from its YAML or JSON. */
export interface SchemaDefinition {
  readonly types: readonly (TypeDefinition & { readonly name: string })[];
}

/** A type allows the shapes that it defines, and always null. */
export interface TypeDefinition {
  readonly scalar?: "string" | "numeric" | "boolean" | "untyped";
  readonly list?: ListDefinition;
  readonly map?: MapDefinition;
}

/** A named type, or a definition in place. */
export interface TypeReference extends TypeDefinition {
  readonly namedType?: string;
  /** Overrides the relationship of the map or list that is referred to. */
  readonly elementRelationship?: Relationship;
}

export type Relationship = "atomic" | "associative" | "separable";

export interface ListDefinition {
  readonly elementType: TypeReference;
  /** The items of an `associative` list are owned singly. Any other list is owned as a whole. */
  readonly elementRelationship?: Relationship;
  /** The fields that identify an item. An associative list without them is a set of scalars. */
  readonly keys?: readonly string[];
}

export interface MapDefinition {
  readonly fields?: readonly FieldDefinition[];
  /** The type of every entry that `fields` does not name. Without it there may be none. */
  readonly elementType?: TypeReference;
  /** An `atomic` map is owned as a whole. */
  readonly elementRelationship?: Relationship;
}

export interface FieldDefinition {
  readonly name: string;
  readonly type: TypeReference;
  /** Stands in for a missing key field. It is never written to an object. */
  readonly default?: JsonValue;
}

/** Any value, owned as a whole. */
export const UNTYPED_ATOMIC = "__untyped_atomic_";
/** Any value, with the entries of maps owned singly and lists as a whole. */
export const UNTYPED_DEDUCED = "__untyped_deduced_";

function untyped(name: string, elementRelationship: Relationship): [string, TypeDefinition] {
  const list = { elementType: { namedType: UNTYPED_ATOMIC } };
  const map = { elementType: { namedType: name }, elementRelationship };
  return [name, { scalar: "untyped", list, map }];
}

/** Every schema may refer to these without defining them. */
export const STANDARD_TYPES: ReadonlyMap<string, TypeDefinition> = new Map([
  untyped(UNTYPED_ATOMIC, "atomic"),
  untyped(UNTYPED_DEDUCED, "separable"),
]);
