import {
  fromLabelSelector,
  InvalidSelectorError,
  labelValueProblems,
  type Selector,
} from "@slipway/bimultimap";
import type { LabelSelector, LabelSelectorRequirement } from "../structs/generated/types.js";
import type { Field } from "./field.js";
import { qualifiedName } from "./names.js";

type Texts = Record<string, string> | undefined;

const MAX_ANNOTATION_BYTES = 256 * 1024;

export function validateLabels(labels: Texts, field: Field): void {
  for (const key in labels) {
    field.follows(key, qualifiedName);
    field.follows(labels[key], labelValueProblems);
  }
}

export function validateAnnotations(annotations: Texts, field: Field): void {
  let bytes = 0;
  for (const key in annotations) {
    field.follows(key, (text) => qualifiedName(text.toLowerCase()));
    bytes += Buffer.byteLength(key) + Buffer.byteLength(annotations[key] ?? "");
  }
  if (bytes > MAX_ANNOTATION_BYTES) field.tooLong(MAX_ANNOTATION_BYTES);
}

export function validateSelector(selector: LabelSelector | null | undefined, field: Field): void {
  validateLabels(selector?.matchLabels, field.at("matchLabels"));
  field.each("matchExpressions", selector?.matchExpressions, validateRequirement);
}

function validateRequirement(requirement: LabelSelectorRequirement, field: Field): void {
  validateOperator(requirement, field);
  field.at("key").follows(requirement.key, qualifiedName);
  field.each("values", requirement.values, (value, item) =>
    item.follows(value, labelValueProblems),
  );
}

/** The operator must be known, and have values just if it takes some. */
export function validateOperator(
  { operator, values }: LabelSelectorRequirement,
  field: Field,
): void {
  if (operator === "In" || operator === "NotIn") {
    field.at("values").present(values, "must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator !== "Exists" && operator !== "DoesNotExist") {
    field.at("operator").invalid(operator, "not a valid selector operator");
  } else if (values) {
    const detail = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'";
    field.at("values").forbidden(detail);
  }
}

/** Undefined for an invalid selector. An absent one selects nothing. */
export function readSelector(selector: LabelSelector | null | undefined): Selector | undefined {
  try {
    return fromLabelSelector(selector);
  } catch (error) {
    if (error instanceof InvalidSelectorError) return undefined;
    throw error;
  }
}
