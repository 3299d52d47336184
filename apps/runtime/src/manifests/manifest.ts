import type { KubeObject } from "@slipway/client";
import { SlipwayError } from "@slipway/core";

/** Map keys and list positions, from the top of an object. */
export type FieldPath = readonly (string | number)[];

/** An object as the user wrote it. It has an `apiVersion`, a `kind` and a name or `generateName`. */
export interface Manifest {
  readonly object: KubeObject;
  /** As the user named it, or `<stdin>`. */
  readonly file: string;
  /** Where the object starts, counted from 1. */
  readonly line: number;
  /** The line of a field, or of as much of its path as the file has. It parses the text again. */
  lineOf(path: FieldPath): number;
}

/** The input cannot be used, and nothing was written. Each problem starts with its file and line. */
export class ManifestError extends SlipwayError<"INVALID_MANIFESTS"> {
  override readonly name = "ManifestError";
  readonly problems: readonly string[];

  constructor(problems: readonly string[]) {
    super("INVALID_MANIFESTS", problems.join("\n"));
    this.problems = problems;
  }
}
