/**
 * Units of work: one for each call and each turn of a loop, one for each item of a list that a
 * function reads, and one for each ten characters. Kubernetes counts much the same things, and
 * sets the same limit on one expression.
 */
export const MAX_WORK_PER_EXPRESSION = 1_000_000;

/** Evaluation is synchronous, so one counter serves every function of the library. */
let used = 0;

export function resetMeter(to = 0): void {
  used = to;
}

export function workUsed(): number {
  return used;
}

/** CEL's `||` and `&&` can swallow this error, so whoever evaluates must also read `workUsed`. */
export function charge(units: number): void {
  used += units;
  if (used > MAX_WORK_PER_EXPRESSION) throw OUT_OF_WORK;
}

export const OUT_OF_WORK = new Error("operation cancelled: actual cost limit exceeded");
