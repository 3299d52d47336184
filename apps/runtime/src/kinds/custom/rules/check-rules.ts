import { mostInRequest } from "../../../cel/cost/bounds.js";
import { ExpressionError } from "../../../cel/program.js";
import type { ValidationRule } from "../../../structs/generated/types.js";
import type { Field } from "../../../validation/field.js";
import {
  childrenOf,
  hasRules,
  itemsOf,
  resolvePath,
  type Schema,
  valuesOf,
} from "../../../validation/schema.js";
import { type CompiledRule, rootSchema, rulesOf } from "./compile-rules.js";
import { defaultValidator } from "./rules.js";

const MAX_RULE_COST = 10_000_000;
const MAX_TOTAL_COST = 100_000_000;
const REASONS = ["Duplicate", "Forbidden", "Invalid", "Required"].map(
  (name) => `FieldValue${name}`,
);

type Place = Readonly<{
  schema: Schema;
  field: Field;
  /** How many values of this schema an object may hold. Infinite if a bound is missing. */
  repeats: number;
  /** The outermost list around it whose items have no keys, and so no old selves. */
  uncorrelated?: Field;
}>;

/** The places that have rules, innermost first. */
function* placesIn(parent: Place): Generator<Place> {
  const { schema, field, repeats } = parent;
  if (!hasRules(schema)) return;
  for (const [child, childField] of childrenOf(schema, field)) {
    const isItem = child === itemsOf(schema);
    const bound = (isItem ? schema.maxItems : schema.maxProperties) ?? Infinity;
    const losesOldSelf = isItem && schema["x-kubernetes-list-type"] !== "map";
    yield* placesIn({
      schema: child,
      field: childField,
      repeats: isItem || child === valuesOf(schema) ? repeats * bound : repeats,
      uncorrelated: parent.uncorrelated ?? (losesOldSelf ? field : undefined),
    });
  }
  yield parent;
}

/** Checks the rules of a definition's schema. */
export function checkRules(root: Schema, field: Field): void {
  const costs: { field: Field; cost: number }[] = [];
  const validateDefault = defaultValidator();
  for (const place of placesIn({ schema: rootSchema(root), field, repeats: 1 })) {
    place.field.ifSet("default", place.schema.default, (value, at) =>
      validateDefault(value, place.schema, at),
    );
    const repeats = Number.isFinite(place.repeats) ? place.repeats : mostInRequest(place.schema);
    place.field.each("x-kubernetes-validations", rulesOf(place.schema), (rule, item) => {
      if (!item.passes(() => checkFields(rule.rule, place.schema, item))) return;
      checkCompiled(rule, place.uncorrelated, item);
      // A message is made once, however many values the rule sees.
      const parts = [
        ["rule", rule.condition, repeats],
        ["messageExpression", rule.message, 1],
      ] as const;
      for (const [name, program, times] of parts) {
        if (!program || program instanceof ExpressionError) continue;
        const cost = program.cost * times;
        checkCost(`estimated ${name} cost`, cost, MAX_RULE_COST, item.at(name));
        costs.push({ field: item.at(name), cost });
      }
    });
  }
  const total = costs.reduce((sum, { cost }) => sum + cost, 0);
  if (total <= MAX_TOTAL_COST) return;
  const whole = "for entire OpenAPIv3 schema";
  const notable = costs.filter(({ cost }) => cost >= MAX_TOTAL_COST / 100);
  for (const rule of notable.sort((a, b) => b.cost - a.cost).slice(0, 4)) {
    rule.field.forbidden(`contributed to estimated rule cost total exceeding cost limit ${whole}`);
  }
  checkCost(
    `x-kubernetes-validations estimated rule cost total ${whole}`,
    total,
    MAX_TOTAL_COST,
    field,
  );
}

function checkCost(subject: string, cost: number, limit: number, field: Field): void {
  if (cost <= limit) return;
  const ratio = cost / limit;
  const factor = ratio > 100 ? "more than 100" : ratio.toFixed(ratio < 1.5 ? 6 : 1);
  const advice =
    "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared";
  field.forbidden(`${subject} exceeds budget by factor of ${factor}x (${advice})`);
}

function checkCompiled(
  { rule, condition, message }: CompiledRule,
  uncorrelated: Field | undefined,
  field: Field,
): void {
  for (const [name, program] of Object.entries({ rule: condition, messageExpression: message })) {
    if (program instanceof ExpressionError) field.at(name).invalid(rule, program.message);
  }
  if (condition instanceof ExpressionError) return;
  if (condition.usesOldSelf && uncorrelated) {
    const lead = "oldSelf cannot be used on the uncorrelatable portion of the schema";
    field.at("rule").invalid(rule.rule, `${lead} within ${uncorrelated.path}`);
  } else if (!condition.usesOldSelf && rule.optionalOldSelf !== undefined) {
    const detail = "may not be set if oldSelf is not used in rule";
    field.at("optionalOldSelf").invalid(rule.optionalOldSelf, detail);
  }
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
