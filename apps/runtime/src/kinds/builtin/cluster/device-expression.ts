import { compile, ExpressionError } from "../../../cel/program.js";
import { BOOL, DYN, STRING, type Type } from "../../../cel/types.js";
import type { Field } from "../../../validation/field.js";

/** By domain, and then by name. */
const VALUES: Type = { name: "map", item: { name: "map", item: DYN } };
const FIELDS = new Map([
  ["driver", STRING],
  ["attributes", VALUES],
  ["capacity", VALUES],
]);
const DEVICE: Type = { name: "kubernetes.DRADevice", field: (name) => FIELDS.get(name) };
const SCOPE = new Map([["device", DEVICE]]);

export function validateDeviceExpression(source: string, field: Field): void {
  try {
    const { name } = compile(source, SCOPE).result;
    if (name !== BOOL.name && name !== DYN.name)
      field.invalid(source, `must evaluate to bool or the unknown type, not ${name}`);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    field.invalid(source, `compilation failed: ${error.message}`);
  }
}
