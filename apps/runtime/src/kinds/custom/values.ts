// Checks a value against its schema. The messages are those of Kubernetes' OpenAPI validator.
import { getOwn, isJsonObject, type JsonObject, type JsonValue, jsonEqual } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";
import { Field } from "../../validation/field.js";
import { invalidType } from "../../validation/field-errors.js";
import { formatTest } from "../../validation/formats.js";
import { compilePattern } from "../../validation/pattern.js";
import { itemsOf, memberOf, oldItemFinder, type Schema } from "../../validation/schema.js";

/** Where the check began. Messages name a field from there, and some faults are reported there. */
type Start = Field;

/** A value that equals its `old` self is never at fault, so a stricter schema blocks no other edit. */
export function validateValue(
  value: JsonValue,
  old: JsonValue | undefined,
  schema: Schema,
  field: Field,
  start: Start = field,
): void {
  const before = field.causes.length;
  checkType(value, schema, field, start);
  if (value !== null) checkAlternatives(value, schema, field, start);
  if (typeof value === "string") checkString(value, schema, field, start);
  else if (typeof value === "number") checkNumber(value, schema, field, start);
  else if (Array.isArray(value)) checkList(value, old, schema, field, start);
  if (schema.enum && !schema.enum.some((allowed) => value !== null && jsonEqual(allowed, value))) {
    const texts = schema.enum.map((one) => (typeof one === "string" ? one : JSON.stringify(one)));
    field.notSupported(value, texts);
  }
  if (isJsonObject(value)) checkObject(value, old, schema, field, start);
  if (field.causes.length > before && jsonEqual(value, old)) field.causes.length = before;
}

function nameOf(field: Field, start: Start): string {
  return field.path.slice(start.path.length).replace(/^\./, "");
}

function should(value: unknown, demand: string, field: Field, start: Start): void {
  field.invalid(value, `${nameOf(field, start)} in body should ${demand}`);
}

function wrongType(found: string, expected: string, field: Field, start: Start): void {
  const detail = `${nameOf(field, start)} in body must be of type ${expected}: ${JSON.stringify(found)}`;
  field.causes.push(invalidType(field.path, found, detail));
}

function typeOf(value: JsonValue): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) && Math.abs(value as number) <= 2 ** 63 ? "integer" : typeof value;
}

const GO_NUMBERS: Record<string, string> = { integer: "int64", number: "float64" };

function checkType(value: JsonValue, schema: Schema, field: Field, start: Start): void {
  const expected = schema["x-kubernetes-int-or-string"] ? "integer,string" : schema.type;
  const found = typeOf(value);
  if (expected === undefined || expected === found || (value === null && schema.nullable)) return;
  if (expected === "number" && found === "integer") return;
  if (expected === "integer,string" && (found === "integer" || found === "string")) return;
  // Where there is a format, Kubernetes names it instead of the type.
  if (schema.format && formatTest(schema.format) && value !== null && found !== "array") {
    wrongType(GO_NUMBERS[found] ?? "", schema.format, field, start);
  } else {
    wrongType(found, expected, field, start);
  }
}

function checkString(value: string, schema: Schema, field: Field, start: Start): void {
  const { maxLength, minLength, pattern, format } = schema;
  // A character takes one or two UTF-16 units, so counting is needed only near a bound.
  const isClear = value.length <= (maxLength ?? Infinity) && value.length >= 2 * (minLength ?? 0);
  const length = isClear ? value.length : [...value].length;
  if (maxLength !== undefined && length > maxLength) {
    field.tooLong(maxLength);
  } else if (minLength !== undefined && length < minLength) {
    should(value, `be at least ${minLength} chars long`, field, start);
  } else if (pattern && !compilePattern(pattern).test(value)) {
    should(value, `match '${pattern}'`, field, start);
  }
  if (format && formatTest(format)?.(value) === false) wrongType(value, format, field, start);
}

function checkNumber(value: number, schema: Schema, field: Field, start: Start): void {
  // Kubernetes compares a whole number with the whole part of each bound.
  const [minimum = -Infinity, maximum = Infinity, multipleOf] = [
    schema.minimum,
    schema.maximum,
    schema.multipleOf,
  ].map((bound) => (bound && Number.isInteger(value) ? Math.trunc(bound) : bound));
  const { exclusiveMinimum, exclusiveMaximum } = schema;
  if (multipleOf !== undefined && multipleOf <= 0) {
    const name = field.path;
    field.invalid(
      multipleOf,
      `factor MultipleOf declared for ${name} must be positive: ${multipleOf}`,
    );
  } else if (multipleOf) {
    const quotient = value / multipleOf;
    const isWhole = Math.abs(quotient - Math.round(quotient)) <= 1e-12 * Math.abs(quotient);
    if (!isWhole) should(value, `be a multiple of ${multipleOf}`, field, start);
  }
  if (value < minimum || (exclusiveMinimum && value === minimum)) {
    const orEqual = exclusiveMinimum ? "" : "or equal to ";
    should(value, `be greater than ${orEqual}${minimum}`, field, start);
  }
  if (value > maximum || (exclusiveMaximum && value === maximum)) {
    const orEqual = exclusiveMaximum ? "" : "or equal to ";
    should(value, `be less than ${orEqual}${maximum}`, field, start);
  }
}

function checkList(
  list: JsonValue[],
  old: JsonValue | undefined,
  schema: Schema,
  field: Field,
  start: Start,
): void {
  const { minItems = 0, maxItems = Infinity } = schema;
  const items = itemsOf(schema);
  const oldItem = oldItemFinder(old, schema);
  for (const [index, item] of list.entries()) {
    if (items) validateValue(item, oldItem(item), items, field.item(index), start);
  }
  if (list.length < minItems) should(list.length, `have at least ${minItems} items`, field, start);
  if (list.length > maxItems) field.tooMany(list.length, maxItems);
}

function checkObject(
  object: JsonObject,
  old: JsonValue | undefined,
  schema: Schema,
  field: Field,
  start: Start,
): void {
  const { minProperties = 0, maxProperties = Infinity } = schema;
  const entries = Object.entries(object);
  if (entries.length < minProperties) {
    should(entries.length, `have at least ${minProperties} properties`, field, start);
  }
  if (entries.length > maxProperties) field.tooMany(entries.length, maxProperties);
  for (const [key, value] of entries) {
    const member = memberOf(schema, key);
    if (member) validateValue(value, valueAt(old, key), member, field.at(key), start);
    else if (schema.additionalProperties === false) {
      field.invalid(key, `${nameOf(field, start)}.${key} in body is a forbidden property`);
    }
  }
  for (const key of schema.required ?? []) {
    if (getOwn(object, key) === undefined) field.at(key).required();
  }
}

function checkAlternatives(value: JsonValue, schema: Schema, field: Field, start: Start): void {
  const { anyOf, oneOf, allOf, not } = schema;
  if (!anyOf && !oneOf && !allOf && !not) return;
  const faultsUnder = (alternative: Schema) => {
    const trial = new Field(field.path);
    validateValue(value, undefined, alternative, trial, new Field(start.path, trial.causes));
    return trial.causes;
  };
  const must = (demand: string) =>
    start.invalid("", `${JSON.stringify(nameOf(field, start))} must ${demand}`);
  const report = (faults: Field["causes"] = []) => {
    for (const fault of faults) field.causes.push(fault);
  };
  const tryAll = (alternatives: Schema[] = []) => {
    const faults = alternatives.map(faultsUnder);
    const valid = faults.filter(({ length }) => length === 0).length;
    return { faults, valid, closest: faults.toSorted((a, b) => a.length - b.length)[0] };
  };

  const any = tryAll(anyOf);
  if (anyOf && any.valid === 0) {
    must("validate at least one schema (anyOf)");
    report(any.closest);
  }
  const one = tryAll(oneOf);
  if (oneOf && one.valid !== 1) {
    const found = one.valid === 0 ? "none valid" : `${one.valid} valid alternatives`;
    must(`validate one and only one schema (oneOf). Found ${found}`);
    report(one.closest);
  }
  const all = tryAll(allOf);
  if (allOf && all.valid < allOf.length) {
    report(all.faults.flat());
    must(`validate all the schemas (allOf)${all.valid === 0 ? ". None validated" : ""}`);
  }
  if (not && faultsUnder(not).length === 0) must("not validate the schema (not)");
}
