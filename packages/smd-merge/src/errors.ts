import { SlipwayError } from "@slipway/core";
import type { Path } from "./fields/path.js";

declare module "@slipway/core" {
  interface ErrorsByCode {
    CONFLICT: ConflictError;
    INVALID_FIELDS: MergeError;
    INVALID_MANAGED_FIELDS: MergeError;
    INVALID_OBJECT: MergeError;
    INVALID_OPTION: MergeError;
    INVALID_SCHEMA: MergeError;
    TOO_DEEP: MergeError;
    TYPE_MISMATCH: MergeError;
    UNKNOWN_TYPE: MergeError;
    VALIDATION_FAILED: ValidationError;
  }
}

/** Input that cannot be used, for a reason other than a conflict or a mismatch with its schema. */
export class MergeError extends SlipwayError<
  | "INVALID_FIELDS"
  | "INVALID_MANAGED_FIELDS"
  | "INVALID_OBJECT"
  | "INVALID_OPTION"
  | "INVALID_SCHEMA"
  | "TOO_DEEP"
  | "TYPE_MISMATCH"
  | "UNKNOWN_TYPE"
> {
  override readonly name = "MergeError";
}

/** One way in which a value does not fit its schema. */
export interface Problem {
  /** As Kubernetes prints it: `.spec.containers[name="web"].image`. */
  readonly path: string;
  /** The same place as property names and list indexes: `["spec", "containers", 0, "image"]`. */
  readonly elements: readonly (string | number)[];
  readonly reason: "undeclared" | "type" | "key" | "duplicate" | "schema";
  /** In Kubernetes' words, which may quote the value. */
  readonly message: string;
  /** With the reason `type`: what the schema asks for, such as `string` or `list`. */
  readonly expected?: string;
}

/** A value does not fit its schema. The message is the one that Kubernetes gives. */
export class ValidationError extends SlipwayError<"VALIDATION_FAILED"> {
  override readonly name = "ValidationError";
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const lines = problems.map(({ path, message }) => (path ? `${path}: ${message}` : message));
    super("VALIDATION_FAILED", (lines.length > 1 ? ["errors:", ...lines] : lines).join("\n  "));
    this.problems = problems;
  }
}

export interface Conflict {
  readonly manager: string;
  /** As Kubernetes prints it, in the version that `manager` wrote. */
  readonly path: string;
  readonly elements: Path;
}

/** Other managers own fields that this apply would add or change. */
export class ConflictError extends SlipwayError<"CONFLICT"> {
  override readonly name = "ConflictError";
  readonly conflicts: readonly Conflict[];

  constructor(conflicts: readonly Conflict[]) {
    const owners = conflicts.map(({ manager, path }) => `"${manager}" owns ${path}`).join("; ");
    super(
      "CONFLICT",
      `Cannot apply: ${owners}. Omit those fields, or force the apply to own them.`,
    );
    this.conflicts = conflicts;
  }
}
