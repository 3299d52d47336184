// Where the library reads times otherwise than Go: it takes "" for a duration, rolls 30 February
// over into March, and counts the epoch in milliseconds.
import { CelScalar, type CelType, type CelValue, celEnv, celFunc, isCelError } from "@bufbuild/cel";
import { formatTest } from "../../validation/formats.js";
import { conversionError } from "./numbers.js";

const { INT, STRING } = CelScalar;
/** The years 1 to 9999, in seconds since the epoch. */
const [FIRST_SECOND, LAST_SECOND] = [-62_135_596_800n, 253_402_300_799n];

/** The library's conversion, of what `prepare` makes of the argument. Undefined refuses it. */
function prepared<T>(name: string, from: CelType, prepare: (value: T) => CelValue | undefined) {
  const overloads = [...(celEnv().funcs.find(name) ?? [])];
  const matching = overloads.filter((func) => func.arguments[0]?.name === from.name);
  return matching.map((func) =>
    celFunc(name, [from], func.result, (argument) => {
      const input = prepare(argument as T);
      const value = input === undefined ? undefined : func.call(0, undefined, [input]);
      if (value === undefined || isCelError(value)) throw conversionError(func.result.name);
      return value;
    }),
  );
}

function durationText(text: string): string | undefined {
  // Go takes the Greek letter mu as well as the micro sign.
  return /^[+-]?$/.test(text) ? undefined : text.replaceAll("\u03bc", "\u00b5");
}

function timestampText(text: string): string | undefined {
  // Go takes a comma before the fraction, and drops what is finer than a nanosecond.
  const plain = text.replace(/[.,](\d{1,9})\d*/, ".$1");
  return formatTest("date-time")?.(plain) ? plain : undefined;
}

function epochMs(seconds: bigint): bigint {
  if (seconds < FIRST_SECOND || seconds > LAST_SECOND) throw new Error("timestamp overflow");
  return seconds * 1000n;
}

export const timeFunctions = [
  ...prepared("duration", STRING, durationText),
  ...prepared("timestamp", STRING, timestampText),
  ...prepared("timestamp", INT, epochMs),
];
