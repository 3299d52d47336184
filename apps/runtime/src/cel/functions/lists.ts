import {
  type CelInput,
  type CelList,
  CelScalar,
  type CelType,
  type CelValue,
  celFunc,
  celMethod,
  listType,
} from "@bufbuild/cel";
import { charge } from "../meter.js";
import { add, equals, isLess, optional } from "../values.js";

const { BOOL, DYN, INT } = CelScalar;
const LIST = listType(DYN);

export function compare(a: CelValue, b: CelValue): number {
  charge(1);
  return isLess(a, b) ? -1 : Number(isLess(b, a));
}

export function listMethod(
  name: string,
  parameters: CelType[],
  result: CelType,
  run: (items: CelValue[], ...args: CelValue[]) => CelInput,
) {
  return celMethod(name, LIST, parameters, result, function (...args) {
    return run([...this], ...args);
  });
}

function extreme(name: string, sign: number) {
  return listMethod(name, [], DYN, (items) => {
    if (items.length === 0) throw new Error(`${name} called on empty list`);
    return items.reduce((best, item) => (compare(item, best) === sign ? item : best));
  });
}

const isIn = (list: CelList) => {
  const items = [...list];
  return (wanted: CelValue) => items.some((item) => equals(item, wanted));
};
const containsAll = (a: CelList, b: CelList) => [...b].every(isIn(a));

export const listFunctions = [
  extreme("min", -1),
  extreme("max", 1),
  listMethod("sum", [], DYN, (items) => (items.length ? items.reduce((a, b) => add(a, b)) : 0n)),
  listMethod("isSorted", [], BOOL, (items) =>
    items.slice(1).every((item, index) => compare(items[index] ?? item, item) <= 0),
  ),
  listMethod("indexOf", [DYN], INT, (items, x) => BigInt(items.findIndex((y) => equals(x, y)))),
  listMethod("lastIndexOf", [DYN], INT, (items, x) =>
    BigInt(items.findLastIndex((y) => equals(x, y))),
  ),
  listMethod("first", [], DYN, (items) => optional(items[0])),
  listMethod("last", [], DYN, (items) => optional(items.at(-1))),
  celFunc("sets.contains", [LIST, LIST], BOOL, containsAll),
  celFunc("sets.equivalent", [LIST, LIST], BOOL, (a, b) => containsAll(a, b) && containsAll(b, a)),
  celFunc("sets.intersects", [LIST, LIST], BOOL, (a, b) => [...b].some(isIn(a))),
];
