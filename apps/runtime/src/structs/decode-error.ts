import { SlipwayError } from "@slipway/core";

/** A value does not fit its field's type. The message is worded as Go's decoders word it. */
export class DecodeError extends SlipwayError<"DECODE_FAILED"> {
  override readonly name = "DecodeError";
  /** Field names, map keys and list positions, from the top of the object. */
  readonly path: (string | number)[];

  constructor(message: string, path: readonly (string | number)[] = []) {
    super("DECODE_FAILED", message);
    this.path = [...path];
  }
}
