import { SlipwayError } from "@slipway/core";
import {
  type Amount,
  Columns,
  componentAt,
  formatAmount,
  greatest,
  least,
  minus,
  plus,
  type Vector,
  ZERO,
} from "./amount.js";
import { type NamedSteps, StepsBuilder } from "./steps.js";
import type { Interval } from "./time.js";

declare module "@slipway/core" {
  interface ErrorsByCode {
    INVALID_AMOUNT: SlipwayError<"INVALID_AMOUNT">;
    INVALID_ENCODING: SlipwayError<"INVALID_ENCODING">;
    INVALID_OPERATOR: SlipwayError<"INVALID_OPERATOR">;
    INVALID_TIME: SlipwayError<"INVALID_TIME">;
    NEGATIVE_AMOUNT: NegativeAmountError;
    OVERFLOW: SlipwayError<"OVERFLOW">;
    UNSUPPORTED_VERSION: SlipwayError<"UNSUPPORTED_VERSION">;
  }
}

/** `min` and `max` pick a whole amount, by a calculator. `minEach` and `maxEach` take each resource apart. */
export type MergeOperator =
  "add" | "subtract" | "subtractTestNonNegative" | "min" | "max" | "minEach" | "maxEach";

/** A checked subtraction would have left some resource below zero. */
export class NegativeAmountError extends SlipwayError<"NEGATIVE_AMOUNT"> {
  override readonly name = "NegativeAmountError";
  /** The first instant of the window at which it would. */
  readonly at: number;
  readonly available: Amount;
  readonly subtracted: Amount;

  constructor(at: number, available: Amount, subtracted: Amount) {
    const amounts = `(${formatAmount(subtracted)}) from (${formatAmount(available)})`;
    super("NEGATIVE_AMOUNT", `Cannot subtract ${amounts} at ${at}: a resource would go negative.`);
    this.at = at;
    this.available = available;
    this.subtracted = subtracted;
  }
}

type Compare = (a: Amount, b: Amount) => number;
type Combine = (a: Vector, b: Vector, at: number) => Vector;

/** `a op b` inside the window and zero outside it. Vectors are immutable, so it may share them. */
export function mergeSteps(
  a: NamedSteps,
  b: NamedSteps,
  { operator, window, compare }: { operator: MergeOperator; window: Interval; compare: Compare },
): NamedSteps {
  const columns = new Columns([...a.columns.names, ...b.columns.names]);
  const positionsInB = columns.names.map((name) => b.columns.names.indexOf(name));
  const combine = combinerFor(operator, columns, compare);
  const steps = new StepsBuilder();

  const isAligned = b.columns.names.every((name, position) => name === columns.names[position]);
  const align = (vector: Vector): Vector =>
    isAligned ? vector : positionsInB.map((position) => componentAt(vector, position));

  const runsOfB = b.steps.runs(window.start, window.end);
  let current = 0;
  a.steps.someRun(window.start, window.end, (start, end, vector) => {
    for (let run = runsOfB[current]; run && run.start < end; run = runsOfB[++current]) {
      const at = Math.max(start, run.start);
      steps.append(at, combine(vector, align(run.vector), at));
      if (run.end > end) break;
    }
    return false;
  });
  steps.append(window.end, ZERO);
  return { columns, steps: steps.build() };
}

function combinerFor(operator: MergeOperator, columns: Columns, compare: Compare): Combine {
  const order = (a: Vector, b: Vector): number => compare(columns.toAmount(a), columns.toAmount(b));
  switch (operator) {
    case "add":
      return plus;
    case "subtract":
      return minus;
    case "subtractTestNonNegative":
      return (a, b, at) => {
        const rest = minus(a, b);
        if (rest.every((value) => value >= 0n)) return rest;
        throw new NegativeAmountError(at, columns.toAmount(a), columns.toAmount(b));
      };
    case "min":
      return (a, b) => (order(a, b) <= 0 ? a : b);
    case "max":
      return (a, b) => (order(a, b) >= 0 ? a : b);
    case "minEach":
      return least;
    case "maxEach":
      return greatest;
    default: {
      const message = `Unknown operator ${JSON.stringify(operator)}. Use add, subtract, subtractTestNonNegative, min, max, minEach or maxEach.`;
      throw new SlipwayError("INVALID_OPERATOR", message);
    }
  }
}
