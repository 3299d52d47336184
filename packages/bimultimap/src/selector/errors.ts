import { describeType, isJsonObject, SlipwayError } from "@slipway/core";

declare module "@slipway/core" {
  interface ErrorsByCode {
    INVALID_KEY: SlipwayError<"INVALID_KEY">;
    INVALID_SELECTOR: InvalidSelectorError;
    SELECTOR_SYNTAX: SelectorSyntaxError;
  }
}

/** Selector text that does not follow the grammar. */
export class SelectorSyntaxError extends SlipwayError<"SELECTOR_SYNTAX"> {
  override readonly name = "SelectorSyntaxError";
  /** The message without the position, worded as Kubernetes words it. */
  readonly reason: string;
  /** The index in the text, from 0, of the token at fault. */
  readonly position: number;

  constructor(reason: string, position: number) {
    super("SELECTOR_SYNTAX", `${reason} (at position ${position})`);
    this.reason = reason;
    this.position = position;
  }
}

/** A structured selector with a bad field. */
export class InvalidSelectorError extends SlipwayError<"INVALID_SELECTOR"> {
  override readonly name = "InvalidSelectorError";
  /** The path within the selector, such as `matchExpressions[0].operator`. */
  readonly field: string;

  constructor(field: string, reason: string) {
    super("INVALID_SELECTOR", `${field}: ${reason}`);
    this.field = field;
  }
}

export function invalidValue(value: unknown, problems: readonly string[]): string {
  const isContainer = typeof value === "object" && value !== null;
  const isJson = !isContainer || Array.isArray(value) || isJsonObject(value);
  const shown = isJson && typeof value !== "bigint" ? JSON.stringify(value) : describeType(value);
  return `Invalid value: ${shown}: ${problems.join("; ")}`;
}
