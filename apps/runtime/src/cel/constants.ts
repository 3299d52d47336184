// Kubernetes reads the constant arguments of some functions as it compiles, and refuses a bad one.
import { isCelError, plan } from "@bufbuild/cel";
import { compilePattern } from "../validation/pattern.js";
import { environment } from "./environment.js";
import { measured } from "./meter.js";
import { constantOf, type Expr, fill, invalidExpression } from "./syntax.js";
import { printType, type Type } from "./types.js";

const PATTERN_FUNCTIONS = ["matches", "find", "findAll"];
const CONVERSIONS = ["duration", "timestamp", "int", "uint", "double", "bool"];

const WHOLE = ["int", "uint"];
const REAL = ["double", "string"];
const HEXADECIMAL = [...WHOLE, "string", "bytes"];
/** What each clause of `format` can print. `%s` takes anything. */
const PRINTABLE = new Map(
  Object.entries({
    d: WHOLE,
    o: WHOLE,
    b: [...WHOLE, "bool"],
    f: REAL,
    e: REAL,
    x: HEXADECIMAL,
    X: HEXADECIMAL,
  }),
);

export function constantText(node: Expr | undefined): string | undefined {
  const value = constantOf(node);
  return typeof value === "string" ? value : undefined;
}

/** `operands` begin with a method's target. */
export function checkConstants(name: string, operands: readonly Expr[]): void {
  const [first, second] = operands.map(constantText);
  if (PATTERN_FUNCTIONS.includes(name) && second !== undefined) checkPattern(second);
  if (CONVERSIONS.includes(name) && first !== undefined) checkConversion(name, operands[0]);
}

function checkPattern(pattern: string): void {
  try {
    compilePattern(pattern);
  } catch {
    throw invalidExpression("invalid matches argument");
  }
}

function checkConversion(name: string, text: Expr | undefined): void {
  const { result } = measured(plan(environment, fill(`${name}(A)`, { A: text })));
  if (isCelError(result)) throw invalidExpression(`invalid ${name} argument`);
}

/** The target of `format`, against the types of the values that are listed for it. */
export function checkTemplate(template: string, values: readonly Type[]): void {
  const letters = [...template.matchAll(/%(?:\.\d+)?(.?)/gs)].map(([, letter = ""]) => letter);
  const clauses = letters.filter((letter) => letter !== "%");
  for (const [index, letter] of clauses.entries()) {
    const [value, printable] = [values[index], PRINTABLE.get(letter)];
    if (!printable && letter !== "s") {
      throw invalidExpression(`unrecognized formatting clause "${letter}"`);
    }
    if (!value) throw invalidExpression(`index ${index} out of range`);
    if (printable && ![...printable, "dyn"].includes(value.name)) {
      throw invalidExpression(`%${letter} cannot be used on ${printType(value)}`);
    }
  }
  if (values.length > clauses.length) {
    const counts = `expected ${clauses.length}, got ${values.length}`;
    throw invalidExpression(`too many arguments supplied to string.format (${counts})`);
  }
}
