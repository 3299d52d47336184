import { type CheckedProgram, compile, ExpressionError } from "../../../cel/program.js";
import { asResource, mayBe, OPTIONAL, typeOfSchema } from "../../../cel/types.js";
import type { ValidationRule } from "../../../structs/generated/types.js";
import type { Schema } from "../../../validation/schema.js";

export type CompiledRule = Readonly<{
  rule: ValidationRule;
  condition: CheckedProgram | ExpressionError;
  message: CheckedProgram | ExpressionError | undefined;
}>;

const compiled = new WeakMap<Schema, CompiledRule[]>();
const roots = new WeakMap<Schema, Schema>();

/** The schema of a whole object, as its rules see it. */
export function rootSchema(schema: Schema): Schema {
  const root = roots.get(schema) ?? asResource(schema);
  roots.set(schema, root);
  return root;
}

export function rulesOf(schema: Schema): CompiledRule[] {
  let rules = compiled.get(schema);
  if (!rules) {
    rules = (schema["x-kubernetes-validations"] ?? []).map((rule) => compileRule(rule, schema));
    compiled.set(schema, rules);
  }
  return rules;
}

function compileRule(rule: ValidationRule, schema: Schema): CompiledRule {
  const self = typeOfSchema(schema);
  const oldSelf = rule.optionalOldSelf ? { name: OPTIONAL, item: self } : self;
  const scope = new Map(Object.entries({ self, oldSelf }));
  function attempt(source: string, wanted: string, lead: string, demand: string) {
    try {
      const program = compile(source, scope, { self: schema });
      const isFit = mayBe(program.result, wanted);
      return isFit ? program : new ExpressionError("INVALID_EXPRESSION", demand);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return new ExpressionError(error.code, `${lead} failed: ERROR: <input>: ${error.message}`);
    }
  }
  const { messageExpression: message } = rule;
  const mustBeText = "messageExpression must evaluate to a string";
  return {
    rule,
    condition: attempt(rule.rule, "bool", "compilation", "cel expression must evaluate to a bool"),
    message: message
      ? attempt(message, "string", "messageExpression compilation", mustBeText)
      : undefined,
  };
}
