import { type CelValue, isCelError, plan } from "@bufbuild/cel";
import type { JsonValue } from "@slipway/core";
import { memoize } from "../conventions/memoize.js";
import type { Schema } from "../validation/schema.js";
import { checkExpression, type Dialect, type Scope } from "./check.js";
import { estimateCost } from "./cost/estimate.js";
import { environment } from "./environment.js";
import { EXTENSIONS } from "./functions/extensions.js";
import { MAX_WORK_PER_EXPRESSION, measured, OUT_OF_WORK } from "./meter.js";
import {
  callOf,
  constant,
  type Expr,
  fill,
  invalidExpression,
  nameOf,
  parseExpression,
  transform,
} from "./syntax.js";
import { DYN, OPTIONAL, type Type } from "./types.js";
import { toCel } from "./values.js";

export { ExpressionError } from "./syntax.js";

/** A value, or why there is none; and the units of work that it took. */
export type Outcome = Readonly<{ value?: CelValue; error?: string; work: number }>;

type Program = Readonly<{
  usesOldSelf: boolean;
  run(variables: Record<string, CelValue>): Outcome;
}>;

/** `cost` estimates the worst case of one evaluation, if `self` has a schema. */
export type CheckedProgram = Program & Readonly<{ result: Type; cost: number }>;

/** Big definitions repeat their rules many times over, and parsing is the slow part. */
const parsers = [[], ["oldSelf"]].map((optionalNames) =>
  memoize(2048, (source) => {
    const tree = parseExpression(source, optionalNames);
    return { tree, program: programOf(tree) };
  }),
) as [Parser, Parser];

type Parser = (source: string) => { tree: Expr; program: Program };

/** Throws an `ExpressionError` if the source is malformed, or does not fit the scope's types. */
export function compile(
  source: string,
  scope: Scope,
  { self, ...dialect }: Dialect & Readonly<{ self?: Schema }> = {},
): CheckedProgram {
  try {
    const { tree, program } = parsers[scope.get("oldSelf")?.name === OPTIONAL ? 1 : 0](source);
    const found = new Map<Expr, Type>();
    const result = checkExpression(tree, scope, { ...dialect, found });
    return { ...program, result, cost: self ? estimateCost(tree, self, found) : 0 };
  } catch (error) {
    throw error instanceof RangeError ? invalidExpression("expression nests too deeply") : error;
  }
}

const CONDITION_SCOPE: Scope = new Map([["self", DYN]]);
const CONDITION_DIALECT = { extensions: EXTENSIONS, mixesLiterals: true, isNullUntyped: true };

/**
 * Compiles a condition over `self`, which may be any JSON, with Eno's functions. Evaluating it gives
 * true or false, or the reason why it gives neither, such as a missing field.
 */
export function compileCondition(source: string): (self: JsonValue) => boolean | { error: string } {
  const program = compile(source, CONDITION_SCOPE, CONDITION_DIALECT);
  return (self) => {
    const { value, error } = program.run({ self: toCel(self, undefined, new WeakMap()) });
    return typeof value === "boolean"
      ? value
      : { error: error ?? "it gives neither true nor a condition that is True" };
  };
}

function inKubernetesWords(message: string): string {
  return message
    .replace(/^field not found/, "no such key")
    .replace(/^u?int divide by zero$/, "division by zero")
    .replace(/^int overflow during .*/, "integer overflow");
}

function programOf(tree: Expr): Program {
  let usesOldSelf = false;
  const metered = transform(tree, (node) => {
    usesOldSelf ||= nameOf(node) === "oldSelf";
    return deferFallback(deferVariable(meterLoops(node)));
  });
  let evaluate: ((variables: Record<string, CelValue>) => unknown) | undefined;
  return {
    usesOldSelf,
    run(variables) {
      evaluate ??= plan(environment, metered);
      const planned = evaluate;
      const { result, work } = measured(() => planned(variables));
      if (work > MAX_WORK_PER_EXPRESSION) return { error: OUT_OF_WORK.message, work };
      if (!isCelError(result)) return { value: result as CelValue, work };
      return { error: inKubernetesWords(result.message), work };
    },
  };
}

function deferVariable(node: Expr): Expr {
  const { case: type, value } = node.exprKind;
  if (type !== "selectExpr" || nameOf(value.operand) !== "variables") return node;
  const template = value.testOnly ? "__hasVariable(T, A)" : "__variable(T, A)";
  return fill(template, { T: value.operand, A: constant(value.field) });
}

const FALLBACKS = new Map([
  ["or", "__bind(__o, T, __o.hasValue() ? __o : A)"],
  ["orValue", "__bind(__o, T, __o.hasValue() ? __o.value() : A)"],
]);

/** A fallback that is not needed is not evaluated, so it cannot fail. */
function deferFallback(node: Expr): Expr {
  const call = callOf(node);
  const template = call?.target && FALLBACKS.get(call.function);
  return template ? fill(template, { T: call.target, A: call.args[0] }) : node;
}

/** Makes a loop pay for its turns before it starts, and build its list in linear time. */
function meterLoops(node: Expr): Expr {
  if (node.exprKind.case === "comprehensionExpr") {
    const loop = node.exprKind.value;
    loop.iterRange = fill("__range(T)", { T: loop.iterRange });
  }
  const call = callOf(node);
  const [list, added] = call?.function === "_+_" ? call.args : [];
  if (nameOf(list) !== "@result" || added?.exprKind.case !== "listExpr") return node;
  return fill("__append(T, A)", { T: list, A: added.exprKind.value.elements[0] });
}

const MAX_MESSAGE_LENGTH = 5 * 1024;

/** What a `messageExpression` gave, unless it is no text, empty, too long or several lines. */
export function usableMessage(value: CelValue | undefined): string | undefined {
  const text = typeof value === "string" ? value.trim() : "";
  return text && text.length <= MAX_MESSAGE_LENGTH && !text.includes("\n") ? text : undefined;
}
