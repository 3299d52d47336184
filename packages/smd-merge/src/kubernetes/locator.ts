import { getOwn, type JsonValue } from "@slipway/core";
import { encodeKey } from "../fields/go-json.js";
import type { KeyField, Path, PathElement } from "../fields/path.js";
import { asList, asMap } from "../typed/containers.js";

/** The items of a list that have the same key fields, by the encoded values of those fields. */
type Bucket = Readonly<{ names: readonly string[]; items: Map<string, JsonValue> }>;

/**
 * Finds the value at a path, without a schema. An item that omits a key field is taken to have it
 * by default. Lists are indexed as they are met, so that finding every item costs linear time.
 */
export class Locator {
  readonly #keyed = new Map<JsonValue[], Map<string, Bucket[]>>();
  readonly #sets = new Map<JsonValue[], Set<JsonValue>>();

  find(root: JsonValue, path: Path): JsonValue | undefined {
    let value: JsonValue | undefined = root;
    for (const element of path) {
      if (value === undefined) break;
      value = this.#step(value, element);
    }
    return value;
  }

  #step(parent: JsonValue, element: PathElement): JsonValue | undefined {
    if (typeof element === "string") return getOwn(asMap(parent), element);
    const list = asList(parent);
    if (typeof element === "number") return list[element];
    if ("key" in element) return this.#findItem(list, element.key);
    const members = remembered(this.#sets, list, () => new Set(list));
    return members.has(element.value) ? element.value : undefined;
  }

  #findItem(list: JsonValue[], key: readonly KeyField[]): JsonValue | undefined {
    const keyNames = key.map(({ name }) => name);
    const indexes = remembered(this.#keyed, list, () => new Map<string, Bucket[]>());
    const buckets = remembered(indexes, JSON.stringify(keyNames), () => index(list, keyNames));
    for (const { names, items } of buckets) {
      const item = items.get(encodeKey(key.filter(({ name }) => names.includes(name))));
      if (item !== undefined) return item;
    }
    return undefined;
  }
}

/** Buckets with more key fields come first, so that an exact match wins over a defaulted one. */
function index(list: JsonValue[], keyNames: readonly string[]): Bucket[] {
  const buckets = new Map<string, Bucket>();
  for (const item of list) {
    const map = asMap(item);
    const names = keyNames.filter((name) => Object.hasOwn(map, name));
    const bucket = remembered(buckets, JSON.stringify(names), () => ({ names, items: new Map() }));
    const key = names.map((name) => ({ name, value: map[name] ?? null }));
    remembered(bucket.items, encodeKey(key), () => item);
  }
  return [...buckets.values()].sort((a, b) => b.names.length - a.names.length);
}

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = known.get(key) ?? create();
  known.set(key, value);
  return value;
}
