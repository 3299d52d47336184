// The CEL library is slow to load, so import this file only when there is an expression.
import { isSecret } from "../../cluster/secrets.js";
import { compileCondition } from "../cel/program.js";
import type { ReadinessRule } from "./readiness.js";
import { READY, waiting } from "./verdict.js";

/**
 * A CEL expression over `self`. It holds if it gives true or, as in Eno, a list of conditions that
 * is not empty. A missing field means "not yet". Throws an `ExpressionError` if it is malformed.
 */
export function expressionRule(source: string): ReadinessRule {
  const holds = compileCondition(source);
  const listsAny = compileCondition(`[dyn(${source}\n)].all(it, type(it) == list && size(it) > 0)`);
  const shown = source.trim().replace(/\s+/g, " ");
  return (object) => {
    const result = holds(object);
    if (result === true || (result !== false && listsAny(object) === true)) return READY;
    // An error can quote the value that caused it.
    const cause = result === false || isSecret(object) ? "" : ` (${result.error})`;
    return waiting(`${shown} is not true${cause}`);
  };
}
