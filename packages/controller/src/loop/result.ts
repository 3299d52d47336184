import { messageOf } from "@slipway/core";
import { FinalError } from "../errors.js";
import type { Check } from "../options.js";

/** A value now or later, or none at all. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement gives void.
export type Optional<Value> = Value | undefined | void | Promise<Value | undefined | void>;

/** A result of the wrong shape is a mistake in the program, which no retry will mend. */
export function checkResult(check: Check, result: unknown): void {
  try {
    if (result !== undefined) check(result, "reconcile()");
  } catch (cause) {
    throw new FinalError(messageOf(cause), { cause, reason: "InvalidResult" });
  }
}
