// The wording is kube-apiserver's, since people match on it.
import type { StatusCause } from "@slipway/client";

/** An error about the object as a whole has no field, which Go prints as `<nil>`. */
function cause(reason: string, field: string, ...parts: (string | undefined)[]): StatusCause {
  return { reason, message: parts.filter(Boolean).join(": "), field: field || "<nil>" };
}

/** Pass this as the value to leave it out of the message. */
export const OMITTED = Symbol("omitted");

function show(value: unknown): string | undefined {
  return value === OMITTED ? undefined : JSON.stringify(value ?? null);
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function required(field: string, detail?: string): StatusCause {
  return cause("FieldValueRequired", field, "Required value", detail);
}

export function invalidValue(field: string, value: unknown, detail: string): StatusCause {
  return cause("FieldValueInvalid", field, "Invalid value", show(value), detail);
}

export function invalidType(field: string, value: unknown, detail: string): StatusCause {
  return cause("FieldValueTypeInvalid", field, "Invalid value", show(value), detail);
}

export function notSupported(field: string, value: unknown, valid: readonly string[]): StatusCause {
  const detail = `supported values: ${valid.map(show).join(", ")}`;
  return cause("FieldValueNotSupported", field, "Unsupported value", show(value), detail);
}

export function forbiddenField(field: string, detail: string): StatusCause {
  return cause("FieldValueForbidden", field, "Forbidden", detail);
}

export function duplicateValue(field: string, value: unknown): StatusCause {
  return cause("FieldValueDuplicate", field, "Duplicate value", show(value));
}

export function valueNotFound(field: string, value: unknown): StatusCause {
  return cause("FieldValueNotFound", field, "Not found", show(value));
}

export function tooLong(field: string, maxBytes: number): StatusCause {
  const detail = `may not be more than ${count(maxBytes, "byte")}`;
  return cause("FieldValueTooLong", field, "Too long", detail);
}

export function tooMany(field: string, actual: number, max: number): StatusCause {
  const detail = `must have at most ${count(max, "item")}`;
  return cause("FieldValueTooMany", field, "Too many", show(actual), detail);
}
