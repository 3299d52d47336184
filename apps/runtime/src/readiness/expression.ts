// The CEL library is slow to load, so import this file only when there is an expression.

import { compileCondition } from "../cel/program.js";
import { isSecret } from "../conventions/secrets.js";
import type { ReadinessRule } from "./readiness.js";
import { READY, waiting } from "./verdict.js";

/** Eno's other form of success. `dyn` lets the checker accept a source of any type here. */
const listsTrueCondition = (source: string): string =>
  `[dyn(${source}\n)].all(it, type(it) == list && it.exists(c, c.status == "True"))`;

/**
 * A CEL expression over `self`. It holds if it gives true or, as in Eno, a list with a condition
 * whose status is `True`. A missing field means "not yet". Throws an `ExpressionError` if it is malformed.
 */
export function expressionRule(source: string): ReadinessRule {
  const holds = compileCondition(source);
  const holdsAsList = compileCondition(listsTrueCondition(source));
  const shown = source.trim().replace(/\s+/g, " ");
  return (object) => {
    const result = holds(object);
    const asList = typeof result === "boolean" ? result : holdsAsList(object);
    if (asList === true) return READY;
    // An error can quote the value that caused it.
    const hasCause = typeof result !== "boolean" && !isSecret(object);
    const cause = hasCause ? ` (${result.error})` : "";
    return waiting(`${shown} is not true${cause}`);
  };
}
