import { checkOptions, type JsonValue } from "@slipway/core";
import { MergeError } from "../errors.js";
import { checkFieldSet, FieldSet } from "../fields/field-set.js";
import type { Type } from "../schema/type.js";
import { compare } from "./compare.js";
import { merge } from "./merge.js";
import { extract, remove, withKeyFields } from "./remove.js";
import { toNodes } from "./to-nodes.js";
import { validate } from "./validate.js";

/** What is added or removed is listed with everything below it; only leaves are modified. */
export type Comparison = Readonly<{ added: FieldSet; modified: FieldSet; removed: FieldSet }>;

/** A value that fits its type. Results share subtrees with their inputs, so change neither. */
export class TypedValue {
  readonly value: JsonValue;
  /** @internal */
  readonly type: Type;
  /** Whether every list item is known to have a key of its own. */
  readonly #hasUniqueKeys: boolean;

  private constructor(value: JsonValue, type: Type, hasUniqueKeys: boolean) {
    this.value = value;
    this.type = type;
    this.#hasUniqueKeys = hasUniqueKeys;
  }

  /** @internal */
  static of(value: JsonValue, type: Type, hasUniqueKeys = false): TypedValue {
    return new TypedValue(value, type, hasUniqueKeys);
  }

  /** The fields that a manager would own by applying this value. */
  fields(): FieldSet {
    return FieldSet.fromNodes(toNodes(this.value, this.type));
  }

  /** This value with `other` laid over it. Nothing is removed, unless inside something atomic. */
  merge(other: TypedValue): TypedValue {
    return this.mergeInDetail(other).merged;
  }

  /** @internal */
  mergeInDetail(other: TypedValue): { merged: TypedValue; ignoredEmpty: boolean } {
    this.#checkSameType(other);
    if (!other.#hasUniqueKeys) validate(other.value, other.type, false);
    const { value, ignoredEmpty } = merge(this.value, other.value, this.type);
    return { merged: TypedValue.of(value, this.type), ignoredEmpty };
  }

  /** What changes from this value to `other`. The order of keyed lists and sets does not count. */
  compare(other: TypedValue): Comparison {
    this.#checkSameType(other);
    return compare(this.value, other.value, this.type);
  }

  /** Without these fields. A map or list that this empties becomes null. */
  remove(fields: FieldSet): TypedValue {
    checkFieldSet(fields);
    return TypedValue.of(remove(this.value, this.type, fields.nodes, null) ?? null, this.type);
  }

  /** Only these fields, which should be leaves. `withKeys` keeps the keys of list items too. */
  extract(fields: FieldSet, options?: { withKeys?: boolean }): TypedValue {
    checkFieldSet(fields);
    checkOptions(options, { withKeys: "boolean" });
    const keys = options?.withKeys ? withKeyFields(fields.intersection(this.fields())) : fields;
    return TypedValue.of(extract(this.value, this.type, fields.union(keys).nodes), this.type);
  }

  #checkSameType(other: TypedValue): void {
    if (other?.type === this.type) return;
    throw new MergeError("TYPE_MISMATCH", "Expected two values of the same type and schema.");
  }
}
