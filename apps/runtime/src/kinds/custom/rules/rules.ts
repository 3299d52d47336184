import type { CelValue } from "@bufbuild/cel";
import { isJsonObject, type JsonValue, jsonEqual } from "@slipway/core";
import { MAX_WORK_PER_EXPRESSION } from "../../../cel/meter.js";
import { ExpressionError, usableMessage } from "../../../cel/program.js";
import { type Converted, optional, toCel } from "../../../cel/values.js";
import { valueAt } from "../../../conventions/value-at.js";
import { Field } from "../../../validation/field.js";
import { OMITTED } from "../../../validation/field-errors.js";
import {
  hasRules,
  itemsOf,
  memberOf,
  oldItemFinder,
  propertyOf,
  resolvePath,
  type Schema,
} from "../../../validation/schema.js";
import { type CompiledRule, rootSchema, rulesOf } from "./compile-rules.js";

const MAX_WORK_PER_OBJECT = 5_000_000;
const NO_FURTHER_RULES = "no further validation rules will be run";

/** A value, with the nearest value around it that has an old self, and that old self. */
type Place = Readonly<{
  value: JsonValue;
  old: JsonValue | undefined;
  schema: Schema;
  field: Field;
  isUnchanged(): boolean;
}>;

/** Evaluates the `x-kubernetes-validations` of a whole object. `old` is absent on a create. */
export function validateRules(
  object: JsonValue,
  old: JsonValue | undefined,
  schema: Schema,
  root: Field,
  warn: (text: string) => void,
): void {
  new Evaluation(warn).visit(object, old, rootSchema(schema), root, () => false);
}

/**
 * Evaluates the rules on each default of one schema: as a new value, and then as one that stayed
 * the same. They share the budget of one object.
 */
export function defaultValidator(): (value: JsonValue, schema: Schema, field: Field) => void {
  const evaluation = new Evaluation(() => {});
  return (value, schema, field) => {
    const visit = (old?: JsonValue) => evaluation.visit(value, old, schema, field, () => false);
    if (field.passes(visit)) visit(value);
  };
}

class Evaluation {
  #workLeft = MAX_WORK_PER_OBJECT;
  readonly #converted: Converted = new WeakMap();
  readonly #warn: (text: string) => void;

  constructor(warn: (text: string) => void) {
    this.#warn = warn;
  }

  visit(
    value: JsonValue,
    old: JsonValue | undefined,
    schema: Schema | undefined,
    field: Field,
    isParentUnchanged: () => boolean,
  ): void {
    if (value === null || !schema || !hasRules(schema)) return;
    const isUnchanged = old === undefined ? isParentUnchanged : once(() => jsonEqual(value, old));
    for (const rule of rulesOf(schema)) {
      if (this.#workLeft < 0) return;
      this.#evaluate(rule, { value, old: old ?? undefined, schema, field, isUnchanged });
    }
    if (Array.isArray(value)) {
      const oldItem = oldItemFinder(old, schema);
      for (const [index, item] of value.entries()) {
        this.visit(item, oldItem(item), itemsOf(schema), field.item(index), isUnchanged);
      }
    } else if (isJsonObject(value)) {
      for (const [key, member] of Object.entries(value)) {
        const place = propertyOf(schema, key) ? field.at(key) : field.item(key);
        this.visit(member, valueAt(old, key), memberOf(schema, key), place, isUnchanged);
      }
    }
  }

  #evaluate({ rule, condition, message }: CompiledRule, place: Place): void {
    const { value, old, schema, field } = place;
    const title = (rule.message ?? rule.rule).trim();
    if (condition instanceof ExpressionError) {
      this.#warn(`${field.path || "<root>"}: rule not evaluated (${condition.message}): ${title}`);
      return;
    }
    if (condition.usesOldSelf && old === undefined && !rule.optionalOldSelf) return;
    const oldSelf = old === undefined ? undefined : toCel(old, schema, this.#converted);
    const variables: Record<string, CelValue> = {
      self: toCel(value, schema, this.#converted),
      oldSelf: rule.optionalOldSelf ? optional(oldSelf) : (oldSelf ?? null),
    };
    const outcome = condition.run(variables);
    if (!this.#spend(outcome.work, title, place) || outcome.value === true) return;
    if (outcome.error !== undefined) {
      field.invalid(schema.type ?? "", `${outcome.error} evaluating rule: ${title}`);
      return;
    }
    const worded = message instanceof ExpressionError ? undefined : message?.run(variables);
    if (!this.#spend(worded?.work ?? 0, title, place)) return;
    const detail = usableMessage(worded?.value) ?? (rule.message ? title : `failed rule: ${title}`);

    // A fault that the write left as it was is only worth a warning.
    const isTolerated = !condition.usesOldSelf && place.isUnchanged();
    const base = isTolerated ? new Field(field.path) : field;
    const relative = rule.fieldPath && resolvePath(schema, rule.fieldPath)?.relative;
    report(rule.reason, detail, relative ? base.at(relative) : base, place);
    if (isTolerated) this.#warn(`${base.causes[0]?.field}: ${base.causes[0]?.message}`);
  }

  /** Whether evaluation may go on. */
  #spend(work: number, title: string, { field, schema }: Place): boolean {
    this.#workLeft -= work;
    const type = schema.type ?? "";
    if (work > MAX_WORK_PER_EXPRESSION) {
      const why = `${NO_FURTHER_RULES} due to call cost exceeds limit for rule: ${title}`;
      field.invalid(type, `'operation cancelled: actual cost limit exceeded': ${why}`);
      this.#workLeft = -1;
    } else if (this.#workLeft < 0) {
      field.invalid(
        type,
        `validation failed due to running out of cost budget, ${NO_FURTHER_RULES}`,
      );
    }
    return this.#workLeft >= 0;
  }
}

function once(compute: () => boolean): () => boolean {
  let result: boolean | undefined;
  return () => {
    result ??= compute();
    return result;
  };
}

function report(reason: string | undefined, detail: string, field: Field, { schema }: Place): void {
  const shown = schema.type ?? OMITTED;
  if (reason === "FieldValueForbidden") field.forbidden(detail);
  else if (reason === "FieldValueRequired") field.required(detail);
  else if (reason === "FieldValueDuplicate") field.duplicate(shown);
  else field.invalid(shown, detail);
}
