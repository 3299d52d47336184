import { describeType } from "@slipway/core";
import { MergeError } from "./errors.js";

export function invalidOption(name: string, expected: string, value: unknown): MergeError {
  const message = `The option "${name}" must be ${expected}, got ${describeType(value)}.`;
  return new MergeError("INVALID_OPTION", message);
}

type Options = Readonly<{ manager: string }> &
  Partial<Record<"force" | "subresource" | "version" | "convert" | "tracked", unknown>>;

/** The options of both imports. Above all, a `force` of `"false"` must not force. */
export function checkWriteOptions(options: Options): void {
  if (typeof options?.manager !== "string")
    throw invalidOption("manager", "a string", options?.manager);
  checkOptional("force", options.force, "boolean");
  checkOptional("subresource", options.subresource, "string");
  checkOptional("version", options.version, "string");
  checkOptional("convert", options.convert, "function");
  checkOptional("tracked", options.tracked, "function");
}

function checkOptional(name: string, value: unknown, type: string): void {
  if (value === undefined || value === null || typeof value === type) return;
  throw invalidOption(name, `a ${type}`, value);
}
