import { isJsonObject, type JsonObject, type JsonValue, jsonEqual } from "@slipway/core";
import { dig } from "../json.js";

/** The format is described in `tools/vectors/README.md`. */
export type Step = {
  method?: string;
  path?: string;
  type?: string;
  accept?: string;
  body?: JsonValue;
  text?: string;
  base?: JsonValue;
  as?: string;
  setup?: boolean;
  wording?: boolean;
  headers?: Record<string, string>;
  allWarnings?: boolean;
  pick?: JsonValue[];
  watch?: string;
  steps?: Step[];
  count?: number;
  webhook?: JsonObject | string;
  received?: string;
  waitCrd?: string;
  sleep?: number;
  expect?: JsonValue;
};

export type Scenario = { name: string; tag: string; steps: Step[] };

export type Reply = Readonly<{ code: number; body: JsonValue; warnings: string[] }>;

/** One part of a value. Each step is a key, a position, or fields that a list's item must have. */
export function pick(value: JsonValue, steps: readonly JsonValue[]): JsonValue {
  let found: JsonValue | undefined = value;
  for (const step of steps) {
    if (Array.isArray(found) && isJsonObject(step)) {
      found = found.find((item) => jsonEqual(overlay(item, step), item));
    } else {
      found = new Map<string, JsonValue | undefined>(Object.entries(found ?? {})).get(String(step));
    }
    if (found === undefined) throw new Error(`the reply has no ${JSON.stringify(step)}`);
  }
  return found;
}

/** Expands references to earlier replies. A string that is one reference takes the type of its value. */
export function expand(value: JsonValue, scope: JsonObject): JsonValue {
  const lookUp = (reference: string): JsonValue => {
    const found = dig(scope, reference);
    if (found === undefined) throw new Error(`no earlier reply has ${reference}`);
    return found;
  };
  if (Array.isArray(value)) return value.map((item) => expand(item, scope));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, scope)]),
    );
  }
  if (typeof value !== "string") return value;
  const [, whole] = /^\$\{([^}]+)\}$/.exec(value) ?? [];
  if (whole) return lookUp(whole);
  return value.replace(/\$\{([^}]+)\}/g, (_, reference) => String(lookUp(reference)));
}

export function overlay(base: JsonValue | undefined, changes: JsonValue): JsonValue {
  if (!isJsonObject(changes)) return changes;
  const merged = new Map(Object.entries(isJsonObject(base) ? base : {}));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) merged.delete(key);
    else merged.set(key, overlay(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}
