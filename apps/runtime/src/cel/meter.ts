/**
 * Units of work: one for each call and each turn of a loop, one for each item of a list that a
 * function reads, and one for each ten characters. Kubernetes counts much the same things, and
 * sets the same limit on one expression.
 */
export const MAX_WORK_PER_EXPRESSION = 1_000_000;

/** Evaluation is synchronous, so one counter serves every function of the library. */
let used = 0;

/** Counts the work of `evaluate` alone, even in the middle of another expression. */
export function measured<Result>(evaluate: () => Result): { result: Result; work: number } {
  const outer = used;
  used = 0;
  const result = evaluate();
  const work = used;
  used = outer;
  return { result, work };
}

/** CEL's `||` and `&&` can swallow this error, so whoever evaluates must also look at the work. */
export function charge(units: number): void {
  used += units;
  if (used > MAX_WORK_PER_EXPRESSION) throw OUT_OF_WORK;
}

export const OUT_OF_WORK = new Error("operation cancelled: actual cost limit exceeded");
