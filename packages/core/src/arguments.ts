// Checks for callers that the compiler does not see: plain JavaScript, parsed input and `any`.
import { SlipwayError } from "./errors.js";
import { isJsonObject } from "./json.js";

/** Such as `a Map`, `a string` or `NaN`, for a message. It never quotes text, which may be secret. */
export function describeType(value: unknown): string {
  if (value === undefined || value === null || typeof value === "number") return String(value);
  if (Array.isArray(value)) return "a list";
  const isBuiltIn = typeof value === "object" && !isJsonObject(value);
  const name = isBuiltIn ? Object.prototype.toString.call(value).slice(8, -1) : typeof value;
  return `${/^[aeio]/i.test(name) ? "an" : "a"} ${name}`;
}

/** Says that `name` must be what is `expected`, and what it is instead. */
export function invalidArgument(
  name: string,
  expected: string,
  value: unknown,
): SlipwayError<"INVALID_ARGUMENT"> {
  const message = `${name} must be ${expected}, got ${describeType(value)}.`;
  return new SlipwayError("INVALID_ARGUMENT", message);
}

/** Text is refused too: it is iterable, but its characters are never what was meant. */
export function checkIterable(name: string, value: Iterable<unknown>): void {
  if (typeof value === "object" && typeof value?.[Symbol.iterator] === "function") return;
  throw invalidArgument(name, "a list or another iterable", value);
}

type OptionType = "boolean" | "function" | "string" | "clock" | "signal";

/** Duck typing, since a signal may come from another realm. */
const METHODS = { clock: "setTimer", signal: "addEventListener" } as const;
const EXPECTED = { clock: "a Clock", signal: "an AbortSignal" } as const;

/**
 * Checks that the options are an object, and the type of each that is listed and given. Others are
 * let through, since callers pass on wider objects, such as an `AbortController` for its `signal`.
 */
export function checkOptions<Options extends object>(
  options: Options | undefined,
  types: { readonly [Name in keyof Options]?: OptionType },
): void {
  if (options === undefined || options === null) return;
  const isUsable =
    isJsonObject(options as unknown) || Object.keys(types).some((name) => name in Object(options));
  if (!isUsable) throw invalidArgument("options", "an object", options);
  for (const name in types) {
    const value = options[name];
    const type: OptionType | undefined = types[name];
    if (value === undefined || value === null) continue;
    if (type === "clock" || type === "signal") {
      if (!(METHODS[type] in Object(value))) throw invalidArgument(name, EXPECTED[type], value);
    } else if (typeof value !== type) {
      throw invalidArgument(name, `a ${type}`, value);
    }
  }
}

/** Any number but NaN, which no clock ever reaches. */
export function checkMilliseconds(name: string, value: number): void {
  if (typeof value === "number" && !Number.isNaN(value)) return;
  throw invalidArgument(name, "a number of milliseconds", value);
}

export function checkTimer(delayMs: number, callback: unknown): void {
  checkMilliseconds("delayMs", delayMs);
  if (typeof callback !== "function") throw invalidArgument("callback", "a function", callback);
}
