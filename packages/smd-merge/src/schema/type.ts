import type { JsonValue } from "@slipway/core";
import type { TypeDefinition } from "./definition.js";

/** A compiled type. References are resolved, so types may form cycles. */
export interface Type {
  scalar: TypeDefinition["scalar"];
  list: ListShape | undefined;
  map: MapShape | undefined;
  /** Why no value at all fits. As in Kubernetes, that matters only once a value gets here. */
  fault: string | undefined;
}

export interface ListShape {
  readonly kind: "list";
  readonly atomic: boolean;
  readonly item: Type;
  /** Sorted by name. None in a set. */
  readonly keys: readonly ListKey[];
}

export type ListKey = Readonly<{ name: string; fallback: JsonValue | undefined }>;

export interface MapShape {
  readonly kind: "map";
  readonly atomic: boolean;
  readonly fields: ReadonlyMap<string, Type>;
  /** The type of the entries that `fields` does not name. */
  readonly entry: Type;
  /** Whether the schema says nothing about what the map holds. */
  readonly schemaless: boolean;
}

export type Shape = ListShape | MapShape;

export function emptyType(fault?: string): Type {
  return { scalar: undefined, list: undefined, map: undefined, fault };
}

export const UNDECLARED: Type = emptyType("field not declared in schema");

export function fieldType(map: MapShape, name: string): Type {
  return map.fields.get(name) ?? map.entry;
}

/**
 * How a valid value is walked: as a map, as a list, or (undefined) as a scalar. Null fits every
 * shape, and takes the first that the type has of map, scalar and list.
 */
export function shapeOf(type: Type, value: JsonValue): Shape | undefined {
  if (typeof value !== "object") return undefined;
  if (value === null) return type.map ?? (type.scalar === undefined ? type.list : undefined);
  return Array.isArray(value) ? type.list : type.map;
}
