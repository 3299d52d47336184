import { SlipwayError } from "@slipway/core";

export type StatusCause = { reason?: string; message?: string; field?: string };

export type StatusDetails = {
  name?: string;
  group?: string;
  kind?: string;
  uid?: string;
  causes?: StatusCause[];
  retryAfterSeconds?: number;
};

/** The body of a refusal. It is plain data, so it can cross threads. */
export type Failure = { code: number; message: string; reason?: string; details?: StatusDetails };

/** The API refused a request. `code` is the status reason, such as `NotFound`. */
export class ApiError extends SlipwayError {
  override readonly name = "ApiError";
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.reason ?? "Unknown", failure.message);
    this.failure = failure;
  }

  get causes(): readonly StatusCause[] {
    return this.failure.details?.causes ?? [];
  }
}

/** Whether the API refused with one of these status reasons, such as `Conflict`. */
export function hasReason(error: unknown, ...reasons: string[]): error is ApiError {
  return error instanceof ApiError && reasons.includes(error.code);
}
