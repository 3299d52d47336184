import { isJsonObject } from "@slipway/core";
import { InvalidSelectorError, invalidValue } from "./errors.js";
import { labelKeyProblems, labelValueProblems } from "./label-syntax.js";
import {
  createRequirement,
  createSelector,
  type Labels,
  NOTHING,
  type Operator,
  type Requirement,
  type Selector,
} from "./selector.js";

/** The form that manifests use, as in a Deployment's `spec.selector`. */
export type LabelSelector = Readonly<{
  matchLabels?: Labels | null;
  /** `operator` is `In`, `NotIn`, `Exists` or `DoesNotExist`. */
  matchExpressions?:
    | readonly Readonly<{ key: string; operator: string; values?: readonly string[] | null }>[]
    | null;
}>;

const OPERATORS = new Map<unknown, Operator>([
  ["In", "in"],
  ["NotIn", "notin"],
  ["Exists", "exists"],
  ["DoesNotExist", "!"],
]);

/** As in Kubernetes, an absent selector matches nothing and an empty one matches everything. */
export function fromLabelSelector(selector: LabelSelector | null | undefined): Selector {
  if (selector === null || selector === undefined) return NOTHING;
  const fields = asObject(selector, "selector");
  for (const field of Object.keys(fields)) {
    // Ignoring it would turn a bare label map, or a typing slip, into "everything".
    if (field !== "matchLabels" && field !== "matchExpressions") {
      throw new InvalidSelectorError(field, "unknown field: use matchLabels or matchExpressions");
    }
  }
  const labels = Object.entries(asObject(fields.matchLabels ?? {}, "matchLabels"));
  const expressions = asList(fields.matchExpressions ?? [], "matchExpressions");
  return createSelector([
    ...labels.map(([key, value]) => fromLabel(key, value, "matchLabels")),
    ...expressions.map((expression, at) => fromExpression(expression, `matchExpressions[${at}]`)),
  ]);
}

/**
 * Reads the bare map of a Service's `spec.selector`. A Service that has none, or an empty one,
 * selects no Pods: its endpoints are kept by hand.
 */
export function fromServiceSelector(selector: Labels | null | undefined): Selector {
  const labels = Object.entries(asObject(selector ?? {}, "selector"));
  if (labels.length === 0) return NOTHING;
  return createSelector(labels.map(([key, value]) => fromLabel(key, value, "selector")));
}

function fromLabel(key: string, value: unknown, field: string): Requirement {
  return createRequirement(asText(key, field, labelKeyProblems), "=", [
    asText(value, `${field}[${key}]`, labelValueProblems),
  ]);
}

function fromExpression(expression: unknown, field: string): Requirement {
  const fields = asObject(expression, field);
  const key = asText(fields.key, `${field}.key`, labelKeyProblems);
  const op = OPERATORS.get(fields.operator);
  if (!op) {
    const problem = `must be one of ${[...OPERATORS.keys()].join(", ")}`;
    throw new InvalidSelectorError(`${field}.operator`, invalidValue(fields.operator, [problem]));
  }
  const values = asList(fields.values ?? [], `${field}.values`).map((value, at) =>
    asText(value, `${field}.values[${at}]`, labelValueProblems),
  );
  const needsValues = op === "in" || op === "notin";
  if (needsValues !== values.length > 0) {
    const rule = needsValues ? "must be specified" : "may not be specified";
    throw new InvalidSelectorError(
      `${field}.values`,
      `${rule} for the operator ${fields.operator}`,
    );
  }
  return createRequirement(key, op, values);
}

function asObject(value: unknown, field: string): Readonly<Record<string, unknown>> {
  if (isJsonObject(value)) return value;
  throw new InvalidSelectorError(field, invalidValue(value, ["must be an object"]));
}

function asList(value: unknown, field: string): readonly unknown[] {
  if (Array.isArray(value)) return value;
  throw new InvalidSelectorError(field, invalidValue(value, ["must be a list"]));
}

function asText(value: unknown, field: string, problemsOf: (text: string) => string[]): string {
  const problems = typeof value === "string" ? problemsOf(value) : ["must be a string"];
  if (problems.length > 0) throw new InvalidSelectorError(field, invalidValue(value, problems));
  return String(value);
}
