/** The base of every error that Slipway throws. Programs read `code`; people read `message`. */
export class SlipwayError<Code extends string = string> extends Error {
  override readonly name: string = "SlipwayError";
  readonly code: Code;

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The error that goes with each code. Each package that is imported adds its own. */
export interface ErrorsByCode {
  INVALID_ARGUMENT: SlipwayError<"INVALID_ARGUMENT">;
  INVALID_QUANTITY: SlipwayError<"INVALID_QUANTITY">;
}

/** Whether this was thrown with that code. It narrows to the error's class, and a misspelt code does not compile. */
export function hasCode<Code extends keyof ErrorsByCode>(
  error: unknown,
  code: Code,
): error is ErrorsByCode[Code] {
  return error instanceof SlipwayError && error.code === code;
}

/** The text of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
