import { SlipwayError } from "@slipway/core";

export const EXIT = {
  done: 0,
  /** An object failed, conflicted or timed out, or the target is unreachable or locked. */
  failed: 1,
  /** The arguments or the input cannot be used. Nothing was written. */
  usage: 2,
  /** `plan --exit-code` found changes, or `status` found drift. */
  changes: 3,
} as const;

export class UsageError extends SlipwayError<"BAD_USAGE"> {
  override readonly name = "UsageError";

  constructor(message: string) {
    super("BAD_USAGE", message);
  }
}

const INPUT_FAULTS = ["BAD_USAGE", "INVALID_MANIFESTS", "INVALID_KUBECONFIG"];

export function exitCodeOf(error: unknown): number {
  const isInputFault = error instanceof SlipwayError && INPUT_FAULTS.includes(error.code);
  return isInputFault ? EXIT.usage : EXIT.failed;
}
