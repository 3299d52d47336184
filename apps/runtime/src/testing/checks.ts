// Arguments are checked at run time, since a misspelt one would let a test pass that tests nothing.
import { isJsonObject, parseDuration, SlipwayError } from "@slipway/core";

/** Milliseconds, or text such as `"90s"` or `"1h30m"`. */
export type Duration = number | string;

/** What is expected, and whether a value is that. */
export type Expectation = readonly [what: string, holds: (value: unknown) => boolean];

export function badUsage(message: string): SlipwayError {
  return new SlipwayError("BAD_USAGE", message);
}

function toMilliseconds(value: unknown): number | undefined {
  const ms = typeof value === "string" ? parseDuration(value) : value;
  return typeof ms === "number" && Number.isFinite(ms) && ms >= 0 ? ms : undefined;
}

export const DURATION: Expectation = [
  'milliseconds, or a duration such as "90s" or "1h30m"',
  (value) => toMilliseconds(value) !== undefined,
];
export const TEXT: Expectation = ["text", (value) => typeof value === "string"];
export const FLAG: Expectation = ["true or false", (value) => typeof value === "boolean"];
export const FUNCTION: Expectation = ["a function", (value) => typeof value === "function"];
export const SIGNAL: Expectation = ["an AbortSignal", (value) => "aborted" in Object(value)];

export function oneOf(...values: readonly unknown[]): Expectation {
  return [`one of ${values.join(", ")}`, (value) => values.includes(value)];
}

export function wholeNumber(min: number, max = Infinity): Expectation {
  const what = `a whole number from ${min}${max < Infinity ? ` to ${max}` : ""}`;
  const holds = (value: unknown) =>
    typeof value === "number" && Math.floor(value) === value && min <= value && value <= max;
  return [what, holds];
}

export function millisecondsOf(value: Duration, path: string): number {
  const ms = toMilliseconds(value);
  if (ms === undefined) throw badUsage(`${path} must be ${DURATION[0]}.`);
  return ms;
}

/** Refuses a field that is unknown, or not as expected. An undefined one is absent. */
export function checkFields(
  given: unknown,
  path: string,
  expected: Readonly<Record<string, Expectation>>,
): void {
  if (!isJsonObject(given)) throw badUsage(`${path} must be an object.`);
  const known = new Map(Object.entries(expected));
  for (const [name, value] of Object.entries(given)) {
    const [what, holds] = known.get(name) ?? [];
    if (!holds) throw badUsage(`${path}.${name} is unknown. Use ${[...known.keys()].join(", ")}.`);
    if (value !== undefined && !holds(value)) throw badUsage(`${path}.${name} must be ${what}.`);
  }
}
