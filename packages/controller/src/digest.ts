import { createHash } from "node:crypto";
import { isJsonObject } from "@slipway/core";

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Hexadecimal digits that are the same for equal JSON, whatever the order of its keys. */
export function digestOf(value: unknown, length = 32): string {
  const text = JSON.stringify(value, withSortedKeys);
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}
