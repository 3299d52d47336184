// What Eno's readiness expressions or a device's selector may call, and the rules of a CRD may not.
import { CelScalar, type CelValue, celFunc, celMethod, isCelList, listType } from "@bufbuild/cel";
import { charge } from "../meter.js";
import { equals } from "../values.js";
import { compare, listMethod } from "./lists.js";
import { compareQuantities } from "./quantities.js";

const { BYTES, DYN, INT, STRING } = CelScalar;
const LIST = listType(DYN);

function decodeBase64(text: string): Uint8Array {
  // Unlike `Buffer`, `atob` refuses what is not base64.
  return Uint8Array.from(Buffer.from(atob(text), "latin1"));
}

function flatten(items: CelValue[], depth: number): CelValue[] {
  if (depth < 0) throw new Error("level must be non-negative");
  charge(items.length);
  if (depth === 0) return items;
  return items.flatMap((item) => (isCelList(item) ? flatten([...item], depth - 1) : [item]));
}

function slice(items: CelValue[], start: number, end: number): CelValue[] {
  if (0 <= start && start <= end && end <= items.length) return items.slice(start, end);
  throw new Error(`cannot slice(${start}, ${end}) of a list of ${items.length}`);
}

function range(size: bigint): bigint[] {
  charge(Math.max(0, Number(size)));
  return Array.from({ length: Number(size) }, (_, index) => BigInt(index));
}

export const extensionFunctions = [
  celFunc("compareResourceQuantities", [STRING, STRING], INT, compareQuantities),
  celFunc("base64.encode", [BYTES], STRING, (bytes) => Buffer.from(bytes).toString("base64")),
  celFunc("base64.decode", [STRING], BYTES, decodeBase64),
  // The macro of this name passes its result through here, so that it too can be withheld.
  celFunc("cel.bind", [DYN], DYN, (result) => result),
  celFunc("lists.range", [INT], LIST, range),
  celMethod("reverse", STRING, [], STRING, function () {
    return [...this].reverse().join("");
  }),
  listMethod("reverse", [], LIST, (items) => items.reverse()),
  listMethod("sort", [], LIST, (items) => items.sort(compare)),
  // The macro of this name passes the items and their keys.
  celFunc("sortBy", [LIST, LIST], LIST, (items, keys) =>
    [...items]
      .map((item, index) => ({ item, key: keys.get(index) ?? null }))
      .sort((a, b) => compare(a.key, b.key))
      .map(({ item }) => item),
  ),
  listMethod("distinct", [], LIST, (items) =>
    items.filter((item, index) => items.findIndex((other) => equals(item, other)) === index),
  ),
  listMethod("flatten", [], LIST, (items) => flatten(items, 1)),
  listMethod("flatten", [INT], LIST, (items, depth) => flatten(items, Number(depth))),
  listMethod("slice", [INT, INT], LIST, (items, start, end) =>
    slice(items, Number(start), Number(end)),
  ),
];

/** An expression may call one of these only if its dialect names it. */
export const EXTENSIONS: ReadonlySet<string> = new Set(extensionFunctions.map(({ name }) => name));
