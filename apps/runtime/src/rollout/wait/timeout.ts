import { SlipwayError } from "@slipway/core";

/** The reason with which a run's signal aborts at its deadline. */
export function timedOut(timeoutMs: number): SlipwayError {
  return new SlipwayError("TIMED_OUT", `Timed out after ${timeoutMs / 1000}s.`);
}

export function hasTimedOut({ reason }: AbortSignal): boolean {
  return reason instanceof SlipwayError && reason.code === "TIMED_OUT";
}
