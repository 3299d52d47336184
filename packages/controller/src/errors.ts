import { SlipwayError } from "@slipway/core";

/** A mistake in a definition or in options. It is thrown before anything is sent. */
export class DefinitionError extends SlipwayError<"INVALID_DEFINITION"> {
  override readonly name = "DefinitionError";
  /** Where the mistake is, such as `defineKind(WebApp).spec.ports[*]`. */
  readonly path: string;

  constructor(path: string, problem: string, options?: ErrorOptions) {
    super("INVALID_DEFINITION", `${path}: ${problem}`, options);
    this.path = path;
  }
}

/** A failure that trying again cannot mend. The next reconcile waits for something to change. */
export class FinalError extends SlipwayError<"FINAL"> {
  override readonly name = "FinalError";
  /** The reason of the condition and the Event that show it, in CamelCase. */
  readonly reason: string;

  constructor(message: string, options?: ErrorOptions & Readonly<{ reason?: string }>) {
    super("FINAL", message, options);
    this.reason = options?.reason ?? "FinalError";
  }
}
