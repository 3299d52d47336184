import { checkOptions, type JsonValue } from "@slipway/core";
import { MergeError } from "../errors.js";
import { checkFieldSet, type FieldSet } from "../fields/field-set.js";
import { Compiler } from "../schema/compile.js";
import { type SchemaDefinition, UNTYPED_DEDUCED } from "../schema/definition.js";
import type { Type } from "../schema/type.js";
import { reconcile } from "./reconcile.js";
import { TypedValue } from "./typed-value.js";
import { validate } from "./validate.js";

/** Named types. Each is compiled when first asked for, so keep the schema for later calls. */
export class Schema {
  readonly #compiler: Compiler;

  constructor(definition: SchemaDefinition) {
    if (!Array.isArray(definition?.types)) {
      throw new MergeError("INVALID_SCHEMA", 'Expected a schema to have a list of "types".');
    }
    const types = new Map(definition.types.map((type) => [type.name, type]));
    this.#compiler = new Compiler((name) => types.get(name));
  }

  type(name: string): MergeType {
    const compiled = this.#compiler.compile(name);
    if (compiled !== undefined) return MergeType.of(compiled);
    throw new MergeError("UNKNOWN_TYPE", `The schema has no type named "${name}".`);
  }
}

/** Says which values are valid, how they merge and which of their parts are owned singly. */
export class MergeType {
  readonly #compiled: Type;

  private constructor(compiled: Type) {
    this.#compiled = compiled;
  }

  /** @internal */
  static of(compiled: Type): MergeType {
    return new MergeType(compiled);
  }

  /**
   * Checks a value, or throws a `ValidationError`. It is copied only to leave out undefined properties.
   * List items may share a key only with `allowDuplicates`, which is meant for stored objects and updates.
   */
  validate(value: JsonValue | object, options?: { allowDuplicates?: boolean }): TypedValue {
    checkOptions(options, { allowDuplicates: "boolean" });
    const allowDuplicates = options?.allowDuplicates ?? false;
    const checked = validate(value as JsonValue, this.#compiled, allowDuplicates);
    return TypedValue.of(checked, this.#compiled, !allowDuplicates);
  }

  /** Adapts fields recorded under an older schema: part of what is now atomic becomes all of it. */
  reconcile(fields: FieldSet): FieldSet {
    checkFieldSet(fields);
    return reconcile(fields, this.#compiled);
  }
}

/** The type of values that have no schema: maps merge by key, and lists are atomic. */
export const deducedType: MergeType = new Schema({ types: [] }).type(UNTYPED_DEDUCED);
