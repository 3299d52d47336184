import { compile, ExpressionError } from "../../../cel/program.js";
import { typeNamed } from "../../../cel/signatures.js";
import { BOOL, DYN, mapOf, STRING, type Type, UNTYPED } from "../../../cel/types.js";
import type { Field } from "../../../validation/field.js";

/** By domain, and then by name. */
const byName = (value: Type): Type => mapOf(STRING, mapOf(STRING, value));
const FIELDS = new Map([
  ["driver", STRING],
  ["attributes", byName(UNTYPED)],
  ["capacity", byName(typeNamed("Quantity"))],
]);
const DEVICE: Type = { name: "kubernetes.DRADevice", field: (name) => FIELDS.get(name) };
const SCOPE = new Map([["device", DEVICE]]);
const DIALECT = { extensions: new Set(["cel.bind"]) };

export function validateDeviceExpression(source: string, field: Field): void {
  try {
    const { name } = compile(source, SCOPE, DIALECT).result;
    if (name !== BOOL.name && name !== DYN.name)
      field.invalid(source, `must evaluate to bool or the unknown type, not ${name}`);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    field.invalid(source, `compilation failed: ${error.message}`);
  }
}
