import { childrenOf, hasRules, itemsOf, resolvePath, type Schema } from "../custom/schema.js";
import type { ValidationRule } from "../generated/types.js";
import type { Field } from "../validation/field.js";
import { compile, ExpressionError, type Program } from "./program.js";
import { asResource, OPTIONAL, typeOfSchema } from "./types.js";

export type CompiledRule = Readonly<{
  rule: ValidationRule;
  condition: Program | ExpressionError;
  message: Program | ExpressionError | undefined;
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
      const program = compile(source, scope);
      const isFit = [wanted, "dyn"].includes(program.result.name);
      return isFit ? program : new ExpressionError("INVALID_EXPRESSION", demand);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      if (error.code === "UNSUPPORTED_EXPRESSION") return error;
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

const REASONS = ["Duplicate", "Forbidden", "Invalid", "Required"].map(
  (name) => `FieldValue${name}`,
);

/** Checks the rules of a definition. `uncorrelated` is the outermost list whose items lack keys. */
export function checkRules(
  schema: Schema,
  field: Field,
  warn: (text: string) => void,
  uncorrelated?: Field,
): void {
  if (!hasRules(schema)) return;
  for (const [child, place] of childrenOf(schema, field)) {
    const losesOldSelf = child === itemsOf(schema) && schema["x-kubernetes-list-type"] !== "map";
    checkRules(child, place, warn, uncorrelated ?? (losesOldSelf ? field : undefined));
  }
  field.each("x-kubernetes-validations", rulesOf(schema), (compiledRule, place) => {
    if (!place.passes(() => checkFields(compiledRule.rule, schema, place))) return;
    const { rule, condition, message } = compiledRule;
    for (const [name, program] of Object.entries({ rule: condition, messageExpression: message })) {
      if (!(program instanceof ExpressionError)) continue;
      if (program.code === "INVALID_EXPRESSION") place.at(name).invalid(rule, program.message);
      else warn(`${place.at(name).path} will not be evaluated: ${program.message}`);
    }
    if (condition instanceof ExpressionError) return;
    if (condition.usesOldSelf && uncorrelated) {
      const lead = "oldSelf cannot be used on the uncorrelatable portion of the schema";
      place.at("rule").invalid(rule.rule, `${lead} within ${uncorrelated.path}`);
    } else if (!condition.usesOldSelf && rule.optionalOldSelf !== undefined) {
      const detail = "may not be set if oldSelf is not used in rule";
      place.at("optionalOldSelf").invalid(rule.optionalOldSelf, detail);
    }
  });
}

function checkFields({ rule, message, ...more }: ValidationRule, schema: Schema, field: Field) {
  const hasBreak = (text = "") => /[\r\n]/.test(text.trim());
  if (!rule.trim()) {
    field.at("rule").required("rule is not specified");
  } else if (message?.trim() === "") {
    field.at("message").invalid(message, "must be non-empty if specified");
  } else if (hasBreak(message)) {
    field.at("message").invalid(message, "must not contain line breaks");
  } else if (hasBreak(rule) && !message) {
    field.at("message").required("message must be specified if rule contains line breaks");
  }
  if (more.messageExpression?.trim() === "") {
    field.at("messageExpression").required("messageExpression must be non-empty if specified");
  }
  field.at("reason").oneOf(more.reason, REASONS);
  if (more.fieldPath && !resolvePath(schema, more.fieldPath)) {
    field.at("fieldPath").invalid(more.fieldPath, "must be a valid path");
  }
}
