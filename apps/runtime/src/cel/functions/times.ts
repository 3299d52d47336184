// The library takes "" for a duration, and rolls 30 February over into March. Go refuses both.
import { CelScalar, celEnv, celFunc, isCelError } from "@bufbuild/cel";
import { formatTest } from "../../validation/formats.js";
import { conversionError } from "./numbers.js";

const { STRING } = CelScalar;

/** The library's reading of text, behind a check of our own. */
function checked(name: string, isValid: (text: string) => boolean | undefined) {
  const overloads = [...(celEnv().funcs.find(name) ?? [])];
  const fromText = overloads.filter((func) => func.arguments[0]?.name === STRING.name);
  return fromText.map((func) =>
    celFunc(name, [STRING], func.result, (text) => {
      const value = isValid(text) ? func.call(0, undefined, [text]) : undefined;
      if (value === undefined || isCelError(value)) throw conversionError(func.result.name);
      return value;
    }),
  );
}

export const timeFunctions = [
  ...checked("duration", (text) => text !== ""),
  ...checked("timestamp", (text) => formatTest("date-time")?.(text)),
];
