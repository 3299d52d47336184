import { SlipwayError } from "@slipway/core";

export function checkRange(name: string, value: number, min: number, max = Infinity): number {
  if (typeof value === "number" && value >= min && value <= max) return value;
  const range = max === Infinity ? `at least ${min}` : `from ${min} to ${max}`;
  throw new SlipwayError("INVALID_ARGUMENT", `${name} must be a number ${range}, got ${value}.`);
}
