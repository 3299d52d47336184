import { SlipwayError } from "@slipway/core";
import type { RefusalReason } from "./api/kinds.js";

export class CapacityError extends SlipwayError<
  "CRDS_MISSING" | "LEDGER_DAMAGED" | "LEDGER_TOO_NEW"
> {
  override readonly name = "CapacityError";
}

/** A spec cannot be used as it stands. It ends up as a condition, with the code as its reason. */
export class SpecError extends SlipwayError<RefusalReason> {
  override readonly name = "SpecError";
}

export function invalidSpec(field: string, problem: string): SpecError {
  return new SpecError("InvalidSpec", `${field}: ${problem}`);
}
