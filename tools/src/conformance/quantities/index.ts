import { deepStrictEqual, throws } from "node:assert/strict";
import { parseQuantity } from "@slipway/core";

type QuantityCase =
  | { input: string; valid: false }
  | { input: string; valid: true; nano: string; milli: string; format: string; canonical: string };

export function check(testCase: unknown): void {
  const expected = testCase as QuantityCase;
  if (!expected.valid) {
    throws(() => parseQuantity(expected.input), { code: "INVALID_QUANTITY" });
    return;
  }
  deepStrictEqual(parseQuantity(expected.input), {
    nano: BigInt(expected.nano),
    milli: BigInt(expected.milli),
    format: expected.format,
    canonical: expected.canonical,
  });
}
