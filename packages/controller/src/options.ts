// Definitions and options are checked at run time too, since not every caller has a compiler.
import { isJsonObject } from "@slipway/core";
import { millisecondsOf } from "./duration.js";
import { DefinitionError } from "./errors.js";

/** Throws a `DefinitionError` that names `path` if the value is not as it should be. */
export type Check = (value: unknown, path: string) => void;

export function expecting(what: string, holds: (value: unknown) => boolean): Check {
  return (value, path) => {
    if (!holds(value)) throw new DefinitionError(path, `expected ${what}, got ${describe(value)}.`);
  };
}

function describe(value: unknown): string {
  if (typeof value === "string") return value.length > 60 ? "a long text" : JSON.stringify(value);
  if (typeof value === "function") return "a function";
  if (value instanceof Promise) return "a promise, which needs an await";
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : "a list";
  return isJsonObject(value) ? "an object" : String(value);
}

export function matching(what: string, pattern: RegExp): Check {
  return expecting(what, (value) => typeof value === "string" && pattern.test(value));
}

export function oneOf(...values: readonly unknown[]): Check {
  return expecting(`one of ${values.join(", ")}`, (value) => values.includes(value));
}

export function integer(min: number, max = Infinity): Check {
  const range = max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
  const isInRange = (value: number) => Number.isInteger(value) && min <= value && value <= max;
  return expecting(`a whole number ${range}`, (value) => isInRange(value as number));
}

export function having(what: string, method: string): Check {
  return expecting(what, (value) => typeof Object(value)[method] === "function");
}

export const anyObject = expecting("an object", isJsonObject);
export const anyText = expecting("text", (value) => typeof value === "string");
export const text = matching("text that is not empty", /./s);
export const flag = expecting("true or false", (value) => typeof value === "boolean");
export const callable = expecting("a function", (value) => typeof value === "function");
export const port = integer(0, 65_535);

export const duration = expecting(
  'milliseconds, or a duration such as "90s" or "1h30m"',
  (value) => millisecondsOf(value) !== undefined,
);

export const dnsLabel = matching(
  "at most 63 lower-case letters, digits and inner hyphens",
  /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
);

export const resource = expecting(
  'a kind from "@slipway/client/kinds" or defineKind()',
  (value) =>
    isJsonObject(value) &&
    typeof value.namespaced === "boolean" &&
    ["group", "version", "kind", "plural"].every((field) => typeof value[field] === "string"),
);

export function listOf(check: Check, { mayBeEmpty = true } = {}): Check {
  const isList = expecting(
    mayBeEmpty ? "a list" : "a list that is not empty",
    (value) => Array.isArray(value) && (mayBeEmpty || value.length > 0),
  );
  return (value, path) => {
    isList(value, path);
    for (const [index, item] of (value as unknown[]).entries()) check(item, `${path}[${index}]`);
  };
}

export function mapOf(check: Check): Check {
  return (value, path) => {
    anyObject(value, path);
    for (const [key, item] of Object.entries(value as object)) check(item, `${path}.${key}`);
  };
}

type Checks = Readonly<Record<string, Check>>;

/** An object with these fields and no others. */
export function shape(required: Checks, optional: Checks = {}): Check {
  const known = [...Object.keys(required), ...Object.keys(optional)];
  return (value, path) => {
    anyObject(value, path);
    const fields = value as Record<string, unknown>;
    const unknown = Object.keys(fields).find((name) => !known.includes(name));
    if (unknown !== undefined) {
      throw new DefinitionError(`${path}.${unknown}`, `unknown. Use one of ${known.join(", ")}.`);
    }
    for (const name of known) {
      const check = required[name] ?? (fields[name] === undefined ? undefined : optional[name]);
      check?.(fields[name], `${path}.${name}`);
    }
  };
}
