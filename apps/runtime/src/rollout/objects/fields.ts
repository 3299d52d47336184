// Input has not been validated yet, so these read whatever is there and never throw.
import { fromLabelSelector, type Labels, type Selector } from "@slipway/bimultimap";
import { isJsonObject, type JsonValue } from "@slipway/core";
import { valueAt } from "../../conventions/value-at.js";

export function textAt(value: JsonValue | undefined, ...path: string[]): string {
  const found = valueAt(value, ...path);
  return typeof found === "string" ? found : "";
}

export function listAt(value: JsonValue | undefined, ...path: string[]): JsonValue[] {
  const found = valueAt(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function labelsAt(value: JsonValue | undefined, ...path: string[]): Labels {
  const found = valueAt(value, ...path);
  if (!isJsonObject(found)) return {};
  return Object.fromEntries(Object.entries(found).map(([key, text]) => [key, String(text)]));
}

/** Undefined for a malformed selector, which the target will refuse in its own words. */
export function selectorOf(value: JsonValue | undefined): Selector | undefined {
  if (!isJsonObject(value)) return undefined;
  try {
    return fromLabelSelector(value);
  } catch {
    return undefined;
  }
}
