import {
  type CelList,
  type CelMap,
  type CelValue,
  celEnv,
  celList,
  celMap,
  isCelError,
  isCelList,
  isCelMap,
  parse,
  plan,
} from "@bufbuild/cel";
import type { JsonObject, JsonValue } from "@slipway/core";
import { itemsOf, propertyOf, type Schema, valuesOf } from "../validation/schema.js";
import { charge } from "./meter.js";
import { namesInRules, withImpliedFields } from "./types.js";

/** Reaches what the library implements but does not export. */
function standard(source: string): (a: CelValue, b?: CelValue) => CelValue {
  const run = plan(celEnv(), parse(source));
  return (a, b = null) => {
    const result = run({ a, b });
    if (isCelError(result)) throw result;
    return result;
  };
}

const standardEquals = standard("a == b");
const toTimestamp = standard("timestamp(a)");
const toDuration = standard("duration(a)");
export const add = standard("a + b");
export const isLess = standard("a < b");

/** Lists of type `set` or `map`, whose order does not count. */
const unordered = new WeakSet<CelList>();

export function equals(a: CelValue | undefined, b: CelValue | undefined): boolean {
  charge(
    typeof a === "string" && typeof b === "string" ? 1 + Math.min(a.length, b.length) / 100 : 1,
  );
  if (a === b) return true;
  if (a === undefined || b === undefined || typeof a === "string") return false;
  if (isCelList(a) && isCelList(b)) return a.size === b.size && listsEqual(a, b);
  if (isCelMap(a) && isCelMap(b)) {
    if (isOptional(a) !== isOptional(b)) return false;
    return a.size === b.size && [...a].every(([key, value]) => equals(value, b.get(key)));
  }
  return (typeof a === "object" || typeof a !== typeof b) && standardEquals(a, b) === true;
}

function listsEqual(a: CelList, b: CelList): boolean {
  const others = [...b];
  if ([...a].every((item, index) => equals(item, others[index]))) return true;
  if (!unordered.has(a)) return false;
  const items = [...a];
  return others.every((other) => items.some((item) => equals(item, other)));
}

/**
 * The library has no room for new types, so a value of one is a map with a single key, which no
 * rule can spell as a field. Equality then follows that of maps.
 */
export function tagged(tag: string, content: CelValue): CelMap {
  return celMap(new Map([[`\0${tag}`, content]]));
}

const isTag = (key: CelValue) => typeof key === "string" && key.startsWith("\0");

export function untag(tag: string, value: CelValue): CelValue | undefined {
  return isCelMap(value) ? value.get(`\0${tag}`) : undefined;
}

const NONE = optionalTagged("none", true);

/** Selecting from an optional gives an optional, even where the syntax has no `?` to show it. */
function optionalTagged(tag: string, content: CelValue): CelValue {
  const map = tagged(tag, content);
  const ownGet = map.get.bind(map);
  map.get = (key) => (isTag(key) ? ownGet(key) : select(map, key));
  map.has = (key) => select(map, key) !== NONE;
  return map;
}

/** `from.?key` or `from[?key]`, where `from` may be optional itself. */
export function select(from: CelValue, key: CelValue): CelValue {
  const container = isOptional(from) ? untag("some", from) : from;
  if (isCelList(container)) return optional(container.get(Number(key)));
  return optional(isCelMap(container) ? container.get(key as string) : undefined);
}

export function optional(content: CelValue | undefined): CelValue {
  return content === undefined ? NONE : optionalTagged("some", content);
}

export function isOptional(value: CelValue): boolean {
  return value === NONE || untag("some", value) !== undefined;
}

/** Rules nest, so the same part of an object is asked for again and again. */
export type Converted = WeakMap<object, CelValue>;

/** Without a schema, whole numbers are integers and objects are maps. */
export function toCel(value: JsonValue, schema: Schema | undefined, cache: Converted): CelValue {
  if (typeof value === "string") return fromText(value, schema?.format);
  if (typeof value === "number") {
    return schema?.type !== "number" && Number.isInteger(value) ? BigInt(value) : value;
  }
  if (typeof value !== "object" || value === null) return value;
  const converted =
    cache.get(value) ??
    (Array.isArray(value) ? fromList(value, schema, cache) : fromObject(value, schema, cache));
  cache.set(value, converted);
  return converted;
}

function fromText(text: string, format: string | undefined): CelValue {
  if (format === "byte") return new Uint8Array(Buffer.from(text, "base64"));
  try {
    if (format === "date-time") return toTimestamp(text.toUpperCase());
    if (format === "date") return toTimestamp(`${text}T00:00:00Z`);
    if (format === "duration") return toDuration(text.replace(/(\d+)d\b/, (_, n) => `${n * 24}h`));
  } catch {
    // The text stays text, and fails only a rule that reads it.
  }
  return text;
}

function fromList(items: JsonValue[], schema: Schema | undefined, cache: Converted): CelValue {
  const list = celList(items.map((item) => toCel(item, itemsOf(schema), cache)));
  if ((schema?.["x-kubernetes-list-type"] ?? "atomic") !== "atomic") unordered.add(list);
  return list;
}

function fromObject(object: JsonObject, declared: Schema | undefined, cache: Converted): CelValue {
  const schema = declared && withImpliedFields(declared);
  const entries = new Map<string, CelValue>();
  for (const [key, value] of Object.entries(object)) {
    const property = propertyOf(schema, key);
    if (!property) {
      // Of an object's metadata, rules see only what `withImpliedFields` lists.
      const isHidden = schema?.properties && !schema["x-kubernetes-preserve-unknown-fields"];
      if (!isHidden) entries.set(key, toCel(value, valuesOf(schema), cache));
    } else if (value !== null) {
      for (const name of namesInRules(key)) entries.set(name, toCel(value, property, cache));
    }
  }
  const map = celMap(entries);
  // The library takes a key that holds null for absent, in `has()` and `in`. Kubernetes does not.
  if (Object.values(object).includes(null)) map.has = (key) => map.get(key) !== undefined;
  return map;
}
