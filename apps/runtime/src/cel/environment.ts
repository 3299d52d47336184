import { type CelEnv, type CelFunc, type CelValue, celEnv, isCelList } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { compilePattern } from "../validation/pattern.js";
import { addressFunctions } from "./functions/addresses.js";
import { authorizerFunctions } from "./functions/authorizer.js";
import { extensionFunctions } from "./functions/extensions.js";
import { formatFunctions } from "./functions/formats.js";
import { internalFunctions } from "./functions/internal.js";
import { listFunctions } from "./functions/lists.js";
import { numberFunctions } from "./functions/numbers.js";
import { patternFunctions } from "./functions/patterns.js";
import { quantityFunctions } from "./functions/quantities.js";
import { semverFunctions } from "./functions/semver.js";
import { timeFunctions } from "./functions/times.js";
import { urlFunctions } from "./functions/urls.js";
import { charge } from "./meter.js";

/** These take no longer for a long list, or count their own work. */
const IGNORES_LENGTH = new Set([
  "size",
  "dyn",
  "type",
  "_==_",
  "_!=_",
  "__select",
  "__key",
  "__value",
  "__range",
  "__variable",
  "__append",
]);

function weigh(value: CelValue | undefined): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length / 10;
  return isCelList(value) ? value.size : 0;
}

/** An upper bound on the characters that these two add to their target. */
function growth(name: string, target: CelValue | undefined, [a, b]: CelValue[]): number {
  if (name === "join") return weigh(target) * weigh(a);
  return name === "replace" ? (weigh(target) * weigh(b)) / Math.max(weigh(a), 0.1) : 0;
}

function metered(func: CelFunc): CelFunc {
  const countsLength = !IGNORES_LENGTH.has(func.name);
  const call: CelFunc["call"] = (id, target, args) => {
    // This also stops a call from starting once the work has run out.
    charge(args.length === func.arguments.length ? growth(func.name, target, args) : 0);
    const result = func.call(id, target, args);
    // An overload that does not fit gives undefined, and the next one is tried.
    if (result === undefined) return result;
    charge(
      countsLength ? args.reduce((sum: number, arg) => sum + weigh(arg), 1 + weigh(target)) : 1,
    );
    return result;
  };
  return Object.create(func, { call: { value: call } });
}

const re2 = { compile: compilePattern };
const funcs = [
  ...strings,
  ...internalFunctions,
  ...listFunctions,
  ...numberFunctions,
  ...timeFunctions,
  ...quantityFunctions,
  ...urlFunctions,
  ...addressFunctions,
  ...formatFunctions,
  ...patternFunctions,
  ...semverFunctions,
  ...authorizerFunctions,
  ...extensionFunctions,
];

/** CEL's standard functions and Kubernetes' additions, each counting its work. */
export const environment: CelEnv = celEnv({
  re2,
  funcs: [...celEnv({ re2, funcs }).funcs].map(metered),
});
