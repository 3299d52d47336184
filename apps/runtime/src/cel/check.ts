// Finds the mistakes that Kubernetes refuses when it compiles a rule. Where a type is not known
// it is `dyn`, which fits everywhere: this check may accept too much, but never too little.
import type { CelFunc, CelType } from "@bufbuild/cel";
import { compilePattern } from "../validation/pattern.js";
import { environment } from "./environment.js";
import { EXTENSIONS } from "./functions/extensions.js";
import { type Call, type Expr, type ExpressionError, invalidExpression, nameOf } from "./syntax.js";
import { BOOL, DYN, OPTIONAL, printType, STRING, type Type } from "./types.js";

/** The variables, and those of the `EXTENSIONS` that may be called. */
export type Scope = ReadonlyMap<string, Type>;

/** A scope with this key takes a list literal whose items differ in type. */
export const MIXED_LISTS = "[]";

const TYPE_NAMES = "bool bytes double google int list map null_type string type uint".split(" ");
const NOT_GIVEN: Expr["exprKind"] = { case: undefined };

export function checkExpression(node: Expr | undefined, scope: Scope): Type {
  const kind = node?.exprKind ?? NOT_GIVEN;
  switch (kind.case) {
    case "constExpr":
      return constantType(kind.value.constantKind.case);
    case "identExpr":
      return variableType(kind.value.name, scope);
    case "selectExpr": {
      const type = fieldType(checkExpression(kind.value.operand, scope), kind.value.field);
      return kind.value.testOnly ? BOOL : type;
    }
    case "listExpr": {
      const items = kind.value.elements.map((element) => checkExpression(element, scope));
      const other = items.find((item) => !fits(item, items[0]));
      const isPlain = kind.value.optionalIndices.length === 0;
      if (other && items[0] && isPlain && !scope.has(MIXED_LISTS)) {
        const types = `expected type '${printType(items[0])}' but found '${printType(other)}'`;
        throw invalidExpression(types);
      }
      return { name: "list", item: commonType(items) };
    }
    case "structExpr":
      for (const { keyKind, value } of kind.value.entries) {
        if (keyKind.case === "mapKey") checkExpression(keyKind.value, scope);
        checkExpression(value, scope);
      }
      return DYN;
    case "comprehensionExpr": {
      const { iterRange, iterVar, accuVar, accuInit, loopStep, result } = kind.value;
      const item = loopItemType(checkExpression(iterRange, scope));
      const outer = new Map(scope).set(accuVar, checkExpression(accuInit, scope));
      checkExpression(loopStep, new Map(outer).set(iterVar, item));
      return checkExpression(result, outer);
    }
    case "callExpr":
      return checkCall(kind.value, scope);
    default:
      return DYN;
  }
}

function constantType(kind: string | undefined): Type {
  const name = kind?.replace(/(64)?Value$/, "");
  return name === undefined || name === "null" ? DYN : { name };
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
  if (owner.name === "dyn" || owner.name === OPTIONAL) return DYN;
  if (owner.name === "map") return owner.item ?? DYN;
  const type = owner.field?.(name);
  if (type) return type;
  if (owner.field) throw invalidExpression(`undefined field '${name}'`);
  throw invalidExpression(`type '${printType(owner)}' does not support field selection`);
}

export function loopItemType(range: Type): Type {
  if (range.name === "map") return STRING;
  if (range.name === "list" || range.name === "dyn") return range.item ?? DYN;
  const demand = "cannot be range of a comprehension (must be list, map, or dynamic)";
  throw invalidExpression(`expression of type '${printType(range)}' ${demand}`);
}

/** Objects are not told apart, so they have no type in common. */
function commonType([first = DYN, ...others]: Type[]): Type {
  const agrees = (other: Type) =>
    other === first || (other.name === first.name && !first.field && !first.item);
  if (!others.every(agrees)) return DYN;
  // The bounds of one alternative say nothing of the others.
  return others.length > 0 ? { ...first, schema: undefined } : first;
}

function fits(a: Type | undefined, b: Type | undefined): boolean {
  if (!a || !b || a.name === "dyn" || b.name === "dyn") return true;
  return a.name === b.name && fits(a.item, b.item);
}

function fromLibrary(type: CelType): Type {
  if (type.kind === "list") return { name: "list", item: fromLibrary(type.element) };
  return type.name === "type" ? DYN : { name: type.name };
}

function isWithheld(name: string, scope: Scope): boolean {
  return EXTENSIONS.has(`${name}()`) && !scope.has(`${name}()`);
}

function checkCall(call: Call, scope: Scope): Type {
  // `sets.contains(a, b)` parses as a method of `sets`.
  const qualified = `${nameOf(call.target)}.${call.function}`;
  const isQualified =
    environment.funcs.find(qualified) !== undefined && !isWithheld(qualified, scope);
  const name = isQualified ? qualified : call.function;
  const target = call.target && !isQualified ? checkExpression(call.target, scope) : undefined;
  const inner = name === "format" ? new Map(scope).set(MIXED_LISTS, DYN) : scope;
  const args = call.args.map((arg) => checkExpression(arg, inner));
  if (isWithheld(name, scope)) throw undeclared(name);
  if (["matches", "find", "findAll"].includes(name)) checkPattern(call.args[target ? 0 : 1]);

  const result = genericResult(name, target, args, call) ?? overloadResult(name, target, args);
  if (result) return result;
  const signature = `${target ? `${printType(target)}.` : ""}(${args.map(printType).join(", ")})`;
  throw invalidExpression(`found no matching overload for '${name}' applied to '${signature}'`);
}

function constantText(node: Expr | undefined): string | undefined {
  const constant =
    node?.exprKind.case === "constExpr" ? node.exprKind.value.constantKind : undefined;
  return constant?.case === "stringValue" ? constant.value : undefined;
}

function checkPattern(node: Expr | undefined): void {
  try {
    compilePattern(constantText(node) ?? "");
  } catch {
    throw invalidExpression("invalid matches argument");
  }
}

/** For what takes any type. False if the arguments do not fit; undefined for other functions. */
function genericResult(name: string, target: Type | undefined, args: Type[], call: Call) {
  const [first = DYN, second = DYN, third = DYN] = args;
  switch (name) {
    case "_&&_":
    case "_||_":
    case "@not_strictly_false":
      return args.every((arg) => fits(arg, BOOL)) && BOOL;
    case "_?_:_":
      return fits(first, BOOL) && fits(second, third) && commonType([second, third]);
    case "_==_":
    case "_!=_":
      return fits(first, second) && BOOL;
    case "@in":
      if (second.name === "list") return fits(first, second.item) && BOOL;
      if (second.name === "map" && second.schema) return fits(first, STRING) && BOOL;
      return ["map", "dyn"].includes(second.name) && BOOL;
    case "hasValue":
      return target && (target.name === OPTIONAL || target.name === "dyn") ? BOOL : false;
    case "_[_]":
      return ["list", "map", "dyn"].includes(first.name) && (first.item ?? DYN);
    case "__select": {
      const owner = first.name === OPTIONAL ? (first.item ?? DYN) : first;
      const field = constantText(call.args[1]);
      const item = field === undefined ? (owner.item ?? DYN) : fieldType(owner, field);
      return { name: OPTIONAL, item };
    }
    case "value":
    case "orValue":
      return target?.name === OPTIONAL ? (target.item ?? DYN) : undefined;
    default:
      return undefined;
  }
}

function overloadResult(name: string, target: Type | undefined, args: Type[]): Type | undefined {
  const overloads = environment.funcs.find(name);
  if (!overloads) throw undeclared(name);
  const accepts = (func: CelFunc) =>
    (func.target === undefined) === (target === undefined) &&
    fits(func.target && fromLibrary(func.target), target) &&
    func.arguments.length === args.length &&
    func.arguments.every((parameter, index) => fits(fromLibrary(parameter), args[index]));
  const results = [...overloads].filter(accepts).map(({ result }) => fromLibrary(result));
  return results.length > 0 ? commonType(results) : undefined;
}
