import type { JsonValue } from "@slipway/core";
import { checkDepth } from "../../depth.js";
import { MergeError } from "../../errors.js";
import {
  type ListDefinition,
  type MapDefinition,
  type Relationship,
  STANDARD_TYPES,
  type TypeDefinition,
  type TypeReference,
  UNTYPED_ATOMIC,
  UNTYPED_DEDUCED,
} from "../../schema/definition.js";

/** The parts of an OpenAPI schema that bear on merging. */
export interface Model {
  $ref?: string;
  allOf?: Model[];
  type?: string;
  format?: string;
  default?: JsonValue;
  properties?: Record<string, Model>;
  additionalProperties?: Model | boolean;
  items?: Model;
  "x-kubernetes-embedded-resource"?: boolean;
  "x-kubernetes-group-version-kind"?: { group?: string; version: string; kind: string }[];
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-map-type"?: string;
  "x-kubernetes-patch-merge-key"?: string;
  "x-kubernetes-patch-strategy"?: string;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
}

/** Kubernetes knows these by name, and disregards what OpenAPI says of them. */
const SPECIAL_MODELS = new Map<string, TypeDefinition | undefined>([
  ["io.k8s.apimachinery.pkg.api.resource.Quantity", { scalar: "untyped" }],
  ["io.k8s.apimachinery.pkg.runtime.RawExtension", STANDARD_TYPES.get(UNTYPED_ATOMIC)],
]);

/** Where a schema stands in its model. Preserving unknown fields holds for all that is below. */
type Place = Readonly<{ path: string; depth: number; preservesUnknown: boolean }>;

export function toDefinition(name: string, model: Model): TypeDefinition {
  const top = { path: name, depth: 0, preservesUnknown: false };
  return SPECIAL_MODELS.get(name) ?? toReference(model, top);
}

function invalid({ path }: Place, what: string): MergeError {
  return new MergeError("INVALID_SCHEMA", `The schema at ${path} ${what}.`);
}

function down(place: Place, step: string): Place {
  return { ...place, path: place.path + step, depth: place.depth + 1 };
}

function toReference(model: Model, outer: Place): TypeReference {
  checkDepth(outer.depth);
  if (typeof model !== "object" || model === null) throw invalid(outer, "is not an object");
  const target = model.$ref ?? (model.allOf?.length === 1 ? model.allOf[0]?.$ref : undefined);
  if (target !== undefined) {
    const namedType = target.slice(target.lastIndexOf("/") + 1);
    return { namedType, elementRelationship: mapRelationship(model, outer) };
  }
  const preserves = model["x-kubernetes-preserve-unknown-fields"] === true;
  const place = preserves ? { ...outer, preservesUnknown: true } : outer;
  switch (model.type || "any") {
    case "any":
      return { scalar: "untyped", list: toList(model, place), map: toMap(model, place) };
    case "object":
      return { map: toMap(model, place) };
    case "array":
      return { list: toList(model, place) };
    case "integer":
    case "number":
      return { scalar: "numeric" };
    case "boolean":
      return { scalar: "boolean" };
    case "string":
      return { scalar: !model.format || model.format === "byte" ? "string" : "untyped" };
    default:
      throw invalid(place, `has the unknown type "${model.type}"`);
  }
}

function toMap(model: Model, place: Place): MapDefinition {
  const fields = Object.entries(model.properties ?? {}).map(([name, field]) => {
    return { name, type: toReference(field, down(place, `.${name}`)), default: field.default };
  });
  const entry = model.additionalProperties ?? (place.preservesUnknown || fields.length === 0);
  const elementRelationship = mapRelationship(model, place);
  if (entry === false) return { fields, elementRelationship };
  const elementType =
    entry === true ? { namedType: UNTYPED_DEDUCED } : toReference(entry, down(place, ".*"));
  return { fields, elementType, elementRelationship };
}

function mapRelationship(model: Model, place: Place): Relationship | undefined {
  const mapType = model["x-kubernetes-map-type"];
  if (mapType === undefined || mapType === "atomic") return mapType;
  if (mapType === "granular") return "separable";
  throw invalid(place, `has the unknown x-kubernetes-map-type "${mapType}"`);
}

function toList(model: Model, place: Place): ListDefinition {
  const { items } = model;
  const elementType = items ? toReference(items, down(place, "[]")) : { namedType: UNTYPED_ATOMIC };
  const keys = listKeys(model, place);
  return { elementType, elementRelationship: keys ? "associative" : "atomic", keys };
}

/** Empty for a set, and undefined for an atomic list. */
function listKeys(model: Model, place: Place): string[] | undefined {
  const listType = model["x-kubernetes-list-type"];
  switch (listType) {
    case undefined: {
      // Models older than server-side apply say only how to patch them.
      if (!model["x-kubernetes-patch-strategy"]?.startsWith("merge")) return undefined;
      const key = model["x-kubernetes-patch-merge-key"];
      return key === undefined ? [] : [key];
    }
    case "atomic":
      return undefined;
    case "set":
      return [];
    case "map": {
      const keys = model["x-kubernetes-list-map-keys"];
      if (!Array.isArray(keys)) throw invalid(place, "needs x-kubernetes-list-map-keys");
      return keys;
    }
    default:
      throw invalid(place, `has the unknown x-kubernetes-list-type "${listType}"`);
  }
}
