// Optional values, and what the rewritten syntax of `../syntax.ts` calls.
import {
  CelScalar,
  type CelValue,
  celFunc,
  celList,
  celMap,
  celMethod,
  isCelList,
  isCelMap,
  isCelUint,
  listType,
} from "@bufbuild/cel";
import { charge } from "../meter.js";
import { equals, isOptional, optional, select, untag } from "../values.js";

const { BOOL, DYN } = CelScalar;
const LIST = listType(DYN);

function contentOf(value: CelValue): CelValue | undefined {
  if (!isOptional(value)) throw new Error("no such overload");
  return untag("some", value);
}

function sizeOf(value: CelValue): number | undefined {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  return isCelList(value) || isCelMap(value) ? value.size : undefined;
}

function entriesOf(range: CelValue): CelValue[][] {
  if (isCelList(range)) return [...range].map((item, index) => [BigInt(index), item]);
  if (isCelMap(range)) return [...range];
  throw new Error("no such overload");
}

const isZero = (value: CelValue) => !value || sizeOf(value) === 0;
const unwrap = (list: Iterable<CelValue>) =>
  [...list].map(contentOf).filter((x) => x !== undefined);

const lazyFields = new WeakMap<object, (name: string) => CelValue>();

/** The value of `variables`, whose fields are computed only when an expression selects them. */
export function lazyVariables(compute: (name: string) => CelValue): CelValue {
  const owner = celMap(new Map());
  lazyFields.set(owner, compute);
  return owner;
}

/** A loop may also name its variable `variables`, and then it is an ordinary map. */
function variableOf(owner: CelValue, name: string): CelValue | undefined {
  const compute = lazyFields.get(owner as object);
  return compute ? compute(name) : untag("some", select(owner, name));
}

/** The arrays behind the lists that `map` and `filter` are building. */
const growing = new WeakMap<object, CelValue[]>();

export const internalFunctions = [
  celFunc("_==_", [DYN, DYN], BOOL, equals),
  celFunc("_!=_", [DYN, DYN], BOOL, (a, b) => !equals(a, b)),
  celFunc("__select", [DYN, DYN], DYN, select),
  celFunc("__entries", [DYN], LIST, entriesOf),
  celFunc("__key", [LIST], DYN, (entry) => entry.get(0) ?? null),
  celFunc("__value", [LIST], DYN, (entry) => entry.get(1) ?? null),
  celFunc("__range", [DYN], DYN, (range) => {
    charge(sizeOf(range) ?? 0);
    return range;
  }),
  // The library would chain one list for each turn, and then run out of stack reading them.
  celFunc("__append", [LIST, DYN], LIST, (list, item) => {
    const items = growing.get(list) ?? [];
    items.push(item);
    if (growing.has(list)) return list;
    const started = celList(items);
    growing.set(started, items);
    return started;
  }),
  celFunc("__present", [DYN], DYN, (map) => {
    const entries = entriesOf(map).map(([key, value = null]) => [key, contentOf(value)]);
    return celMap(
      new Map(entries.filter(([, value]) => value !== undefined) as [string, CelValue][]),
    );
  }),
  celFunc("__variable", [DYN, CelScalar.STRING], DYN, (owner, name) => {
    const value = variableOf(owner, name);
    if (value === undefined) throw new Error(`no such key: ${name}`);
    return value;
  }),
  celFunc(
    "__hasVariable",
    [DYN, CelScalar.STRING],
    BOOL,
    (owner, name) => variableOf(owner, name) !== undefined,
  ),
  celFunc("__merge", [LIST], DYN, (maps) => {
    const entries = [...maps].flatMap(entriesOf) as [string, CelValue][];
    // A `uint` is an object, which a Set would tell apart by identity.
    const keys = new Set(entries.map(([key]) => (isCelUint(key) ? key.value : key)));
    if (keys.size < entries.length) throw new Error("insert failed: key already exists");
    return celMap(new Map(entries));
  }),

  // Under names of their own, since the syntax that they stand for costs nothing.
  celFunc("__some", [DYN], DYN, optional),
  celFunc("__unwrap", [LIST], LIST, unwrap),

  celFunc("optional.of", [DYN], DYN, optional),
  celFunc("optional.none", [], DYN, () => optional(undefined)),
  celFunc("optional.ofNonZeroValue", [DYN], DYN, (x) => optional(isZero(x) ? undefined : x)),
  celFunc("optional.unwrap", [LIST], LIST, unwrap),
  celMethod("unwrapOpt", LIST, [], LIST, function () {
    return unwrap(this);
  }),
  celMethod("hasValue", DYN, [], BOOL, function () {
    return contentOf(this) !== undefined;
  }),
  celMethod("value", DYN, [], DYN, function () {
    const content = contentOf(this);
    if (content === undefined) throw new Error("optional.none() dereference");
    return content;
  }),
];
