import { checkDepth } from "../depth.js";
import { MergeError } from "../errors.js";
import { byName } from "../fields/path.js";
import {
  type ListDefinition,
  type MapDefinition,
  type Relationship,
  STANDARD_TYPES,
  type TypeDefinition,
  type TypeReference,
  UNTYPED_DEDUCED,
} from "./definition.js";
import { emptyType, type ListShape, type MapShape, type Type, UNDECLARED } from "./type.js";

const RELATIONSHIPS: readonly Relationship[] = ["atomic", "associative", "separable"];

/** Compiles named types when first asked for, along with those that they refer to. */
export class Compiler {
  readonly #lookUp: (name: string) => TypeDefinition | undefined;
  /** By name and overriding relationship. */
  readonly #compiled = new Map<string, Type>();

  constructor(lookUp: (name: string) => TypeDefinition | undefined) {
    this.#lookUp = lookUp;
  }

  compile(name: string): Type | undefined {
    const reference = { namedType: name };
    if (this.#resolve(reference) === undefined) return undefined;
    try {
      return this.#compile(reference, 0);
    } catch (error) {
      // Half-built types must not serve a later call.
      this.#compiled.clear();
      throw error;
    }
  }

  #resolve(reference: TypeReference): TypeDefinition | undefined {
    const { namedType } = reference;
    if (namedType === undefined) return reference;
    return this.#lookUp(namedType) ?? STANDARD_TYPES.get(namedType);
  }

  #compile(reference: TypeReference, depth: number): Type {
    checkDepth(depth);
    const { namedType, elementRelationship: override } = reference;
    const id = `${override}/${namedType}`;
    const known = this.#compiled.get(id);
    if (known !== undefined) return known;

    const { scalar, list, map } = this.#resolve(reference) ?? {};
    if (!(list || map || (scalar && override === undefined))) {
      return emptyType(`schema error: no type found matching: ${namedType ?? "inlined type"}`);
    }
    // It is registered before it is filled in, so that a type can contain itself.
    const type = emptyType();
    if (namedType !== undefined) this.#compiled.set(id, type);
    const overridden = override === undefined ? {} : { elementRelationship: override };
    type.scalar = scalar;
    type.map = map && this.#compileMap({ ...map, ...overridden }, depth + 1);
    type.list = list && this.#compileList(map ? list : { ...list, ...overridden }, depth + 1);
    return type;
  }

  #compileMap(definition: MapDefinition, depth: number): MapShape {
    const { fields = [], elementType = {}, elementRelationship } = definition;
    checkRelationship(elementRelationship);
    const isOpen = Object.keys(elementType).length > 0;
    const isUntyped = elementType.namedType === UNTYPED_DEDUCED || elementType.scalar === "untyped";
    const untyped = fields.find(({ type }) => !type);
    if (untyped) throw new MergeError("INVALID_SCHEMA", `The field "${untyped.name}" has no type.`);
    return {
      kind: "map",
      atomic: elementRelationship === "atomic",
      fields: new Map(fields.map(({ name, type }) => [name, this.#compile(type, depth)])),
      entry: isOpen ? this.#compile(elementType, depth) : UNDECLARED,
      schemaless: isUntyped && fields.length === 0,
    };
  }

  #compileList(definition: ListDefinition, depth: number): ListShape {
    const { elementType = {}, elementRelationship, keys = [] } = definition;
    checkRelationship(elementRelationship);
    if (!Array.isArray(keys)) {
      throw new MergeError("INVALID_SCHEMA", 'The "keys" of a list must be a list of field names.');
    }
    const fields = this.#resolve(elementType)?.map?.fields ?? [];
    const withFallbacks = keys.map((name) => {
      const fallback = fields.find((field) => field.name === name)?.default ?? undefined;
      return { name, fallback };
    });
    return {
      kind: "list",
      atomic: elementRelationship !== "associative",
      item: this.#compile(elementType, depth),
      keys: withFallbacks.sort(byName),
    };
  }
}

/** A misspelt one would change what is owned singly, with no other sign. */
function checkRelationship(relationship: Relationship | undefined): void {
  if (!relationship || RELATIONSHIPS.includes(relationship)) return;
  const message = `The elementRelationship "${relationship}" must be one of ${RELATIONSHIPS.join(", ")}.`;
  throw new MergeError("INVALID_SCHEMA", message);
}
