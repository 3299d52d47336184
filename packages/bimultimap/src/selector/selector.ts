import { getOwn } from "@slipway/core";
import { checkLabels, checkSelector, isAscending, isListed } from "./checks.js";

export type Labels = Readonly<Record<string, string>>;

export type Operator = "=" | "==" | "!=" | "in" | "notin" | "exists" | "!" | "gt" | "lt";

/** `values` are sorted and distinct. `exists` and `!` have none; `gt` and `lt` have one integer. */
export type Requirement = Readonly<{ key: string; op: Operator; values: readonly string[] }>;

/** Plain data, so that it can be stored or sent to another thread. */
export type Selector = Readonly<{
  /** All must hold. They are sorted by key. */
  requirements: readonly Requirement[];
  matchesNothing?: true;
}>;

export const EVERYTHING: Selector = Object.freeze({ requirements: Object.freeze([]) });
export const NOTHING: Selector = Object.freeze({ ...EVERYTHING, matchesNothing: true });

export function createRequirement(
  key: string,
  op: Operator,
  values: readonly string[],
): Requirement {
  // Looking costs far less than sorting, and most lists are written in order.
  return { key, op, values: isAscending(values) ? [...values] : [...new Set(values)].sort() };
}

/** The sort is stable: requirements on one key keep their written order. */
export function createSelector(requirements: readonly Requirement[]): Selector {
  if (isAscending(requirements.map(({ key }) => key))) return { requirements };
  return {
    requirements: requirements.toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key)),
  };
}

export function matchesSelector(selector: Selector, labels?: Labels | null): boolean {
  checkSelector(selector);
  checkLabels(labels);
  if (selector.matchesNothing) return false;
  return selector.requirements.every((requirement) => {
    const value = labels ? getOwn(labels, requirement.key) : undefined;
    return holds(requirement, value === null ? "" : value);
  });
}

/** Whether a requirement accepts the value under its key, which is undefined for an absent label. */
export function holds({ op, values }: Requirement, value: string | undefined): boolean {
  if (value === undefined) return op === "!" || op === "!=" || op === "notin";
  switch (op) {
    case "=":
    case "==":
    case "in":
      return isListed(values, value);
    case "!=":
    case "notin":
      return !isListed(values, value);
    case "exists":
      return true;
    case "!":
      return false;
    case "gt":
    case "lt": {
      const actual = parseInt64(value);
      const bound = parseInt64(values[0] ?? "");
      if (actual === undefined || bound === undefined) return false;
      return op === "gt" ? actual > bound : actual < bound;
    }
  }
}

export function parseInt64(text: string): bigint | undefined {
  if (!/^[+-]?0*\d{1,19}$/.test(text)) return undefined;
  const value = BigInt(text);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

/**
 * The canonical text. `NOTHING` has no such text and prints as `<nothing>`, which no parser accepts:
 * an empty string would select everything.
 */
export function formatSelector(selector: Selector): string {
  checkSelector(selector);
  if (selector.matchesNothing) return "<nothing>";
  return selector.requirements.map(formatRequirement).join(",");
}

function formatRequirement({ key, op, values }: Requirement): string {
  switch (op) {
    case "exists":
      return key;
    case "!":
      return `!${key}`;
    case "in":
    case "notin":
      return `${key} ${op} (${values.join(",")})`;
    case "gt":
      return `${key}>${values[0]}`;
    case "lt":
      return `${key}<${values[0]}`;
    default:
      return `${key}${op}${values[0]}`;
  }
}
