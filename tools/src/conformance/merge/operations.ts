import { type JsonObject, type JsonValue, SlipwayError } from "@slipway/core";
import {
  FieldSet,
  formatFieldsV1Key,
  parseFieldsV1Key,
  Schema,
  type SchemaDefinition,
} from "@slipway/smd-merge";
import { assertOutcome, fieldsText, outcomeOf } from "./outcome.js";

/** Each `op` has only the inputs that it needs. */
export interface Operation {
  name: string;
  op: string;
  schema: SchemaDefinition;
  type: string;
  object: JsonValue;
  lhs: JsonValue;
  rhs: JsonValue;
  fields: JsonValue;
  text: string;
  allowDuplicates?: boolean;
  appendKeyFields?: boolean;
  expect: JsonObject;
}

const FIELD_SETS = ["fields", "added", "modified", "removed"];

export function checkOperation(operation: Operation): void {
  const expected = Object.entries(operation.expect).map(([name, value]) => {
    return [name, FIELD_SETS.includes(name) ? JSON.stringify(value) : value];
  });
  const actual = outcomeOf(() => runUntyped(operation) ?? runTyped(operation));
  assertOutcome(operation.op, actual, Object.fromEntries(expected));
}

function runUntyped({ op, lhs, rhs, fields, text }: Operation): JsonObject | undefined {
  switch (op) {
    case "union":
    case "intersection":
    case "difference":
    case "recursiveDifference":
      return { fields: fieldsText(FieldSet.fromFieldsV1(lhs)[op](FieldSet.fromFieldsV1(rhs))) };
    case "leaves":
      return { fields: fieldsText(FieldSet.fromFieldsV1(fields).leaves()) };
    case "parseFieldsV1":
      return { text: fieldsText(FieldSet.fromFieldsV1(parseJson(text))) };
    case "parsePathElement": {
      const element = parseFieldsV1Key(text);
      if (element === undefined) return { error: true, unknownKind: true };
      return { text: formatFieldsV1Key(element) };
    }
    default:
      return undefined;
  }
}

/** The package takes parsed FieldsV1, so its users meet bad syntax in `JSON.parse`, as this does. */
function parseJson(text: string): JsonValue {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new SlipwayError("INVALID_JSON", "The text is not JSON.", { cause });
  }
}

function runTyped(operation: Operation): JsonObject {
  const { op, object, lhs, rhs, allowDuplicates, appendKeyFields } = operation;
  const type = new Schema(operation.schema).type(operation.type);
  const typed = (value: JsonValue) => type.validate(value, { allowDuplicates: true });
  const fields = FieldSet.fromFieldsV1(operation.fields ?? null);
  switch (op) {
    case "validate":
      type.validate(object, { allowDuplicates });
      return { valid: true };
    case "toFieldSet":
      return { fields: fieldsText(typed(object).fields()) };
    case "merge":
      return { object: typed(lhs).merge(typed(rhs)).value };
    case "compare": {
      const sets = Object.entries(typed(lhs).compare(typed(rhs)));
      return Object.fromEntries(sets.map(([name, set]) => [name, fieldsText(set)]));
    }
    case "removeItems":
      return { object: typed(object).remove(fields).value };
    case "extractItems":
      return { object: typed(object).extract(fields, { withKeys: appendKeyFields }).value };
    case "reconcile":
      return { fields: fieldsText(type.reconcile(fields)) };
    default:
      throw new Error(`unknown op "${op}"`);
  }
}
