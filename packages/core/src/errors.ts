/** The base of every error that Slipway throws. Programs read `code`; people read `message`. */
export class SlipwayError<Code extends string = string> extends Error {
  override readonly name: string = "SlipwayError";
  readonly code: Code;

  constructor(code: Code, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The text of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
