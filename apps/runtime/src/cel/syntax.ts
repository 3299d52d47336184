// The CEL library knows neither optional syntax nor the newer macros that Kubernetes enables.
// This file rewrites them into calls of the functions in `functions/internal.ts`.
import { parse } from "@bufbuild/cel";
import { getOwn, SlipwayError } from "@slipway/core";

export type Expr = ReturnType<typeof parse>["expr"];
export type Call = Extract<Expr["exprKind"], { case: "callExpr" }>["value"];
export type Loop = Extract<Expr["exprKind"], { case: "comprehensionExpr" }>["value"];
type Entry = Extract<Expr["exprKind"], { case: "structExpr" }>["value"]["entries"][number];

export class ExpressionError extends SlipwayError<"INVALID_EXPRESSION"> {
  override readonly name = "ExpressionError";
}

export function invalidExpression(message: string): ExpressionError {
  return new ExpressionError("INVALID_EXPRESSION", message);
}

const MAX_LENGTH = 100_000;
const MAX_NESTING = 64;
const OPTIONAL = "__optional_";

// A string that is never closed runs to the end, so that no text is scanned twice.
const quoted = (quote: string, character: string) => `${quote}(?:${character})*?(?:${quote}|$)`;
const QUOTES = ['"""', "'''", '"', "'"];
const RAW_STRING = QUOTES.map((quote) => `[rR]${quoted(quote, "[^]")}`).join("|");
const STRING = QUOTES.map((quote) => quoted(quote, "\\\\[^]|\\\\$|[^\\\\]")).join("|");
const TOKEN = new RegExp(
  `${RAW_STRING}|${STRING}|//.*|\\.\\s*\\?\\s*|[[{,]\\s*\\?|[()[\\]{}]`,
  "g",
);

/** Spells `a.?b` and `a[?b]` in a way that the library can parse, and `rewrite` recognises. */
function disguiseOptionals(source: string): string {
  let depth = 0;
  return source.replace(TOKEN, (token) => {
    if (/^[([{]/.test(token) && ++depth > MAX_NESTING) {
      throw invalidExpression(`expression recursion limit exceeded: ${MAX_NESTING}`);
    }
    if (/^[)\]}]/.test(token)) depth--;
    if (token.startsWith(".")) return `.${OPTIONAL}`;
    if (!/^[[{,]\s*\?$/.test(token)) return token;
    return `${token[0]}${OPTIONAL} ? 0 : `;
  });
}

/** `optionalNames` are the variables that hold an optional value. */
export function parseExpression(source: string, optionalNames: readonly string[]): Expr {
  if (source.length > MAX_LENGTH) {
    throw invalidExpression(`expression code point size exceeds limit: ${MAX_LENGTH}`);
  }
  const disguised = disguiseOptionals(source);
  try {
    return transform(parse(disguised).expr, (node) => rewrite(node, optionalNames));
  } catch (error) {
    throw invalidExpression(`Syntax error: ${error instanceof Error ? error.message : error}`);
  }
}

/** A copy of the tree in which `edit` has replaced each node, children first. */
export function transform(root: Expr, edit: (node: Expr) => Expr): Expr {
  function copy(part: unknown): unknown {
    if (typeof part !== "object" || part === null || part instanceof Uint8Array) return part;
    if (Array.isArray(part)) return part.map(copy);
    const entries = Object.entries(part).map(([key, value]) => [key, copy(value)]);
    return "exprKind" in part ? edit(Object.fromEntries(entries)) : Object.fromEntries(entries);
  }
  return copy(root) as Expr;
}

export function nameOf(node: Expr | undefined): string | undefined {
  return node?.exprKind.case === "identExpr" ? node.exprKind.value.name : undefined;
}

export function callOf(node: Expr | undefined): Call | undefined {
  return node?.exprKind.case === "callExpr" ? node.exprKind.value : undefined;
}

export function constantOf(node: Expr | undefined): unknown {
  return node?.exprKind.case === "constExpr" ? node.exprKind.value.constantKind.value : undefined;
}

export function keyOf({ keyKind }: Entry): Expr | undefined {
  return keyKind.case === "mapKey" ? keyKind.value : undefined;
}

const templates = new Map<string, Expr>();

/** Puts expressions in the place of a template's names, loop variables included. */
export function fill(template: string, parts: Record<string, Expr | undefined>): Expr {
  const tree = templates.get(template) ?? parse(template).expr;
  templates.set(template, tree);
  return transform(tree, (node) => {
    if (node.exprKind.case === "comprehensionExpr") {
      const loop = node.exprKind.value;
      loop.iterVar = nameOf(getOwn(parts, loop.iterVar)) ?? loop.iterVar;
    }
    const call = callOf(node);
    if (call?.function === "__bind") return binding(call.args);
    return getOwn(parts, nameOf(node) ?? "") ?? node;
  });
}

/** `__bind(name, value, body)`, in the way that CEL spells it: a loop that never turns. */
function binding([name, value, body]: Expr[]): Expr {
  const node = fill("[].all(__never, true)", {});
  const loop = { accuVar: nameOf(name), accuInit: value, loopStep: name, result: body };
  Object.assign(node.exprKind.value as Loop, loop, { loopCondition: fill("false", {}) });
  return node;
}

export function isBinding({ iterVar }: Loop): boolean {
  return iterVar === "__never";
}

// In these templates T is the macro's target, and A, B, C and D are its arguments.
const withEntry = (body: string) => `__bind(A, __key(__e), __bind(B, __value(__e), ${body}))`;
const overEntries = (macro: string, ...args: string[]) =>
  `__entries(T).${macro}(__e, ${args.join(", ")})`;
const ifPresent = (result: string) =>
  `__bind(__o, T, __o.hasValue() ? ${result} : optional.none())`;
const [C, D] = [withEntry("C"), withEntry("D")];
const MAPPED_VALUE = "__bind(A, __o.value(), B)";

/** By name and number of arguments. */
const MACROS: Record<string, string> = {
  "all/3": overEntries("all", C),
  "exists/3": overEntries("exists", C),
  "existsOne/2": "T.exists_one(A, B)",
  "existsOne/3": overEntries("exists_one", C),
  "exists_one/3": overEntries("exists_one", C),
  "transformList/3": overEntries("map", C),
  "transformList/4": overEntries("map", C, D),
  "transformMap/3": `__merge(${overEntries("map", `{__key(__e): ${C}}`)})`,
  "transformMap/4": `__merge(${overEntries("map", C, `{__key(__e): ${D}}`)})`,
  "transformMapEntry/3": `__merge(${overEntries("map", C)})`,
  "transformMapEntry/4": `__merge(${overEntries("map", C, D)})`,
  "sortBy/2": "__bind(__l, T, sortBy(__l, __l.map(A, B)))",
  "optMap/2": ifPresent(`optional.of(${MAPPED_VALUE})`),
  "optFlatMap/2": ifPresent(MAPPED_VALUE),
};

/** The `x` of a disguised `[?x`. */
function optionalOperand(node: Expr | undefined): Expr | undefined {
  const call = callOf(node);
  return call?.function === "_?_:_" && nameOf(call.args[0]) === OPTIONAL ? call.args[2] : undefined;
}

/** Rewrites a map that has a disguised `?key: value`. */
function withOptionalEntries(map: Expr, entries: Entry[]): Expr {
  const optionalKey = (entry: Entry) => optionalOperand(keyOf(entry));
  if (!entries.some(optionalKey)) return map;
  for (const entry of entries) {
    const key = optionalKey(entry);
    if (key) entry.keyKind = { case: "mapKey", value: key };
    else entry.value = fill("__some(A)", { A: entry.value });
  }
  return fill("__present(T)", { T: map });
}

export function constant(text: string): Expr {
  return parse(JSON.stringify(text)).expr;
}

function rewrite(node: Expr, optionalNames: readonly string[]): Expr {
  // Once a chain of selections is optional, it stays so.
  const isOptional = (operand: Expr | undefined) =>
    callOf(operand)?.function === "__select" || optionalNames.includes(nameOf(operand) ?? "");
  const kind = node.exprKind;
  if (kind.case === "selectExpr") {
    const { operand, field, testOnly } = kind.value;
    if (!field.startsWith(OPTIONAL) && !isOptional(operand)) return node;
    const parts = { T: operand, A: constant(field.replace(OPTIONAL, "")) };
    return fill(testOnly ? "__select(T, A).hasValue()" : "__select(T, A)", parts);
  }
  if (kind.case === "listExpr" && kind.value.elements.some(optionalOperand)) {
    kind.value.elements = kind.value.elements.map(
      (element) => optionalOperand(element) ?? fill("__some(A)", { A: element }),
    );
    return fill("__unwrap(T)", { T: node });
  }
  if (kind.case === "structExpr") return withOptionalEntries(node, kind.value.entries);
  if (kind.case !== "callExpr") return node;
  const { target, args, function: name } = kind.value;
  const [A, B, C, D] = args;
  if (name === "_[_]" && (optionalOperand(B) || isOptional(A))) {
    return fill("__select(T, A)", { T: A, A: optionalOperand(B) ?? B });
  }
  if (nameOf(target) === "cel" && name === "bind" && nameOf(A) && args.length === 3) {
    return fill("cel.bind(__bind(A, B, C))", { A, B, C });
  }
  const macro = target && nameOf(A) && getOwn(MACROS, `${name}/${args.length}`);
  if (!macro) return node;
  // Only the macros with two variables have a third argument.
  if (C && !nameOf(B)) throw invalidExpression("argument must be a simple name");
  if (C && nameOf(A) === nameOf(B))
    throw invalidExpression(`duplicate variable name: ${nameOf(A)}`);
  return fill(macro, { T: target, A, B, C, D });
}
