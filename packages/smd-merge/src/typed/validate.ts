import { isJsonObject, type JsonObject, type JsonValue } from "@slipway/core";
import { checkDepth } from "../depth.js";
import { type Problem, ValidationError } from "../errors.js";
import { fieldType, type ListShape, type MapShape, type Type } from "../schema/type.js";
import { type ItemId, itemElement, itemId } from "./containers.js";
import { below, duplicateItem, keylessItem, mismatch } from "./problems.js";
import { withoutUndefined } from "./undefined.js";

/** A walk stops once it has found this many. */
const MAX_PROBLEMS = 100;

/** Undefined for none. Paths are built on the way back up, so valid input pays nothing for them. */
type Problems = Problem[] | undefined;

/** Returns the value itself, or a copy if it has undefined properties to leave out. */
export function validate(value: JsonValue, type: Type, allowDuplicates: boolean): JsonValue {
  const validator = new Validator(allowDuplicates);
  const problems = validator.check(value, type, 1);
  if (problems !== undefined) throw new ValidationError(problems.slice(0, MAX_PROBLEMS));
  return validator.sawUndefined ? withoutUndefined(value) : value;
}

class Validator {
  sawUndefined = false;
  readonly #allowsDuplicates: boolean;

  constructor(allowsDuplicates: boolean) {
    this.#allowsDuplicates = allowsDuplicates;
  }

  check(value: JsonValue, type: Type, depth: number): Problems {
    if (typeof value !== "object") {
      if (fitsScalar(value, type.scalar)) return undefined;
    } else if (value === null) {
      if (type.fault === undefined) return undefined;
    } else if (Array.isArray(value)) {
      if (type.list !== undefined) return this.#checkList(value, type.list, depth);
    } else if (type.map !== undefined && isJsonObject(value)) {
      return this.#checkMap(value, type.map, depth);
    }
    return [mismatch(value, type)];
  }

  #checkMap(map: JsonObject, shape: MapShape, depth: number): Problems {
    checkDepth(depth);
    let problems: Problems;
    for (const name in map) {
      const value = map[name];
      if (value === undefined) {
        this.sawUndefined = true;
        continue;
      }
      const found = this.check(value, fieldType(shape, name), depth + 1);
      if (found === undefined) continue;
      problems ??= [];
      for (const problem of found) problems.push(below(name, name, problem));
      if (problems.length >= MAX_PROBLEMS) break;
    }
    return problems;
  }

  #checkList(list: JsonValue[], shape: ListShape, depth: number): Problems {
    checkDepth(depth);
    const mayRepeat = shape.atomic || this.#allowsDuplicates || list.length < 2;
    const seen = mayRepeat ? undefined : new Set<ItemId>();
    let problems: Problems;
    for (let index = 0; index < list.length; index++) {
      const item = list[index] as JsonValue;
      const id = shape.atomic ? index : itemId(shape, item);
      if (id === undefined) return [...(problems ?? []), keylessItem(shape, item, index)];
      const isRepeat = seen !== undefined && seen.size === seen.add(id).size;
      const found = this.check(item, shape.item, depth + 1);
      if (found === undefined && !isRepeat) continue;

      const element = shape.atomic ? index : itemElement(shape, item);
      problems ??= [];
      if (isRepeat) problems.push(duplicateItem(element, index));
      for (const problem of found ?? []) problems.push(below(element, index, problem));
      if (problems.length >= MAX_PROBLEMS) break;
    }
    return problems;
  }
}

function fitsScalar(value: unknown, scalar: Type["scalar"]): boolean {
  if (typeof value === "string") return scalar === "string" || scalar === "untyped";
  if (typeof value === "boolean") return scalar === "boolean" || scalar === "untyped";
  return Number.isFinite(value) && (scalar === "numeric" || scalar === "untyped");
}
