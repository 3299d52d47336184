import type { JsonObject, JsonValue } from "@slipway/core";
import { checkDepth } from "../depth.js";
import { type Problem, ValidationError } from "../errors.js";
import { fieldType, type ListShape, type MapShape, type Type } from "../schema/type.js";
import { type ItemId, itemElement, itemId } from "./containers.js";
import { below, builtInClass, duplicateItem, keylessItem, mismatch, notJson } from "./problems.js";

/** A walk stops once it has found this many. */
const MAX_PROBLEMS = 100;

/** Undefined for none. Paths are built on the way back up, so valid input pays nothing for them. */
type Problems = Problem[] | undefined;

export function validate(value: JsonValue, type: Type, allowDuplicates: boolean): void {
  const problems = check(value, type, allowDuplicates, 1);
  if (problems !== undefined) throw new ValidationError(problems.slice(0, MAX_PROBLEMS));
}

function check(value: JsonValue, type: Type, duplicates: boolean, depth: number): Problems {
  if (typeof value !== "object") {
    if (fitsScalar(value, type.scalar)) return undefined;
  } else if (value === null) {
    if (type.fault === undefined) return undefined;
  } else if (Array.isArray(value)) {
    if (type.list !== undefined) return checkList(value, type.list, duplicates, depth);
  } else if (type.map !== undefined) {
    return checkMap(value, type.map, duplicates, depth);
  }
  return [mismatch(value, type)];
}

function fitsScalar(value: unknown, scalar: Type["scalar"]): boolean {
  if (typeof value === "string") return scalar === "string" || scalar === "untyped";
  if (typeof value === "boolean") return scalar === "boolean" || scalar === "untyped";
  return Number.isFinite(value) && (scalar === "numeric" || scalar === "untyped");
}

function checkMap(map: JsonObject, shape: MapShape, duplicates: boolean, depth: number): Problems {
  checkDepth(depth);
  let problems: Problems;
  let isEmpty = true;
  for (const name in map) {
    isEmpty = false;
    const found = check(map[name] as JsonValue, fieldType(shape, name), duplicates, depth + 1);
    if (found === undefined) continue;
    problems ??= [];
    for (const problem of found) problems.push(below(name, name, problem));
    if (problems.length >= MAX_PROBLEMS) break;
  }
  // A Date or a Map has no entries to see, so it would pass for `{}` and equal every other one.
  return isEmpty && builtInClass(map) !== "Object" ? [notJson(map)] : problems;
}

function checkList(
  list: JsonValue[],
  shape: ListShape,
  duplicates: boolean,
  depth: number,
): Problems {
  checkDepth(depth);
  const seen = shape.atomic || duplicates || list.length < 2 ? undefined : new Set<ItemId>();
  let problems: Problems;
  for (let index = 0; index < list.length; index++) {
    const item = list[index] as JsonValue;
    const id = shape.atomic ? index : itemId(shape, item);
    if (id === undefined) return [...(problems ?? []), keylessItem(shape, item, index)];
    const isRepeat = seen !== undefined && seen.size === seen.add(id).size;
    const found = check(item, shape.item, duplicates, depth + 1);
    if (found === undefined && !isRepeat) continue;

    const element = shape.atomic ? index : itemElement(shape, item);
    problems ??= [];
    if (isRepeat) problems.push(duplicateItem(element, index));
    for (const problem of found ?? []) problems.push(below(element, index, problem));
    if (problems.length >= MAX_PROBLEMS) break;
  }
  return problems;
}
