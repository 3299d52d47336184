// Kubernetes refuses a rule whose worst case, judged from the schema's bounds, costs too much.
// This estimate counts the main terms alone, so it stays at or below that of Kubernetes.
import { itemsOf, propertyOf, type Schema, valuesOf } from "../validation/schema.js";
import { checkExpression, loopItemType, type Scope } from "./check.js";
import { type Call, type Expr, nameOf } from "./syntax.js";
import { DYN } from "./types.js";

export function estimateCost(node: Expr | undefined, scope: Scope): number {
  const kind = node?.exprKind;
  switch (kind?.case) {
    case "identExpr":
      return 1;
    case "selectExpr":
      return estimateCost(kind.value.operand, scope) + (kind.value.testOnly ? 0 : 1);
    case "callExpr":
      return callCost(kind.value, scope);
    case "comprehensionExpr": {
      const { iterRange, iterVar, accuVar, loopCondition, loopStep } = kind.value;
      const range = checkExpression(iterRange, scope);
      const inner = new Map(scope).set(accuVar, DYN).set(iterVar, loopItemType(range));
      const turn = estimateCost(loopCondition, inner) + estimateCost(loopStep, inner);
      return estimateCost(iterRange, scope) + sizeOf(iterRange, scope) * turn;
    }
    default:
      return 0;
  }
}

function callCost({ function: name, target, args }: Call, scope: Scope): number {
  const operands = target ? [target, ...args] : args;
  const costs = operands.map((operand) => estimateCost(operand, scope));
  const [condition = 0, ...branches] = costs;
  if (name === "_?_:_") return condition + Math.max(...branches);
  const size = (index: number) => sizeOf(operands[index], scope);
  return costs.reduce((sum, cost) => sum + cost, ownCost(name, size));
}

function ownCost(name: string, size: (operand: number) => number): number {
  const tenth = (operand: number) => Math.ceil(size(operand) / 10);
  switch (name) {
    case "contains":
      return tenth(0) * tenth(1);
    case "matches":
    case "find":
    case "findAll":
      return tenth(0) * Math.ceil(size(1) / 4);
    case "startsWith":
    case "endsWith":
      return tenth(1);
    case "lowerAscii":
    case "upperAscii":
    case "split":
    case "replace":
      return tenth(0);
    case "_==_":
    case "_!=_":
      return Math.min(tenth(0), tenth(1));
    default:
      return /^(_[<>]=?_|!_|@not_strictly_false|size)$/.test(name) ? 1 : 0;
  }
}

/** The most items or bytes that the value may have. Zero where that is unknown. */
function sizeOf(node: Expr | undefined, scope: Scope): number {
  const kind = node?.exprKind;
  if (kind?.case === "constExpr") {
    const { value } = kind.value.constantKind;
    return typeof value === "string" ? [...value].length : 0;
  }
  // A name that is not in scope is the first half of a function's, as in `sets.contains`.
  const isPath = kind?.case === "selectExpr" || scope.has(nameOf(node) ?? "");
  const schema = isPath ? checkExpression(node, scope).schema : undefined;
  return schema ? maxSize(schema) : 0;
}

/** What is not bounded by its schema is bounded by the size of a request. */
const REQUEST_BYTES = 3 * 1024 * 1024;

export function mostInRequest(schema: Schema | undefined, overhead = 1): number {
  return Math.floor((REQUEST_BYTES - 2) / (fewestBytes(schema) + overhead));
}

function maxSize(schema: Schema): number {
  if (schema.type === "array") return schema.maxItems ?? mostInRequest(itemsOf(schema));
  if (valuesOf(schema)) return schema.maxProperties ?? mostInRequest(valuesOf(schema), 6);
  if (schema.type !== "string" || schema.format || schema.enum) return 0;
  return schema.maxLength === undefined ? REQUEST_BYTES - 2 : schema.maxLength * 4;
}

/** Of the value's JSON. */
function fewestBytes(schema: Schema | undefined): number {
  if (schema?.type === "boolean") return "true".length;
  if (schema?.type === "integer" || schema?.type === "number") return 1;
  if (schema?.format) return '"2006-01-02T15:04:05Z"'.length;
  const fields = (schema?.required ?? []).map((name) => {
    const property = propertyOf(schema, name);
    const isNeeded = property && property.default === undefined;
    return isNeeded ? `"${name}":,`.length + fewestBytes(property) : 0;
  });
  return fields.reduce((sum, bytes) => sum + bytes, 2);
}
