// Finds the mistakes that Kubernetes refuses when it compiles a rule. Where a type is not known
// it is `dyn`, which fits everywhere: this check may accept too much, but never too little.
import { checkConstants, checkTemplate, constantText } from "./constants.js";
import { environment } from "./environment.js";
import { EXTENSIONS } from "./functions/extensions.js";
import { resultOf } from "./overloads.js";
import { signaturesOf } from "./signatures.js";
import {
  type Call,
  type Expr,
  type ExpressionError,
  invalidExpression,
  keyOf,
  nameOf,
} from "./syntax.js";
import {
  BOOL,
  commonType,
  DYN,
  fits,
  listOf,
  mapOf,
  NULL,
  OPTIONAL,
  printType,
  type Type,
  UNTYPED,
} from "./types.js";

/** The type of each variable. */
export type Scope = ReadonlyMap<string, Type>;

/** What an expression may do that the rule of a CRD may not. */
export type Dialect = Readonly<{
  /** Those of the `EXTENSIONS` that it may call. */
  extensions?: ReadonlySet<string>;
  /** The items of a list or map literal may differ in type. */
  mixesLiterals?: boolean;
  /** `null` may stand for a value of any type. */
  isNullUntyped?: boolean;
}>;

/** `found` is told the type of each node. */
type Context = Dialect & Readonly<{ found: Map<Expr, Type> }>;

const TYPE_NAMES = "bool bytes double google int list map null_type string type uint".split(" ");

export function checkExpression(node: Expr | undefined, scope: Scope, context: Context): Type {
  const type = typeOfNode(node, scope, context);
  if (node) context.found.set(node, type);
  return type;
}

function typeOfNode(node: Expr | undefined, scope: Scope, context: Context): Type {
  const kind = node?.exprKind;
  switch (kind?.case) {
    case "constExpr":
      return constantType(kind.value.constantKind.case, context);
    case "identExpr":
      return variableType(kind.value.name, scope);
    case "selectExpr": {
      const type = fieldType(checkExpression(kind.value.operand, scope, context), kind.value.field);
      return kind.value.testOnly ? BOOL : type;
    }
    case "listExpr":
      return listOf(literalType(kind.value.elements, scope, context));
    case "structExpr": {
      const { entries, messageName } = kind.value;
      const values = entries.map(({ value }) => value);
      const key = literalType(entries.map(keyOf), scope, context);
      // Were collections kept as keys, each `map(x, {x: x})` would double the size of a type.
      const map = mapOf(key?.item ? DYN : key, literalType(values, scope, context));
      return messageName ? DYN : map;
    }
    case "comprehensionExpr": {
      const { iterRange, iterVar, accuVar, accuInit, loopStep, result } = kind.value;
      const item = loopItemType(checkExpression(iterRange, scope, context));
      const outer = new Map(scope).set(accuVar, checkExpression(accuInit, scope, context));
      // A list that starts empty gets the type of its items from the step.
      const built = checkExpression(loopStep, new Map(outer).set(iterVar, item), context);
      return checkExpression(result, outer.set(accuVar, built), context);
    }
    case "callExpr":
      return checkCall(kind.value, scope, context);
    default:
      return DYN;
  }
}

function constantType(kind: string | undefined, { isNullUntyped }: Dialect): Type {
  const name = kind?.replace(/(64)?Value$/, "");
  if (name !== undefined && name !== "null") return { name };
  return isNullUntyped ? DYN : NULL;
}

/** What the items, keys or values of a literal share. Undefined if it is empty. */
function literalType(
  nodes: readonly (Expr | undefined)[],
  scope: Scope,
  context: Context,
): Type | undefined {
  const types = nodes.map((node) => checkExpression(node, scope, context));
  const [first] = types;
  if (!first) return undefined;
  const other = types.find((type) => !areAlike(type, first));
  if (other && !context.mixesLiterals) {
    throw invalidExpression(`expected type '${printType(first)}' but found '${printType(other)}'`);
  }
  return commonType(types);
}

/** In a literal, null or an untyped value may stand only beside others like it. */
function areAlike(a: Type, b: Type): boolean {
  if ([a, b].some((type) => type === UNTYPED || type === NULL)) return a.name === b.name;
  return fits(a, b) && (!a.item || !b.item || areAlike(a.item, b.item));
}

function undeclared(name: string): ExpressionError {
  return invalidExpression(`undeclared reference to '${name}' (in container '')`);
}

function variableType(name: string, scope: Scope): Type {
  const type = scope.get(name) ?? (TYPE_NAMES.includes(name) ? DYN : undefined);
  if (!type) throw undeclared(name);
  return type;
}

function fieldType(owner: Type, name: string): Type {
  if (owner === UNTYPED) return UNTYPED;
  if (owner.name === "dyn" || owner.name === OPTIONAL) return DYN;
  if (owner.name === "map") return owner.item ?? DYN;
  const type = owner.field?.(name);
  if (type) return type;
  if (owner.field) throw invalidExpression(`undefined field '${name}'`);
  throw invalidExpression(`type '${printType(owner)}' does not support field selection`);
}

function loopItemType(range: Type): Type {
  if (range === UNTYPED) return UNTYPED;
  if (range.name === "map") return range.key ?? DYN;
  if (range.name === "list" || range.name === "dyn") return range.item ?? DYN;
  const demand = "cannot be range of a comprehension (must be list, map, or dynamic)";
  throw invalidExpression(`expression of type '${printType(range)}' ${demand}`);
}

function isWithheld(name: string, { extensions }: Dialect): boolean {
  return EXTENSIONS.has(name) && !extensions?.has(name);
}

function checkCall(call: Call, scope: Scope, context: Context): Type {
  // `sets.contains(a, b)` parses as a method of `sets`.
  const qualified = `${nameOf(call.target)}.${call.function}`;
  const isQualified =
    environment.funcs.find(qualified) !== undefined && !isWithheld(qualified, context);
  const name = isQualified ? qualified : call.function;
  const target =
    call.target && !isQualified ? checkExpression(call.target, scope, context) : undefined;
  const args = call.args.map((arg) =>
    name === "format"
      ? formattedType(call, arg, scope, context)
      : checkExpression(arg, scope, context),
  );
  if (name === "__select") return optionalSelection(args, constantText(call.args[1]));
  if (name === "_[_]" && args[0] === UNTYPED) return UNTYPED;
  const overloads = isWithheld(name, context) ? [] : signaturesOf(name);
  if (overloads.length === 0) throw undeclared(name);

  const result = resultOf(overloads, target, args);
  if (!result) throw noOverload(name, target, args);
  const operands = call.target && target ? [call.target, ...call.args] : call.args;
  checkConstants(name, operands);
  return result;
}

/** The argument of `format`, whose items may differ in type. */
function formattedType(call: Call, arg: Expr, scope: Scope, context: Context): Type {
  const inner = { ...context, mixesLiterals: true };
  const template = constantText(call.target);
  if (template === undefined || arg.exprKind.case !== "listExpr")
    return checkExpression(arg, scope, inner);
  const values = arg.exprKind.value.elements.map((element) =>
    checkExpression(element, scope, inner),
  );
  checkTemplate(template, values);
  return listOf(DYN);
}

function noOverload(name: string, target: Type | undefined, args: Type[]): ExpressionError {
  const signature = `${target ? `${printType(target)}.` : ""}(${args.map(printType).join(", ")})`;
  return invalidExpression(`found no matching overload for '${name}' applied to '${signature}'`);
}

/** `a.?b` or `a[?b]`, where `a` may be optional itself. */
function optionalSelection([from = DYN]: Type[], field: string | undefined): Type {
  const owner = from.name === OPTIONAL ? (from.item ?? DYN) : from;
  const item = field === undefined ? (owner.item ?? DYN) : fieldType(owner, field);
  return { name: OPTIONAL, item };
}
